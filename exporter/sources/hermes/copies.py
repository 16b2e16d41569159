"""Finds the rows that compaction, or a fault, wrote once more."""

from exporter.sources.hermes.entries import StoredMessage

_SAME_MOMENT = 1.0


def originals(entries: list[StoredMessage]) -> list[StoredMessage]:
    """Each message once, in its first form. The last copy says whether it was rewound."""
    copies = _around_summaries(entries)
    kept: list[StoredMessage] = []
    earlier: dict[tuple[str, str], StoredMessage] = {}
    for place, entry in enumerate(entries):
        # Only the same moment shows a copy that is not next to a summary: a person may well say "yes" twice.
        marks = [(entry.gist, f"{entry.exact} {int(entry.moment) + step}") for step in (0, -1, 1)]
        twins = (earlier[mark] for mark in marks if entry.moment and mark in earlier)
        original = copies.get(place) or next((t for t in twins if abs(t.moment - entry.moment) < _SAME_MOMENT), None)
        shortened = earlier.get((entry.gist, repr(entry.moment)))
        if not original and shortened and (entry.is_summary or (entry.moment and shortened.retired)):
            original = shortened
        if original:
            original.rewound = entry.rewound
        else:
            kept.append(entry)
            earlier[marks[0]] = earlier[entry.gist, repr(entry.moment)] = entry
    return kept


def _around_summaries(entries: list[StoredMessage]) -> dict[int, StoredMessage]:
    """Compaction writes the first turns, the summary and the last turns. Gives the original of each such copy."""
    copies: dict[int, StoredMessage] = {}
    said: list[int] = []
    for place, entry in enumerate(entries):
        if not entry.is_summary:
            if place not in copies and not entry.rewound:
                said.append(place)
            continue
        gists = [entries[at].gist for at in said]
        sizes = (size for size in range(len(said) // 2, 0, -1) if gists[-size] == gists[0])
        if head := next((size for size in sizes if gists[-size:] == gists[:size]), 0):
            copies |= {copy: entries[at] for copy, at in zip(said[-head:], said, strict=False)}
            del said[-head:], gists[-head:]
        following = [each.gist for each in entries[place + 1 : place + 1 + len(said)]]
        sizes = (size for size in range(len(following), 0, -1) if gists[-size] == following[0])
        if tail := next((size for size in sizes if gists[-size:] == following[:size]), 0):
            copies |= {place + 1 + number: entries[at] for number, at in enumerate(said[-tail:])}
    return copies
