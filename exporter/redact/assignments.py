"""Values that a name gives away: in env files, JSON, YAML, TOML, XML, code, query strings and flags."""

import re
import string
from collections.abc import Iterable, Iterator

from exporter.redact import identifiers
from exporter.redact.labels import is_label
from exporter.redact.names import TRIGGERS, Holds, holds, is_secret
from exporter.redact.rule import BLANK, LINE_START, NEARBY, Assignment, Rule, Span, line_before
from exporter.redact.values import is_random, is_random_bytes, is_scrambled, is_word_with_number, wordiness

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-."
_QUOTE = r"""(?:\\{0,7}+["'`]|&quot;|&\#34;)"""
_ASSIGNMENT = rf"""(?x)
    (?:(?<![\w.-])(?=password=(?P<plain>[A-Za-z0-9]{{5,500}}+)(?!\S)))?
    (?P<name>[\w.-]{{1,40}}+|密[码钥])
    (?!=\w{{0,12}}?(?P=name)=)  # of a chain of names, only the last has a value
    (?>
        (?P<pair>(?:{_QUOTE})?,?\s{{1,60}}+(?:\d{{1,7}}[→\t]\s{{0,60}}+)?(?:{_QUOTE})?[Vv]alue(?:{_QUOTE})?[:=](?!:))
      | (?:{_QUOTE}\]?|\*\*)?[ \t]{{0,40}}+
        (?P<sign>:[ ]?&?[A-Za-z][\w\[\]<>|. ]{{1,24}}[ ]=(?=[ ])|[:?]=|=>|!?={{1,3}}|:-(?=\w)|:(?!:)|：)(?:\*\*(?=[ ]))?
      | (?P<call>{_QUOTE}\]?[ ]?,|\()(?=[ ]?{_QUOTE})
      | (?:{_QUOTE}[)\]])?[ ](?:or|\|\||\?\?)(?=[ ]{_QUOTE})
      | (?P<tag>"?>)(?=[^<\s]{{4,500}}+</)
      | (?P<space>(?:[ ]is:?)?[ \t]|是|为)(?:(?<=password\s)|(?![a-z]{{1,11}}+[\s.,]))
    )[ \t]{{0,40}}+(?=[^\s{BLANK}]\S{{3}}|["'`“|>])
"""
_QUOTED = re.compile(r"""(?:[bruf@]|\$)?(\\{0,7})("{3}|["'`“]|&quot;|&#34;)""")
_WRAPPED = re.compile(r"""(?:new )?([\w.:\[\]]{1,50}+)\((?=b?\\{0,7}["'])""")
_LISTED = re.compile(r"""\[ ?(?=\\{0,7}["'])""")
_BYTES = re.compile(
    r"[\w.\[\] ]{0,30}?\(?[\[{]\s{0,40}+((?:(?:0x[0-9a-fA-F]{1,2}|\d{1,3}),\s{0,40}+){15,255}+\w{0,4})\s{0,40}[\]}]"
)
_HEX_LITERAL = re.compile(r""" {1,40}:?= (["'])(?:0x)?[0-9a-fA-F]{32,128}\1""")
_DECODES = re.compile(r"(?i)hex|64|byte|buffer|secret|encode|decode")
_BARE = re.compile(r"(?:[!#-&(-9;<?-_a-~]*+[:=>]*+){1,6}")
"""ASCII up to a space or a quote. It ends after a few signs, or `key=key=key=` would be read over and over."""
_WHOLE_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)\S){1,300}+)\1""")
_WHOLE_WORD = re.compile(r"[!-~]{1,301}+")
_NEXT_NAME = re.compile(r"[;&,][A-Za-z_]{4,}=|^[^\"']*[\"'],?$")
_NEXT_LINE = rf"""(?x)
    (?P<name>[\w.-]{{1,40}}+)(?!=[^\s*(\\])
    (?:{_QUOTE}|\*\*)?[ ]?(?:[ ]is)?[:=](?:\*\*|[ ]?[(\\])?[ \t]{{0,8}}+\r{{0,3}}\n
    (?:\r{{0,3}}\n)?(?:```\w{{0,10}}\r{{0,3}}\n)?(?:[ ]{{0,8}}\d{{1,7}}[→\t])?[+-]?[ \t]{{0,60}}+
    (?P<quote>{_QUOTE})?(?P<value>[\w+/=.~-]{{16,500}}+)(?=(?:{_QUOTE})?[,;)]{{0,2}}[ \t]{{0,8}}(?:[\r\n]|$))
"""
_BLOCK = re.compile(r"[|>]-?\s{1,80}")
_NEXT_SETTING = re.compile(r"[;&,](?=[A-Za-z_][\w.-]{0,30}=|amp;|quot;)|;(?=[A-Z][a-z]+$)|&&$|\)\]\(|</|\\[\\u]")
_CODE = re.compile(
    r"[-+!&*@$(\[{]*[A-Za-z_][\w$]*(?:[(\[<]|[?!]?\.[A-Za-z_#(\[]|::|->|[?!]?[:,=)|/])|[(\[{<=/\\]|[-+]?[\d.]{1,5}\b"
)
_NAMED_SO = re.compile(r"^[\w.]{0,80}(?:PrivateKey|[a-z]{3}_?(?:Key|Token|Secret|Password))\w{0,40}$")
_HARMLESS = [
    identifiers.is_type,
    identifiers.is_expression,
    identifiers.is_variable,
    identifiers.names_a_secret,
    identifiers.is_compound_id,
    identifiers.is_plain_data,
    identifiers.is_no_assignment,
    is_label,
]
_COMPARISONS = ("==", "===", "!=", "!==")
_TYPE = re.compile(r"(?i)(?:u?int|[uif]|str|arg|bytes|value)\d+")
_SETS = re.compile(r"""(?i)(?:define|set\w*|put|get|getenv|env|fetch|add\w*|header)\(\s?\\*["']$""")
_SPACED = re.compile(r"(?:\bENV|\bsetenv|\bsetx|[#%]define|\bset(?: -\w+)?)\s+$")
_LABEL = re.compile(r"(?i)(?:api|access|secret|private|license|encryption|unseal) $")
_NETRC = re.compile(r"\b(?:login|machine)[ \t]+\S+\s+(?:\d+[→\t]\s*|[+-]\s*)?$")
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n]|$)|[ \t]{1,40}#")


def _assignment(found: re.Match[str]) -> Iterable[Span]:
    if found["plain"] and is_word_with_number(found["plain"]):  # a dump holds thousands of these
        return [(*found.span("plain"), "password")]
    return _by_its_name(found)


def _by_its_name(found: re.Match[str]) -> Iterator[Span]:
    text, start = found.string, found.start()
    head = text[max(0, start - 60) : start]
    start -= len(head) - len(head.rstrip(_NAME_CHARACTERS))
    name = text[start : found.end("name")]
    if name.lower() == "key" and (label := _LABEL.search(text, max(0, start - 11), start)):
        name = label[0] + name
    holder = holds(name)
    if holder is None or name.endswith("---"):  # the fence of a public key
        return
    if holder is Holds.LIKELY and found["call"] == "(" and name[0].islower() and not holds(name.rpartition(".")[2]):
        return  # `tokenStore.find(id)`, unlike `VaultToken.of(value)`
    if holder is Holds.MAYBE and (name.startswith("--") or text[start - 1 : start] in ("?", "&")):
        holder = Holds.API_KEY
    elif holder is Holds.MAYBE and _HEX_LITERAL.match(text, found.end("name")):
        holder = Holds.LIKELY  # in data, a `key` like that is a hash
    if name == "PASS" and found["sign"] == ":":  # a test's result
        return
    if found["sign"]:
        yield from _wrapped(text, found.end(), holder, name)
    if holder not in (Holds.MAYBE, Holds.LIKELY) and found["sign"] and (span := _scrambled_value(found, start, name)):
        whole = _in_its_place(found, start, name, span, is_quoted=text[span[0] - 1] in "\"'")
        if not identifiers.is_expression(whole) and not identifiers.is_plain_data(whole):
            yield *span, holder.kind
            return
    begin, end, quoted = _value(text, found.end())
    value = text[begin:end]
    if len(value) < 4:
        return
    is_likely = is_secret(holder, name, value)
    if not is_likely and not (holder is Holds.PASSWORD and " " in value):
        return
    if _is_assigned(found, start, name, value, quoted) and (quoted or _is_literal(found, start, name, value, end)):
        assignment = _in_its_place(found, start, name, (begin, end), quoted)
        if (is_likely or _is_a_password_with_spaces(assignment)) and not is_harmless(assignment):
            yield begin, end, holder.kind


def _in_its_place(found: re.Match[str], start: int, name: str, value: tuple[int, int], is_quoted: bool) -> Assignment:
    text, (begin, end) = found.string, value
    before, sign = text[max(0, start - NEARBY) : start], text[found.end("name") : begin]
    return Assignment(before, name, sign, text[begin:end], text[end : end + NEARBY], is_quoted)


def is_harmless(found: Assignment) -> bool:
    """Whether a value that could pass for a secret is a type, code, a label or the name of a secret."""
    value = found.value
    if value.isalnum() and not value.istitle() and is_random(value) and wordiness(value[:300]) < 0.3:
        return False
    if found.is_plainly_set:
        return identifiers.names_a_secret(found)
    return any(check(found) for check in _HARMLESS)


def _is_a_password_with_spaces(found: Assignment) -> bool:
    """Only where it is plainly set, since elsewhere words after `password` are most often a message."""
    if not found.is_plainly_set or found.value != found.value.strip() or re.search(r"(?i)passw|[$`]", found.value):
        return False
    return is_secret(Holds.PASSWORD, found.name, found.value.replace(" ", "-"))


def _wrapped(text: str, position: int, holder: Holds, name: str) -> Iterator[Span]:
    """As in `key = bytes.fromhex("…")`, `"X-Api-Key": ["…"]` and `key = [0x3f, 0x91, …]`."""
    if (call := _WRAPPED.match(text, position)) and _DECODES.search(call[1]):
        begin, end, _ = _value(text, call.end())
        if is_random(text[begin:end]):
            yield begin, end, holder.kind
    elif listed := _LISTED.match(text, position):
        begin, end, _ = _value(text, listed.end())
        if is_random(text[begin:end]) and is_secret(holder, name, text[begin:end]):
            yield begin, end, holder.kind
    elif holder is not Holds.TOKEN and (array := _BYTES.match(text, position)) and is_random_bytes(array[1]):
        yield array.start(1), array.start(1) + len(array[1].rstrip()), holder.kind


def _scrambled_value(found: re.Match[str], start: int, name: str) -> tuple[int, int] | None:
    """In an env file, or in quotes, a value may hold any sign."""
    text = found.string
    if (quoted := _WHOLE_QUOTED.match(text, found.end())) and is_scrambled(quoted[2]):
        return quoted.span(2)
    in_env_form = name.isupper() and text[found.end("name")] == "="
    word = _WHOLE_WORD.match(text, found.end("name") + 1 if in_env_form else found.end())
    if not word or not is_scrambled(word[0]) or (quoted and len(quoted[0]) >= len(word[0]) - 1):
        return None
    before = line_before(text, start, 40)
    own_line = LINE_START.search(before.removesuffix("export ")) and _LINE_END.match(text, word.end())
    if in_env_form and (own_line or before.endswith(" ")) and not _NEXT_NAME.search(word[0]):
        return word.span()
    is_code = word[0].endswith((",", ";")) and wordiness(word[0]) > 0.5 and _CODE.match(word[0])
    return word.span() if own_line and found["sign"] == ":" and not is_code else None


def _on_the_next_line(found: re.Match[str]) -> Iterator[Span]:
    """A label, or a long line that was wrapped."""
    holder = holds(line_before(found.string, found.end("name"), 60))
    value = found["value"]
    if holder is None or holder is Holds.MAYBE or _NAMED_SO.search(value) or re.search(r"\.[a-z]+\.|=[^=]", value):
        return
    if is_random(value) and (found["quote"] or re.search(r"\d", value)):
        yield *found.span("value"), holder.kind


def _value(text: str, start: int) -> tuple[int, int, bool]:
    """Where it starts and ends, and whether it stands in quotes."""
    if opening := _QUOTED.match(text, start):
        start, closing = opening.end(), opening[1] + opening[2].replace("“", "”")
        line = text.find("\n", start, start + 8000)
        end = text.find(closing, start, start + 8000 if line < 0 else line)
        while end > start and not opening[1] and text[end - 1] == "\\" and text[end - 2] != "\\":
            end = text.find(closing, end + 1, min(start + 200, len(text) if line < 0 else line))
        if end >= 0:
            return start, end, True
    elif block := _BLOCK.match(text, start):
        start = block.end()
    bare = _BARE.match(text, start)
    value = bare[0] if bare else ""
    if following := _NEXT_SETTING.search(value):
        value = value[: following.start()]
    return start, start + len(value.rstrip(".,;:)]}\\>")), False


def _is_assigned(found: re.Match[str], start: int, name: str, value: str, quoted: bool) -> bool:
    """A space or a comma makes an assignment only in a few places."""
    text = found.string
    if found["call"] == "(":
        setter = name.rpartition(".")[2].lower().startswith(("set", "with"))
        return setter or (is_random(value) and "\\" not in value)
    if found["call"]:
        before = line_before(text, start, 30)
        first = before.rstrip("\\\"'` ").endswith(("(", "{")) or text[start - 2 : start - 1] == "["
        return name.startswith("-") or bool(_SETS.search(before)) or (first and is_random(value))
    if found["space"]:
        if value.startswith("--"):  # the next flag
            return False
        if name.startswith("-") or _SPACED.search(line_before(text, start, 12)) or name == "requirepass":
            return quoted or not value.isalpha() or is_random(value)
        if name == "password" and _NETRC.search(text[max(0, start - 120) : start]):
            return not value.isalpha() or "machine " in text[max(0, start - 200) : start]
        if name == "password" and quoted and LINE_START.search(line_before(text, start, 40)):  # Gradle's form
            return True
        if holds(name) is Holds.PASSWORD and found["space"].strip():
            return is_random(value) or (bool(re.search(r"\d", value)) and (quoted or not value.islower()))
        return value.replace("-", "").replace("/", "").replace("+", "").rstrip("=").isalnum() and is_random(value, 20)
    if not quoted and text.startswith(("'", '"'), found.end()):  # the quote closes a prompt, as in input("Key: ")
        return is_random(value)
    return not (quoted and re.fullmatch(r"[+,.)].*[+,.(]| [+.] .*", value))


def _is_literal(found: re.Match[str], start: int, name: str, value: str, end: int) -> bool:
    """Without quotes, a value may as well be a variable, a type or the next word of a sentence."""
    text = found.string
    if value.startswith("{"):
        return False
    if found["pair"] == " value:" and value.isalpha():  # a sentence
        return is_random(value)
    if found["tag"] or found["pair"] or name.startswith("-"):
        return True
    tight = found["sign"] == "=" and text[found.end() - 1] == "=" and found.end("name") == found.end() - 1
    in_env_form = name.lstrip("+").isupper() or text[start - 1 : start] == ";"
    if tight and in_env_form and not re.match(r"[\w.]+[(\[]|[a-z_]+\.[a-z_]+\.", value):
        return True
    alone = _LINE_END.match(text, end) and LINE_START.search(line_before(text, start, 40))
    is_setting = bool(alone and (tight or found["sign"] == ":"))
    if is_setting and is_word_with_number(value) and holds(name) is Holds.PASSWORD and not _TYPE.fullmatch(value):
        return True
    if _NAMED_SO.search(value):
        return False
    if _CODE.match(value):
        return is_random(value, 20) and not re.search(r"[(\[<]|::|->", value) and wordiness(value[:300]) < 0.5
    if not re.fullmatch(r"[-+!&*@$]*[A-Za-z_][\w$-]*[?!]?", value):
        head = re.split(r"[(){}\[\]]|::", value)[0]
        is_code = found["sign"] in _COMPARISONS or head != value
        return is_setting or not is_code or is_random(head, 12) or is_word_with_number(head)
    if is_random(value, 12) or (is_random(value, 8) and wordiness(value) < 0.5 and "_" not in value):
        return True
    if re.search(r"\d", value):
        return not (re.search("(?i)passw|pwd|secret|token|key", value) or _TYPE.fullmatch(value))
    if found["space"]:
        return True
    if value.startswith(name.lower()):  # as in `passphrase: passphrases`
        return False
    return is_setting and value.isalpha() and value.islower() and (len(value) > 5 or name.isupper())


def _signature(found: re.Match[str]) -> Iterator[Span]:
    """That of a signed link, which opens the file to anyone who has it."""
    if is_random(found[1]):
        yield *found.span(1), "url-signature"


RULES = [
    Rule(TRIGGERS, _ASSIGNMENT, _assignment),
    Rule(TRIGGERS, _NEXT_LINE, _on_the_next_line),
    Rule(["sig=", "signature="], r"(?:(?<=[?&;])|(?<=Amz-)|(?<=Goog-))(?:sig|Signature)=([\w%+/=~-]{24,})", _signature),
]
