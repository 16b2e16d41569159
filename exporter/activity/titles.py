"""A title for a conversation whose agent gave it none, and the words that follow it."""

import re
from collections.abc import Iterator, Sequence

from exporter.activity.talk import Said, talk
from exporter.model import Conversation, Message, Text, first_prompt

_LENGTH = 80
_SHORTEST = 12
OPENING = 300
"""How many messages a title can depend on."""
_READ = 4000  # characters of one thing said
_WORD = re.compile(r"[^\W_]+")
_MARK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")
_HEADING = re.compile(r"\s*#{1,6}[ \t]+(.*)")
_PLAN_LABEL = re.compile(r"\A(?:implementation |proposed )?plan\s*[:–—-]\s+", re.IGNORECASE)
_WRAPPER = re.compile(r"^[ \t]*(?:</?[\w-]+(?: [^<>\n]*)?>|```.*|[-=*_]{3,})[ \t]*$|\[Image #\d+\]", re.MULTILINE)
_LEAD_IN = re.compile(r"(?:/\S+|[\w ]{1,20}:)?[\W_]*")
_TRUNKS = ("main", "master", "trunk", "develop", "HEAD")
_EMPTY_WORDS = frozenset(
    """hi hello hey yo there good morning evening afternoon thanks thank you please ok okay yes yeah yep no nope sure
    and so go on ahead continue proceed do it test testing ping are how what s up claude codex gemini
    hallo moin servus danke ja nein weiter bonjour salut merci oui non hola gracias sí si olá oi sim ciao привет да нет
    你好 您好 在吗 继续 好的 好 谢谢 こんにちは はい 続けて 안녕 안녕하세요 네""".split()  # noqa: SIM905
)
_SECTIONS = frozenset(
    "plan implementation proposed context summary overview goal goals background problem task tasks".split()  # noqa: SIM905
)


def derived_title(conversation: Conversation) -> str:
    """The first thing said that has content; else the branch."""
    said = talk(conversation.messages[:OPENING])
    branch = conversation.git_branch or ""
    command = ""
    for one in _for_titles(said):
        if words := _content(one):
            title = f"{command} · {words}" if command else words
            if len(title) < _SHORTEST and title.isascii() and branch and branch not in _TRUNKS:
                title += f" · {branch}"
            return _shortened(title)
        if one.kind == "request":
            command = command or one.text.split()[0]
    if command or branch:
        return _shortened(" · ".join(filter(None, (command, branch))))
    return _first_words(conversation.messages)


def has_derived_title(conversation: Conversation) -> bool:
    """Format 1 took the first words, whatever they were."""
    title = conversation.title
    return not conversation.own_title and (
        title == _first_words(conversation.messages) or title == derived_title(conversation)
    )


def first_said(conversation: Conversation) -> str:
    """Unlike a title, this stays the same while the conversation grows, so a file can be named after it."""
    first = next(_for_titles(talk(conversation.messages[:OPENING])), None)
    if first and first.kind == "plan":
        return plan_heading(first.text)
    if first and first.kind == "request":
        return _content(first) or first.text
    return first_prompt(conversation.messages).strip()


def words_after(title: str, said: list[Said]) -> Iterator[str]:
    """How the conversation goes on from its title, piece by piece, for a row in a listing."""
    shown = title.removesuffix("…")
    for one in _for_titles(said):
        text = " ".join(line.lstrip("# ") for line in _paragraphs(one.text) if not _names_a_section(line))
        for part in shown.split(" · "):
            before, repeated, after = text.partition(part) if part else (text, "", "")
            if repeated and _LEAD_IN.fullmatch(before):
                text = after.lstrip(" .:,")
                text = f"…{text}" if text and title.endswith(f"{part}…") else text
        if has_content(text):
            yield text


def plan_heading(plan: str) -> str:
    """Or its first words, where its headings only name its sections."""
    for paragraph in _paragraphs(plan):
        heading = _HEADING.match(paragraph)
        text = _PLAN_LABEL.sub("", heading[1] if heading else paragraph)
        if not _names_a_section(text):
            return _shortened(text)
    return ""


def _names_a_section(text: str) -> bool:
    return _SECTIONS.issuperset(_WORD.findall(text.lower()))


def _for_titles(said: list[Said]) -> Iterator[Said]:
    return (one for one in said if one.kind in ("prompt", "request", "refusal", "plan"))


def _content(said: Said) -> str:
    if said.kind == "plan":
        return plan_heading(said.text)
    if said.kind == "request":
        _, *words = said.text[:_READ].split()
        return " ".join(words).lstrip("-: ") if len(words) > 2 else _one_line(said.text) if words else ""
    paragraphs = _paragraphs(said.text)
    # A template opens with a short heading of its own, such as "User Input", and the request stands under it.
    body = [one for one in paragraphs if not _HEADING.match(one) or len(one.split()) > 4] or paragraphs
    body = [paragraph.lstrip("#> ") for paragraph in body if has_content(paragraph)]
    if len(body) > 1 and body[0].endswith(":"):
        return f"{body[0]} {body[1]}"
    return body[0] if body else ""


def _paragraphs(text: str) -> list[str]:
    """Each as one line. A heading is a paragraph of its own."""
    pieces = re.split(r"\n\s*\n|^([ \t]*#{1,6}[ \t].*)$", _WRAPPER.sub("", text.lstrip()[:_READ]), flags=re.MULTILINE)
    return [_one_line(piece) for piece in pieces if piece and piece.strip()]


def has_content(text: str) -> bool:
    words = [word for word in _WORD.findall(text.lower()) if not word.isdecimal() and word not in _EMPTY_WORDS]
    return len("".join(words)) > 1 and not re.fullmatch(r"\[[^\]:]*\]", text)


def _first_words(messages: Sequence[Message]) -> str:
    others = (b.text for m in messages for b in m.blocks if isinstance(b, Text) and b.text.strip())
    text = first_prompt(messages) or next(others, "")
    return _shortened(_one_line(text.lstrip()[: _LENGTH * 8].lstrip("#> ").partition("\n\n")[0])) or "Untitled"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _shortened(title: str) -> str:
    """At a word's end, and never inside the mark of a hidden secret."""
    if len(title) <= _LENGTH:
        return title
    whole_marks = (found.end() for found in _MARK.finditer(title) if found.start() < _LENGTH)
    cut = title[: max(_LENGTH, *whole_marks, 0)]
    return (cut.rpartition(" ")[0] if " " in cut[_LENGTH // 2 :] else cut) + "…"
