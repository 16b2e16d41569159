"""Decides who sent the text that Claude Code recorded in the user's role.

The record's own fields decide where it has them. Where it has none, text is a notice only if it has a notice's form
and also came the way that notices come. The form alone never decides, since anyone can paste it.
"""

import re

from exporter.sources.claude_code import wrappers
from exporter.sources.common.dig import dig_text, embedded
from exporter.sources.common.notes import Json

TYPED, UNMARKED, CHAT = "typed", "unmarked", "chat"
"""The person's voices. Any other voice is the kind of event that the text becomes."""
NOTICE = "notification"

_REPEATS_ABSORBED_PROMPTS = (2, 1, 98)
_MARKS_TYPED_PROMPTS = (2, 1, 168)


def marked(record: Json, text: str) -> str:
    """The voice that the fields of a `user` record, or of a `queued_command` attachment, give to its text."""
    origin = dig_text(record, "origin", "kind") or dig_text(record, "origin")
    source, mode = dig_text(record, "promptSource"), dig_text(record, "commandMode")
    if origin == "channel":
        return CHAT if wrappers.chat_message(text) else NOTICE
    if mode not in ("", "prompt"):
        return NOTICE
    if record.get("isMeta") is True:
        return "context"
    if origin not in ("", "human") or source == "system":
        return NOTICE
    if origin or source in ("typed", "queued"):
        return TYPED
    # A task's own notice is queued in another mode, so this one was pasted.
    return TYPED if mode and text.startswith("<task-notification>") else UNMARKED


def of_unmarked(record: Json, text: str, *, queued: bool, first: bool, others_marked: bool) -> str:
    """The voice of a `user` record with no mark. `others_marked` says that the session's typed prompts have one."""
    if dig_text(record, "entrypoint") not in ("", "cli") or record.get("promptSource"):
        # An editor, the desktop app or a script sends every prompt through the queue.
        is_notice = queued and not first and not text.startswith("{") and has_notice_form(text)
    elif others_marked or (queued and _at_least(dig_text(record, "version"), _MARKS_TYPED_PROMPTS)):
        is_notice = _is_data(text)
    else:
        is_notice = queued and has_notice_form(text)
    return NOTICE if is_notice else UNMARKED


def of_absorbed(text: str, version: str) -> str:
    """The voice of a queue entry that the running turn took, for as long as no attachment says who sent it."""
    if wrappers.chat_message(text):
        return CHAT
    is_notice = _is_data(text) if _at_least(version, _REPEATS_ABSORBED_PROMPTS) else has_notice_form(text)
    return NOTICE if is_notice else UNMARKED


def has_notice_form(text: str) -> bool:
    """Whether text is written as Claude Code writes data: JSON on one line, or tags with a hyphen in their name."""
    if text.startswith("{"):
        return "\n" not in text and _is_data(text)
    return any("-" in tag for tag in wrappers.tags_of(text)[:1])


def _is_data(text: str) -> bool:
    return isinstance(embedded(text), dict) if text.startswith("{") else bool(wrappers.tags_of(text))


def _at_least(version: str, wanted: tuple[int, ...]) -> bool:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3])) >= wanted
