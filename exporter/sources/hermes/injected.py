"""Separates the person's words from what Hermes puts under the same role."""

import re

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_SUMMARY_START = re.compile(r"\[CONTEXT[^\]\n]*\](?::| Earlier turns [^\n]*?avoid repeating it:)?")
_SUMMARY_END = re.compile(r"^--- END OF CONTEXT SUMMARY.*", re.MULTILINE)
_PRIOR = re.compile(r"\[PRIOR CONTEXT[^\]\n]*\](.*?)\[END OF PRIOR CONTEXT[^\]\n]*\]\s*", re.DOTALL)
_STEERING = re.compile(
    r"\s?\s?\[OUT-OF-BAND USER MESSAGE[^\]\n]*\](.*?)(?:\[/OUT-OF-BAND USER MESSAGE\]|\Z)", re.DOTALL
)
_TASK_LIST = "[Your active task list was preserved"
_WHOLE = (
    "[System: ", "[SYSTEM: ", "[IMPORTANT: Background process", "[IMPORTANT: MCP servers have been reloaded",
    "[ASYNC DELEGATION ", "[Continuing toward ", "[CRITICAL — MESSAGE RECALLED]",
    "You've reached the maximum number of tool-calling iterations",
    "You just executed tool calls but returned an empty response",
)  # fmt: skip
_NOTE = re.compile(
    r"\[(?:System note:|Note: model was just switched|Replying to[: ]|The user (?:sent|attached) a|"
    r"IMPORTANT: (?:You are running as a scheduled cron job|The following skill))"
)
_QUOTE_END = re.compile(r'"\]$', re.MULTILINE)
_CHANNEL = re.compile(r"(\[Recent channel messages\].*)\n\[New message\]\n", re.DOTALL)
_SPEAKER = re.compile(r"\[([^\]\n]{1,80})\] ")
_SKILL = re.compile(r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "?([^"\n]*)')
_INSTRUCTION = "alongside the skill invocation: "


def summary(text: str) -> tuple[str, str]:
    """The summary in a row, and the real message that shares it."""
    before, rest = (prior[1], text[prior.end() :]) if (prior := _PRIOR.match(text)) else ("", text.lstrip())
    if not (prior or rest.startswith(_SUMMARIES)):
        return "", text
    rest = rest[start.end() :] if (start := _SUMMARY_START.match(rest)) else rest
    body, *after = _SUMMARY_END.split(rest, maxsplit=1)
    return body.strip() or "Context compacted", "\n\n".join([before, *after]).strip()


def steering(result: str) -> tuple[str, list[str]]:
    """A tool's result, and what the person typed while it ran."""
    return _STEERING.sub("", result), [words for found in _STEERING.findall(result) if (words := found.strip())]


def prompt(text: str, is_group: bool) -> tuple[str, list[tuple[str, str]]]:
    """The person's words, and the kind and text of each event that came with them."""
    events: list[tuple[str, str]] = []
    text, mark, tasks = text.strip().partition(_TASK_LIST)
    while True:
        if _NOTE.match(text) and (end := _note_end(text)):
            events.append(("context", text[1 : end - 1]))
        elif channel := _CHANNEL.match(text):
            events.append(("context", channel[1]))
            end = channel.end()
        else:
            break
        text = text[end:].lstrip()
    if is_group and not text.startswith(_WHOLE) and (speaker := _SPEAKER.match(text)):
        events.append(("context", f"From {speaker[1]}"))
        text = text[speaker.end() :]
    if skill := _SKILL.match(text):
        events.append(("command", f"/{skill[1]}"))
        text = _skill_words(text)
    elif text.startswith(_WHOLE):
        events.append(("notification", text))
        text = ""
    return text.strip(), [*events, ("context", mark + tasks)] if mark else events


def _note_end(text: str) -> int:
    """After the bracket that closes the note, which can quote brackets of its own. 0 if there is none."""
    if text.startswith("[Replying") and (quote := _QUOTE_END.search(text)):
        return quote.end()
    depth = 0
    for bracket in re.finditer(r"[\[\]]", text):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    return 0


def _skill_words(text: str) -> str:
    """They follow a single skill's text, and come before those of a bundle."""
    if " skill bundle," in text.partition("\n")[0]:
        return text.partition("\nUser instruction: ")[2].partition("\n\n[Loaded as part of the ")[0]
    return text.rpartition(_INSTRUCTION)[2].partition("\n\n[Runtime note:")[0] if _INSTRUCTION in text else ""
