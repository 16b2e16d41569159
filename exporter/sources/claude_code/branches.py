"""Finds the turns that a rewind abandoned.

File order is the order of a conversation. `parentUuid` only tells branches, and only where two prompts stand
below one point: progress records and parallel results share parents too, and many parents were never written.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

_ROOT = "\0root"


class Branches:
    def __init__(self, earlier: Iterable[str] = ()) -> None:
        """`earlier` are the records before a bookmark."""
        self.last = ""
        self.reaches_back = False
        self._earlier = dict.fromkeys(earlier)
        self._parents: dict[str, str] = {}
        self._points: dict[str, str | None] = {}
        """The nearest record at or above each one where somebody spoke; None where the chain is broken."""
        self._prompts: dict[str, list[str]] = {}
        self._root = _ROOT

    def __contains__(self, uuid: str) -> bool:
        return uuid in self._parents or uuid in self._earlier

    def __iter__(self) -> Iterator[str]:
        return chain(self._earlier, self._parents)

    def __len__(self) -> int:
        return len(self._earlier) + len(self._parents)

    def new_root(self) -> None:
        """A first prompt in another file, or under another session id, does not replace the one before."""
        self._root += "+"

    def add(self, uuid: str, parent: str) -> None:
        known = parent in self._parents
        if self._earlier and self._parents and (not parent or parent in self._earlier):
            self.reaches_back = True
        self._points[uuid] = self._points[parent] if known else None if parent else self._root
        self._parents[uuid] = parent if known or not parent else self.last
        self.last = uuid

    def spoke(self, uuid: str, *, prompt: bool = False) -> None:
        if prompt and (point := self._points.get(uuid)):
            self._prompts.setdefault(point, []).append(uuid)
        if uuid:
            self._points[uuid] = uuid

    def abandoned(self) -> set[str]:
        forks = {point: prompts for point, prompts in self._prompts.items() if len(prompts) > 1}
        if not forks:
            return set()
        live, uuid = set(), self.last
        while uuid:
            live.add(uuid)
            uuid = self._parents[uuid]
        with_children = set(self._parents.values())
        abandoned: set[str] = set()
        for point, prompts in forks.items():
            kept = next((prompt for prompt in prompts if prompt in live), prompts[-1])
            # Some programs write transcripts with no parents at all: there every prompt looks like a first one.
            at_root = point.startswith(_ROOT)
            abandoned.update(
                prompt for prompt in prompts if prompt != kept and (not at_root or prompt in with_children)
            )
        for uuid, parent in self._parents.items():
            if parent in abandoned:
                abandoned.add(uuid)
        return abandoned
