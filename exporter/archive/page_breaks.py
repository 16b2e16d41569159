"""Where a long conversation's pages end. A cut depends only on the page that it ends, so full pages never change."""

from bisect import bisect_right
from collections.abc import Callable
from typing import TypeVar

import msgspec

from exporter.model import Message, Text, Thinking, ToolCall, ToolResult

T = TypeVar("T")

_CHARACTERS, _MESSAGES = 500_000, 400
_TEXTS = Text, Thinking, ToolResult


def page_ranges(messages: list[Message]) -> list[range]:
    """A full page ends before a prompt; failing that between two steps; failing that anywhere."""
    starts, size = [0], 0
    waiting: set[str] = set()
    for index, message in enumerate(messages):
        fullness = max(size / _CHARACTERS, (index - starts[-1]) / _MESSAGES)
        between_steps = message.role != "tool" and not waiting
        if fullness >= (1 if message.role == "user" else 1.5 if between_steps else 2 if message.role != "tool" else 3):
            starts.append(index)
            size = 0
            waiting.clear()
        if message.role == "user":
            waiting.clear()
        for block in message.blocks:
            size += len(block.text if isinstance(block, _TEXTS) else msgspec.json.encode(block))
            if isinstance(block, ToolCall):
                waiting.add(block.call_id)
            elif isinstance(block, ToolResult):
                waiting.discard(block.call_id)
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(messages)], strict=True)]


def by_page(ranges: list[range], items: list[T], messages: Callable[[T], list[int]]) -> list[list[T]]:
    """For each page, the items that have one of their `messages` on it."""
    starts = [span.start for span in ranges]
    pages: list[list[T]] = [[] for _ in ranges]
    for item in items:
        for page in {bisect_right(starts, message) - 1 for message in messages(item)}:
            pages[page].append(item)
    return pages
