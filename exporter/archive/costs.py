"""What conversations cost together. A fork starts with copies of its origin's requests, and those count once."""

from collections import defaultdict

from msgspec.structs import replace

from exporter.activity.days import with_charges
from exporter.archive.entry import Entry


def counted_once(entries: list[Entry]) -> list[Entry]:
    """`entries`, each copied request left to the conversation that made it.

    Claude Code's forks may not name their origin. Then the one that ended first is taken for it.
    """
    starts: defaultdict[int, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.requests:
            starts[entry.requests[0]].append(entry.id)
    sharing = set()
    for entry in entries:
        others = {id for request in starts.keys() & entry.requests for id in starts[request]} - {entry.id}
        if others:
            sharing |= {entry.id, *others}

    seen: set[int] = set()
    changed = {}
    for entry in sorted((entry for entry in entries if entry.id in sharing), key=_age):
        if not seen.isdisjoint(entry.requests):
            own = (charge for charge in entry.charges if charge.request not in seen)
            changed[entry.id] = replace(entry, days=with_charges(entry.days, own))
        seen.update(entry.requests)
    return [changed.get(entry.id, entry) for entry in entries]


def _age(entry: Entry) -> tuple[bool, str, str, str]:
    return bool(entry.forked_from), entry.started or "", entry.updated or "", entry.id
