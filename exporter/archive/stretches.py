"""Cuts a conversation into stretches, one for each Markdown file. Facts, pages and index are derived from these.

A file may end between a call and its result. So its stretch ends a little earlier, at the last seam: a page break
that no call and result lie across. The messages after that are handed on to the next file's stretch. Each stretch has
a key, made from its files and its carry, under which all that is derived from it is kept.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.carry import Carry
from exporter.activity.derived import Derived, Window, derive
from exporter.activity.pairs import pairs
from exporter.archive.page_breaks import page_ranges
from exporter.archive.results import Results, key_of
from exporter.model import Conversation, Message, Text, ToolCall, ToolResult

T = TypeVar("T")


class Part(NamedTuple):
    """The messages of one Markdown file. They are read only if a stretch that holds them is new."""

    body_hash: str
    length: int
    read: Callable[[], list[Message]]


class Stretch(Struct):
    key: str
    carry: Carry
    stop: int
    """The number of the first message after it."""
    handed_on: Carry | None = None
    """None for the last."""
    calls: set[str] = set()
    strays: set[str] = set()
    """The ids of its calls, and of its results that follow no call in it."""
    children: set[str] = set()
    """The sub-agents that its results name."""


class Stretches:
    """Of one conversation, whose `head` needs no messages. Results are kept in the archive at `root`, if it is given.

    `derived` is of all its messages, for a caller that has that already.
    """

    def __init__(
        self, root: Path | None, head: Conversation, parts: Sequence[Part], derived: Derived | None = None
    ) -> None:
        self.head, self._parts = head, parts
        self._root = root if len(parts) > 1 else None  # with one file, nothing of it outlasts a change
        self._starts = [0, *accumulate(part.length for part in parts)]
        self._read: dict[int, list[Message]] = {}
        self._windows: dict[str, Window] = {}
        self._derived = derived if len(parts) == 1 else None

    @cached_property
    def all(self) -> list[Stretch]:
        results, found = self.results("stretches", Stretch), list[Stretch]()
        carry = Carry(time=self.head.started or self.head.updated, model=next(iter(self.head.models), None))
        for last in range(len(self._parts)):
            stretch = self._stretch(results, carry, last)
            while (joined := _first_joined(found, stretch)) is not None:  # such as by a late result
                stretch, found = self._stretch(results, found[joined].carry, last), found[:joined]
            if stretch.stop > stretch.carry.start or not stretch.handed_on:
                found.append(stretch)
            carry = stretch.handed_on or stretch.carry
        results.save()
        return found

    def results(self, kind: str, shape: type[T]) -> Results[T]:
        return Results(self._root, kind, shape, self.head.id)

    def each(self, kind: str, shape: type[T], make: Callable[[Window], T], *given: object) -> list[T]:
        """What `make` gives for each stretch. `given` is all that it depends on besides."""
        results = self.results(kind, shape)
        keys = [key_of(stretch.key, *given) for stretch in self.all]
        made = [results.made(key, partial(self._made, make, one)) for key, one in zip(keys, self.all, strict=True)]
        results.save()
        return made

    def window(self, stretch: Stretch) -> Window:
        if stretch.key not in self._windows:
            start, stop = stretch.carry.start, stretch.stop
            # Whether a slash command was a request, or a plan was sent back, shows in the message that follows.
            messages = self._messages(start, stop + 1)
            conversation = replace(self.head, messages=messages)
            derived = self._derived or derive(conversation, stretch.carry).before(stop - start)
            conversation.messages = messages[: stop - start]
            self._windows[stretch.key] = Window(conversation, stretch.carry, derived)
        return self._windows[stretch.key]

    def _made(self, make: Callable[[Window], T], stretch: Stretch) -> T:
        return make(self.window(stretch))

    def _stretch(self, results: Results[Stretch], carry: Carry, last: int) -> Stretch:
        """From the carry's start into the file with the index `last`."""
        head, is_end = self.head, last == len(self._parts) - 1
        first = min(bisect_right(self._starts, carry.start) - 1, last)
        hashes = [part.body_hash for part in self._parts[first : last + 1]]
        key = key_of(head.id, head.source, head.cwd, carry, carry.start - self._starts[first], hashes, is_end)
        stretch = Stretch(key, carry, self._starts[last + 1])
        return stretch if len(self._parts) == 1 else results.made(key, partial(self._cut, stretch, is_end))

    def _cut(self, stretch: Stretch, is_end: bool) -> Stretch:
        carry = stretch.carry
        messages = self._messages(carry.start, stretch.stop)
        if not is_end:
            pages, length = _last_seam(messages)
            stretch.stop, messages = carry.start + length, messages[:length]
            stretch.handed_on = replace(self.window(stretch).handed_on(), page=carry.page + pages) if length else carry
        for block in (block for message in messages for block in message.blocks):
            if isinstance(block, ToolCall):
                stretch.calls.add(block.call_id)
            elif isinstance(block, ToolResult):
                stretch.strays.update({block.call_id} - stretch.calls)
                stretch.children.update([block.child] if block.child else [])
        return stretch

    def _messages(self, start: int, stop: int) -> list[Message]:
        found: list[Message] = []
        for index in range(bisect_right(self._starts, start) - 1, len(self._parts)):
            first = self._starts[index]
            if first >= stop:
                break
            if index not in self._read:
                self._read[index] = self._parts[index].read()
            found += self._read[index][max(start - first, 0) : stop - first]
        return found


def _last_seam(messages: list[Message]) -> tuple[int, int]:
    """How many pages and how many messages lie before it. Both are 0 if there is none."""
    spans = [[place.message for place in (pair.place, *pair.results)] for pair in pairs(messages)]
    for number, page in reversed(list(enumerate(page_ranges(messages)))):
        if number and _speaks(messages[page.start]) and not any(min(one) < page.start <= max(one) for one in spans):
            return number, page.start
    return 0, 0


def _speaks(message: Message) -> bool:
    """A run of calls is told in one line, so it must not lie across a seam."""
    opening = message.blocks[0] if message.blocks else None
    is_talk = message.role in ("user", "assistant") and not message.kind
    return is_talk and isinstance(opening, Text) and bool(opening.text.strip())


def _first_joined(earlier: list[Stretch], stretch: Stretch) -> int | None:
    """The index of the first that holds a call for one of its results, or a result for one of its calls."""
    for index, one in enumerate(earlier):
        if not (stretch.strays.isdisjoint(one.calls) and one.strays.isdisjoint(stretch.calls)):
            return index
    return None
