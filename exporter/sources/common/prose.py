"""Recorded text as blocks."""

import re
from collections.abc import Iterable

from exporter.model import Block, Text, Thinking

_THOUGHT_OR_CODE = re.compile(
    r"^ {0,3}(?P<fence>`{3,}|~{3,})[^`\n]*$.*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|^<(?P<tag>thinking|think)>(?P<thought>.*?)(?P<end></(?P=tag)>|\Z)",
    re.DOTALL | re.MULTILINE,
)


def prose(kind: type[Text | Thinking], text: str) -> list[Block]:
    """One block, or none if the text is blank."""
    return [kind(text)] if text.strip() else []


def with_thinking(text: str) -> list[Block]:
    """A reply in which the model thought aloud, between tags that start a line. Tags in code stay."""
    if "<think" not in text:
        return [Text(text)]
    blocks: list[Block] = []
    at = 0
    for found in _THOUGHT_OR_CODE.finditer(text):
        is_streaming = found["tag"] and not found.start() and found["thought"].startswith("\n")
        if found["end"] or is_streaming:
            blocks += prose(Text, text[at : found.start()].strip("\n")) + prose(Thinking, found["thought"].strip())
            at = found.end()
    return blocks + prose(Text, text[at:].lstrip()) if blocks else [Text(text)]


def untagged(text: str, *tags: str) -> str:
    """Without the elements with these tags that the program put before or after the person's words."""
    for tag in tags:
        opening, closing = f"<{tag}>", f"</{tag}>"
        while text.lstrip().startswith(opening) and closing in text:
            text = text.partition(closing)[2].lstrip()
        while text.rstrip().endswith(closing) and f"\n{opening}" in text:
            text = text.rpartition(f"\n{opening}")[0].rstrip()
    return text


def text_of(blocks: Iterable[Block | None], separator: str = "\n") -> str:
    return separator.join(block.text for block in blocks if isinstance(block, Text))


def files_of(blocks: list[Block]) -> list[Block]:
    """What `text_of` leaves out."""
    return [block for block in blocks if not isinstance(block, Text)]


def fence(code: str, language: str = "") -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{ticks}{language}\n{code.rstrip()}\n{ticks}"
