"""Recorded text as blocks."""

import re
from collections.abc import Iterable

from exporter.model import Block, Text, Thinking


def prose(kind: type[Text | Thinking], text: str) -> list[Block]:
    """One block, or none if the text is blank."""
    return [kind(text)] if text.strip() else []


def text_of(blocks: Iterable[Block | None], separator: str = "\n") -> str:
    return separator.join(block.text for block in blocks if isinstance(block, Text))


def files_of(blocks: list[Block]) -> list[Block]:
    """What `text_of` leaves out."""
    return [block for block in blocks if not isinstance(block, Text)]


def fence(code: str, language: str = "") -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{ticks}{language}\n{code.rstrip()}\n{ticks}"
