"""The Markdown that events are written in."""

import re
from typing import NamedTuple

_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


class Event(NamedTuple):
    kind: str
    text: str


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`{3,}", text)), default=0))
    return "\n".join((fence + language, text.strip("\n"), fence))


def terminal_output(text: str, *, always_fenced: bool = False) -> str:
    """Without colour codes, and in a fence where Markdown would break its layout."""
    text = _ANSI.sub("", text).rstrip().lstrip("\n")
    return fenced(text) if text and (always_fenced or "\n" in text) else text.strip()
