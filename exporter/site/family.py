"""The other conversations that a page links to."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from exporter.archive.entry import Entry


class Relative(Struct):
    id: str
    title: str
    call: str | None = None
    """The call that started it, where the sub-agent recorded that."""


class Family(Struct):
    parent: Relative | None = None
    forked_from: Relative | None = None
    children: list[Relative] = []
    forks: list[Relative] = []


def families(entries: list[Entry]) -> Iterator[tuple[Entry, Family]]:
    """Only conversations among `entries` are named: a published site may leave the others out."""
    relatives = {e.id: Relative(e.id, e.title, e.parent_call) for e in entries if e.kind == "conversation"}
    children: defaultdict[str | None, list[Relative]] = defaultdict(list)
    forks: defaultdict[str | None, list[Relative]] = defaultdict(list)
    for entry in sorted((e for e in entries if e.parent or e.forked_from), key=lambda e: (e.started or "", e.id)):
        children[entry.parent].append(relatives[entry.id])
        forks[entry.forked_from].append(relatives[entry.id])
    for entry in entries:
        parent, origin = relatives.get(entry.parent or ""), relatives.get(entry.forked_from or "")
        yield entry, Family(parent, origin, children.get(entry.id, []), forks.get(entry.id, []))


def top_level(entries: list[Entry]) -> list[Entry]:
    """The conversations that listings show. A sub-agent is reached from its parent, if that is there."""
    parents = {entry.id: entry.parent for entry in entries if entry.kind == "conversation"}

    def is_reached(id: str) -> bool:
        seen = {id}
        while (parent := parents[id]) in parents and parent not in seen:
            seen.add(id := parent)
        return len(seen) > 1 and parent not in seen

    return [entry for entry in entries if entry.id in parents and not is_reached(entry.id)]
