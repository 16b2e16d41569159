"""A title for a conversation whose agent gave it none, and the words that follow it."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from exporter.activity import facts
from exporter.activity.paths import file_name
from exporter.activity.recognition import actions
from exporter.activity.talk import Said, talk
from exporter.activity.title_words import (
    HEADING,
    READ,
    TRUNKS,
    WORD,
    body,
    has_content,
    one_line,
    paragraphs,
    request_in,
    routine_start,
    with_short_paths,
    without_template,
)
from exporter.model import Conversation, Text, first_prompt

_LENGTH = 80
_ROUTINE_LENGTH = 45
_SHORTEST = 12
OPENING = 300
"""How many messages a title can depend on."""
PROMPT_LENGTH = 300
"""How much of the first prompt the catalog keeps."""
_SENTENCE_END = re.compile(r"[.?!](?= )|[。？！]")
_MARK = re.compile(r"\[REDACTED:[a-z0-9-]+\]")
_PLAN_LABEL = re.compile(r"\A(?:implementation |proposed )?plan\s*[:–—-]\s+", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?:/\S+|[\w ]{1,20}:)?[\W_]*")
_REVIEW = re.compile(  # the three prompts that Codex writes for `/review`
    r"Review the (?:code changes against the base branch '(?P<base>[^'\s]+)'\."
    r"|code changes introduced by commit (?P<hash>[0-9a-f]{7})[0-9a-f]*(?: \(\"(?P<subject>.*)\"\))?\."
    r"|current code changes \(staged, unstaged, and untracked files\))"
)
_FINDING = re.compile(r"^- \*\*(?:\[P\d\] )?(.+?)\*\*", re.MULTILINE)
_SECTIONS = frozenset(
    "plan implementation proposed context summary overview goal goals background problem task tasks".split()  # noqa: SIM905
)


def derived_title(conversation: Conversation) -> str:
    """The first thing said that has content. A request that could open any conversation gets what it was about."""
    opening = replace(conversation, messages=conversation.messages[:OPENING])
    said, command = talk(opening.messages), ""
    for one in _for_titles(said):
        if review := _REVIEW.match(one.text):
            return _shortened(_review_title(review, conversation.git_branch, said))
        if words := _content(one):
            routine = routine_start(words) if one.kind != "plan" else ""
            title = f"{command} · {words}" if command else words
            if (routine or (len(title) < _SHORTEST and title.isascii())) and (topic := _topic(opening)):
                start = title.removesuffix(words) + (routine or words)
                return _shortened(f"{_shortened(start, _ROUTINE_LENGTH)} · {topic}")
            return _shortened(title if len(title) <= _LENGTH else with_short_paths(title))
        if one.kind == "request" and one.text.strip() != "/clear":  # it only ends what came before
            command = command or one.text.split()[0]
    if command or conversation.git_branch:
        return _shortened(" · ".join(filter(None, (command, _topic(opening) or conversation.git_branch))))
    return _first_words(conversation)


def title_rule(conversation: Conversation) -> Callable[[Conversation], str] | None:
    """The rule that gives its title: today's or an earlier format's. None if an agent or the user chose the title."""
    rules = () if conversation.own_title else (derived_title, _first_words, _title_of_format_2)
    return next((rule for rule in rules if rule(conversation) == conversation.title), None)


def has_derived_title(conversation: Conversation) -> bool:
    return title_rule(conversation) is not None


def first_said(conversation: Conversation) -> str:
    """Unlike a title, this stays the same while the conversation grows, so a file can be named after it."""
    first = next(_for_titles(talk(conversation.messages[:OPENING])), None)
    if first and first.kind == "plan":
        return plan_heading(first.text)
    if first and first.kind == "request":
        return _arguments(first) or first.text
    return first_prompt(conversation.messages).strip()


def words_after(title: str, said: list[Said]) -> Iterator[str]:
    """How the conversation goes on from its title, piece by piece, for a row in a listing."""
    shown = title.removesuffix("…")
    for one in _for_titles(said):
        text = " ".join(
            line.lstrip("# ") for line in paragraphs(without_template(one.text)) if not _names_a_section(line)
        )
        for part in shown.split(" · "):
            before, repeated, after = text.partition(part) if part else (text, "", "")
            if repeated and _LEAD_IN.fullmatch(before):
                text = after.lstrip(" .:,")
                text = f"…{text}" if text and title.endswith(f"{part}…") else text
        if has_content(text):
            yield text


def whole_title(title: str, prompt: str) -> str | None:
    """A title that was cut short, up to the end of its sentence in the prompt. None if that is not to be had."""
    if "… · " not in title and not title.endswith("…"):
        return title
    start = title.partition("… · ")[0].removesuffix("…").rpartition("…")[2]
    for paragraph in paragraphs(prompt):
        if (place := paragraph.find(start)) >= 0:
            end = _SENTENCE_END.search(paragraph, place + len(start) - 1)
            rest = paragraph[place + len(start) : end.end() if end else None]
            is_whole = end or not one_line(prompt).endswith(paragraph) or len(prompt) < PROMPT_LENGTH
            return title[: title.index(start) + len(start)] + rest if is_whole else None
    return None


def plan_heading(plan: str) -> str:
    """Or its first words, where its headings only name its sections."""
    for paragraph in paragraphs(plan):
        heading = HEADING.match(paragraph)
        text = _PLAN_LABEL.sub("", heading[1] if heading else paragraph)
        if not _names_a_section(text):
            return _shortened(text)
    return ""


def _names_a_section(text: str) -> bool:
    return _SECTIONS.issuperset(WORD.findall(text.lower()))


def _for_titles(said: list[Said]) -> Iterator[Said]:
    return (one for one in said if one.kind in ("prompt", "request", "refusal", "plan"))


def _content(said: Said) -> str:
    if said.kind == "plan":
        return plan_heading(said.text)
    if said.kind == "request":
        return _arguments(replace(said, text=said.text.strip().partition("\n\n")[0]))
    return request_in(said.text)


def _arguments(request: Said) -> str:
    """The words after a slash command, or the whole command if they are few."""
    _, *words = request.text[:READ].split()
    return " ".join(words).lstrip("-: ") if len(words) > 2 else one_line(request.text) if words else ""


def _topic(opening: Conversation) -> str:
    """What sets it apart: its branch, or on a trunk its first commit or the first file that it changed."""
    if opening.git_branch and opening.git_branch not in TRUNKS:
        return opening.git_branch
    done = actions(opening.messages, opening.cwd)
    subjects = [commit.subject for commit in facts.commits(opening, done)]
    return next(filter(None, [*subjects, *(file_name(edit.path) for edit in facts.edits(opening, done))]), "")


def _review_title(prompt: re.Match[str], branch: str | None, said: list[Said]) -> str:
    """One branch is often reviewed again and again, so the first finding goes with it."""
    if prompt["hash"]:
        return f"Review of {prompt['hash']}" + (f": {prompt['subject']}" if prompt["subject"] else "")
    title = f"Review of {branch or 'the changes'}" if prompt["base"] else "Review of uncommitted changes"
    title += f" on {branch}" if branch and not prompt["base"] else ""
    if finding := _FINDING.search(said[-1].text):
        return f"{title}: {finding[1]}"
    return f"{title} against {prompt['base']}" if prompt["base"] else title


def _title_of_format_2(conversation: Conversation) -> str:
    """An archive does not record that a title was derived, so the rule that derived it must be known."""
    branch, command = conversation.git_branch or "", ""
    for one in _for_titles(talk(conversation.messages[:OPENING])):
        first, second, *_ = [*body(one.text), "", ""]
        words = f"{first} {second}".strip() if first.endswith(":") else first
        words = plan_heading(one.text) if one.kind == "plan" else _arguments(one) if one.kind == "request" else words
        if words:
            title = f"{command} · {words}" if command else words
            is_short = len(title) < _SHORTEST and title.isascii() and branch and branch not in TRUNKS
            return _shortened(f"{title} · {branch}" if is_short else title)
        if one.kind == "request":
            command = command or one.text.split()[0]
    return _shortened(" · ".join(filter(None, (command, branch))))


def _first_words(conversation: Conversation) -> str:
    """Format 1 took these as the title, whatever they were."""
    messages = conversation.messages
    others = (b.text for m in messages for b in m.blocks if isinstance(b, Text) and b.text.strip())
    text = first_prompt(messages) or next(others, "")
    return _shortened(one_line(text.lstrip()[: _LENGTH * 8].lstrip("#> ").partition("\n\n")[0])) or "Untitled"


def _shortened(title: str, length: int = _LENGTH) -> str:
    """At a word's end, and never inside the mark of a hidden secret."""
    if len(title) <= length:
        return title
    whole_marks = (found.end() for found in _MARK.finditer(title) if found.start() < length)
    cut = title[: max(length, *whole_marks, 0)]
    return (cut.rpartition(" ")[0] if " " in cut[length // 2 :] else cut) + "…"
