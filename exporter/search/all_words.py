"""`--match all`: every word must stand in the document. `static/search-all.js` gives the same scores."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from exporter.search.passages import FIELDS, TITLE, Place
from exporter.search.positions import Part, by_span, first_in, followed, occurrences
from exporter.search.query import Clause

_WEIGHTS = {
    "title": 16,
    "note": 16,
    "user": 10,
    "plan": 10,
    "assistant": 6,
    "memory": 6,
    "thinking": 2,
    "event": 2,
    "tool": 1,
}
_NEAR = 16


def rank(
    parts: Sequence[Part], wanted: list[Clause], fields: Collection[int]
) -> tuple[dict[str, int], dict[str, Place]]:
    """The score of each document that matches, and its best place outside the title."""
    counts: defaultdict[str, defaultdict[tuple[int, int], int]] = defaultdict(lambda: defaultdict(int))
    places: dict[str, Place] = {}
    strengths = _strengths(len(wanted))
    for part in parts:
        for signal, positions in enumerate(_signals(part, wanted)):
            for span, count in by_span(part, positions):
                if span.field not in fields:
                    continue
                counts[span.document][signal, span.field] += count
                if span.field != TITLE:
                    strength, offset = strengths[signal][span.field], first_in(span, positions)
                    place = Place(-strength, span.number, span.field, offset, span.chunk)
                    places[span.document] = min(places.get(span.document, place), place)
    return {id: score for id in counts if (score := _score(counts[id], strengths, len(wanted)))}, places


def _strengths(clauses: int) -> list[list[int]]:
    """By signal and field. A pasted error that stands word for word in a log beats its words scattered in prose."""
    signals = [(1, 0)] * clauses + [(2, 0)] * clauses + [(clauses, 4), (4 * clauses, 8)]
    return [[factor * (_WEIGHTS[field] + base) for field in FIELDS] for factor, base in signals]


def _score(counts: dict[tuple[int, int], int], strengths: list[list[int]], required: int) -> int:
    """Each signal counts once, in its best field. Repeats add little, so a long log never beats a prompt."""
    best = [0] * len(strengths)
    for (signal, field), count in counts.items():
        best[signal] = max(best[signal], strengths[signal][field] * (10 + min(count.bit_length(), 6)))
    return sum(best) if all(best[:required]) else 0


def _signals(part: Part, wanted: list[Clause]) -> list[list[int]]:
    """Where each clause stands; where it stands as whole words; where all are near; where all are in a row."""
    found = [occurrences(part, clause) for clause in wanted]
    whole = [
        occurrences(part, Clause(clause.terms, False)) if clause.prefix and positions else positions
        for clause, positions in zip(wanted, found, strict=True)
    ]
    if len(wanted) < 2 or not all(found):
        return found + whole
    near, adjacent, distance = found[0], found[0], 0
    for before, positions in zip(wanted, found[1:], strict=False):
        distance += len(before.terms)
        near = followed(near, positions, -_NEAR, _NEAR)
        adjacent = followed(adjacent, positions, distance, distance)
    return [*found, *whole, near, adjacent]
