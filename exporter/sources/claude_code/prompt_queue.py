"""Follows Claude Code's queue, which holds the prompts typed while the agent worked, and the program's own notices.

An entry that is absorbed into the running turn gets no `user` record. From 2.1.98 a `queued_command` attachment
repeats it, before or after its `remove`; in 2.1.30 its `enqueue` is the only copy. Most `remove` and `dequeue`
records name no entry, and the queue is not first in, first out: notices and slash commands let prompts pass.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from exporter.sources.claude_code import voices, wrappers
from exporter.sources.common.notes import Json


class Queued(Struct, eq=False):
    key: str
    """The key of its message, whichever record gives that: a build may fall between the two."""
    time: str | None
    text: str
    parts: list[Json]
    attached: bool = False
    stale: bool = False
    """The agent has been idle since, so the entry is probably left over from a run that was ended."""

    @property
    def is_notice(self) -> bool:
        return voices.has_notice_form(self.text) or wrappers.is_notice(self.text)

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """A running turn takes the entry of the lowest rank."""
        return self.stale, wrappers.is_slash_command(self.text), self.is_notice


class PromptQueue:
    def __init__(self, waiting: Iterable[Queued] = ()) -> None:
        self._waiting = list(waiting)
        self._absorbed: list[Queued] = []
        self._dequeued = 0
        """How many entries have left for a turn of their own, and have no `user` record yet."""

    def waiting(self) -> list[Queued]:
        """Copies of the entries. Just after a prompt they are all that the queue knows."""
        return [replace(queued) for queued in self._waiting]

    def holds(self, text: str) -> bool:
        return any(entry.text == text for entry in (*self._waiting, *self._absorbed))

    def enqueue(self, queued: Queued) -> None:
        self._waiting.append(queued)

    def dequeue(self) -> None:
        self._dequeued += 1

    def clear(self) -> None:
        """The person took the prompts back into the editor. Notices stay."""
        self._waiting = [entry for entry in self._waiting if entry.is_notice]

    def remove(self, text: str) -> list[Queued]:
        """The entry that was absorbed, after the notices that it passed, but none that an attachment gave already."""
        fitting = [entry for entry in self._waiting if not text or entry.text == text]
        if not fitting:
            return []
        queued = min(fitting, key=lambda entry: entry.rank)
        passed = [entry for entry in fitting[: fitting.index(queued)] if entry.is_notice]
        self._waiting.remove(queued)
        self._absorbed.append(queued)
        return [entry for entry in (*passed, queued) if not entry.attached]

    def attach(self, text: str) -> Queued | None:
        """The entry that an attachment repeats."""
        for queued in (*self._absorbed, *self._waiting):
            if queued.text == text and not queued.attached:
                queued.attached = True
                return queued
        return None

    def delivered(self, text: str, *, by_person: bool) -> Queued | None:
        """Take in a `user` record, which shows what a `dequeue` took. Returns the entry that it repeats."""
        candidates = [*self._waiting, *(reversed(self._absorbed) if self._dequeued else ())]
        entry = next((entry for entry in candidates if entry.text == text and not entry.attached), None)
        if entry in self._waiting:
            self._waiting.remove(entry)
        if by_person:
            self._began_turn(text, found=entry is not None)
        elif entry and self._dequeued:
            self._dequeued -= 1
        return entry

    def _began_turn(self, text: str, *, found: bool) -> None:
        """Several prompts can leave together, and a record can hold more than was typed, such as a pasted text."""
        if not self._dequeued:
            for entry in self._waiting:
                entry.stale = True
        likeliest = sorted(self._waiting, key=lambda entry: (entry.text not in text, entry.rank))
        for number, entry in enumerate(likeliest[: max(self._dequeued - found, 0)]):
            if entry.text in text or not (found or number):
                self._waiting.remove(entry)
            else:
                entry.stale = True
        self._dequeued, self._absorbed = 0, []
