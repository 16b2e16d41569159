"""Follows the prompts that were typed while the agent worked.

One that is absorbed into the running turn gets no `user` record. From 2.1.98 a `queued_command` attachment repeats
it, before or after its `remove`; in 2.1.30 its `enqueue` is the only copy.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from exporter.sources.common.notes import Json


class Queued(Struct, eq=False):
    key: str
    """Of its message, whichever record gives that: a build may fall between the two."""
    time: str | None
    text: str
    parts: list[Json]
    attached: bool = False
    guessed: bool = False
    """Taken as absorbed by a `remove` that names no entry, although it was not the first."""


class PromptQueue:
    def __init__(self, waiting: Iterable[Queued] = ()) -> None:
        self._waiting = list(waiting)
        self._absorbed: list[Queued] = []
        self._dequeued: Queued | None = None

    def waiting(self) -> list[Queued]:
        """Copies. Just after a prompt they are all that the queue knows."""
        return [replace(queued) for queued in self._waiting]

    def enqueue(self, queued: Queued) -> None:
        self._waiting.append(queued)

    def dequeue(self) -> None:
        self._dequeued = self._waiting.pop(0) if self._waiting else None

    def clear(self) -> None:
        self._waiting.clear()

    def remove(self, text: str) -> Queued | None:
        """The entry that was absorbed, unless an attachment gave it already."""
        fitting = [entry for entry in self._waiting if not text or entry.text == text]
        # A finished task's notice waits for the end of the turn, so a prompt behind it is absorbed first.
        queued = min(fitting, key=lambda entry: entry.text.startswith("<task-notification>"), default=None)
        if queued is None:
            return None
        queued.guessed = queued is not fitting[0]
        self._waiting.remove(queued)
        if queued.attached:
            return None
        self._absorbed.append(queued)
        return queued

    def attach(self, text: str) -> Queued | None:
        """The entry that an attachment repeats."""
        for queued in (*self._absorbed, *self._waiting):
            if queued.text == text and not queued.attached:
                queued.attached = True
                return queued
        return None

    def prompted(self, text: str) -> Queued | None:
        """A `user` record shows which entry a `dequeue` really took: prompts overtake notifications.

        Returns the entry that was wrongly guessed to be absorbed, if it is that one.
        """
        taken, self._dequeued = self._dequeued, None
        absorbed, self._absorbed = self._absorbed, []
        if taken and taken.text != text and (real := next((q for q in self._waiting if q.text == text), None)):
            self._waiting.remove(real)
            if taken.text.startswith("<"):
                self._waiting.insert(0, taken)
        elif taken and taken.text != text:
            return next((entry for entry in absorbed if entry.guessed and entry.text == text), None)
        return None
