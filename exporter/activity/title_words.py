"""Picks the words of a prompt that can stand for it, and tells whether they would fit any other prompt as well."""

import re

READ = 4000
"""How many characters of one thing said are looked at."""
TRUNKS = ("main", "master", "trunk", "develop", "HEAD")
HEADING = re.compile(r"\s*#{1,6}[ \t]+(.*)")
WORD = re.compile(r"[^\W_]+")
_WRAPPER = re.compile(r"^[ \t]*(?:</?[\w-]+(?: [^<>\n]*)?>|```.*|[-=*_]{3,})[ \t]*$|\[Image #\d+\]", re.MULTILINE)
_FIELD_MARK = re.compile(r"^[ \t]*(?:\[\[ ## \w+ ## \]\]|@\[\w+\]:|\{\{ *[\w.]+ *\}\}[ \t]*$)", re.MULTILINE)
_REQUEST_MARK = re.compile(
    r"^(?:@\[User\]:|\[\[ ## (?:user_query|question|request|task|input) ## \]\]|<(?:user_(?:query|request)|task)>)",
    re.M,
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t]+.*\n)+---\n")
_LINK = re.compile(r"\[(?!REDACTED:)([^\[\]\n]+)\]\((?:\w+://|[/#~.])[^()\s]*\)")
_ROLE = re.compile(r"(?:You are|You're|Act as) an? [^.]*(?:\. +|\.?\Z)")
_PASTED = re.compile(
    r"[➜$•●⎿✓✗×⨯│┃╭]|[\w.-]+@[\w.-]+[: ]\S* ?[$%#] |PS [A-Z]:\\|\[?\d{4}-\d\d-\d\d[T ]\d\d:|Traceback \(|[{\[]\s*[\"{]"
    r"|(?:\w*Error|\w*Exception|ERROR|FAIL|error(?:\[\w+\])?|fatal|panic|npm (?:ERR!|error))[: ]"
)
_ERROR = re.compile(r"\b(?:\w*error|\w*exception|fatal|panic)\b[^:\n]{0,12}:.*\w|\bfailed to .*", re.IGNORECASE)
_OWN_WORDS = re.compile(r"(?i)(?:please|can|could|why|what|how|fix|help|any|i|i'm|i'd|we|let's|investigate)\s")
_DANGLING = re.compile(r"(?i)(?:[:,]|\b(?:at|to|the|an?|of|for|with|from|and|or|about|into|following|these))\Z")
_LONG_PATH = re.compile(r"(?<![^\s(`'\"@])(?:https?://[\w.-]+|~|\.{0,2})(?:/[^\s/]+){2,}(?=/[^\s/]+/[^\s/]+)")
_SENTENCE_END = re.compile(r"(?<=[a-z)])[.?!](?= |\Z)")
_EMPTY_WORDS = frozenset(
    """hi hello hey yo there good morning evening afternoon thanks thank you please ok okay yes yeah yep no nope sure
    and so go on ahead continue proceed do it test testing ping are how what s up claude codex gemini
    hallo moin servus danke ja nein weiter bonjour salut merci oui non hola gracias sí si olá oi sim ciao привет да нет
    你好 您好 在吗 继续 好的 好 谢谢 こんにちは はい 続けて 안녕 안녕하세요 네""".split()  # noqa: SIM905
)
_ROUTINE_WORDS = _EMPTY_WORDS | frozenset(
    """a an the this that these those my our me we i us let to of in into onto for from with at through against or then
    if any all some is can could need want have take get make look run check review address respond fix resolve create
    open update commit push pull merge rebase ship report provide read start continue work working way where left off
    change code file branch current latest last recent local staged uncommitted again now everything repo project main
    master origin parent pr request comment feedback finding actionable prioritized selected only conflict lint linting
    ci build failing fail failure error issue bug diff description simplify security new message""".split()  # noqa: SIM905
)


def paragraphs(text: str) -> list[str]:
    """Each as one line. A heading is a paragraph of its own."""
    pieces = re.split(r"\n\s*\n|^([ \t]*#{1,6}[ \t].*)$", _WRAPPER.sub("", text.lstrip()[:READ]), flags=re.MULTILINE)
    return [one_line(piece) for piece in pieces if piece and piece.strip()]


def body(text: str) -> list[str]:
    """The paragraphs with content. A template opens with a short heading of its own, such as "User Input"."""
    every = paragraphs(text)
    kept = [one for one in every if not HEADING.match(one) or len(one.split()) > 4] or every
    return [paragraph.lstrip("#> ") for paragraph in kept if has_content(paragraph)]


def without_template(prompt: str) -> str:
    """Without the marks, the front matter and the role that a harness puts around a request.

    An app may turn a pasted address into a Markdown link. Only its text stays.
    """
    prompt = _LINK.sub(r"\1", _FRONT_MATTER.sub("", prompt.lstrip()[: READ * 4]))
    marks = list(_REQUEST_MARK.finditer(prompt))
    prompt = _FIELD_MARK.sub("", prompt[marks[-1].end() :] if marks else prompt).lstrip().removeprefix("❯ ")
    first, _, rest = prompt.partition("\n\n")
    role = _ROLE.match(first)
    request = f"{first[role.end() :]}\n\n{rest}" if role else prompt
    return request if has_content(request[:READ]) else prompt


def request_in(prompt: str) -> str:
    """What was asked, on one line: the first paragraph, with the next if it breaks off, and not pasted output."""
    prompt = without_template(prompt)
    found = body(prompt)
    if not found:
        return ""
    first = found[0]
    if _PASTED.match(first):
        asked = (one for one in reversed(found[1:]) if _OWN_WORDS.match(one) or one.endswith("?"))
        errors = _ERROR.findall(prompt[:READ]) or [first]
        return next(asked, "") or one_line(errors[-1 if first.startswith("Traceback") else 0])
    is_label = len(first.split()) <= 2 and first.isascii() and first[-1].isalnum()
    if len(found) > 1 and (_DANGLING.search(first) or is_label):
        return f"{first}{': ' if is_label and not _DANGLING.search(first) else ' '}{found[1].removeprefix('- ')}"
    return first


def with_short_paths(words: str) -> str:
    """The last two steps of a long path or address say more than its start."""
    return _LONG_PATH.sub(lambda found: "…" if len(found[0]) > 15 else found[0], words)


def routine_start(words: str) -> str:
    """The words, or their first sentence if more follow, where these name nothing in particular; else nothing."""
    sentence = _SENTENCE_END.split(words, maxsplit=1)[0]
    found = WORD.findall(sentence.lower())
    is_routine = all(word in _ROUTINE_WORDS or word.removesuffix("s") in _ROUTINE_WORDS for word in found)
    rest = words[len(sentence) + 1 :]
    is_particular = re.search(r"[\d/`_]|\w\.\w", rest[:80]) or sentence[:1].islower()
    return "" if not is_routine or (rest.strip() and is_particular) else sentence


def has_content(text: str) -> bool:
    words = [word for word in WORD.findall(text.lower()) if not word.isdecimal() and word not in _EMPTY_WORDS]
    return len("".join(words)) > 1 and not re.fullmatch(r"\[[^\]:]*\]", text)


def one_line(text: str) -> str:
    return " ".join(text.split())
