"""Which documents match, and how well. `static/search-ranking.js` in the default theme gives the same scores."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

from exporter.search.passages import FIELDS, TITLE
from exporter.search.query import Clause, Query
from exporter.search.segment import GAP, Span
from exporter.search.words import composed, rough, terms, words

_WEIGHTS = {"title": 16, "user": 10, "assistant": 6, "memory": 6, "thinking": 2, "event": 2, "tool": 1}


class Part(Protocol):
    """A segment, or the titles."""

    @property
    def spans(self) -> list[Span]: ...

    def positions(self, term: str, prefix: bool) -> list[int]: ...


class Place(NamedTuple):
    """The word at which a hit opens. Places sort best first, then earliest first."""

    rank: int
    number: int
    field: int
    offset: int
    chunk: str


class Match:
    def __init__(self) -> None:
        self.counts: defaultdict[tuple[int, int], int] = defaultdict(int)
        """By signal and field."""
        self.place: Place | None = None


class Titles:
    """Titles change often and are short, so they are indexed for each query."""

    def __init__(self, titles: dict[str, str], query: Query) -> None:
        firsts = {rough(clause.terms[0]) for clause in (*query.wanted, *query.excluded)}
        self.spans: list[Span] = []
        self._by_term: defaultdict[str, list[int]] = defaultdict(list)
        end = 0
        for id, title in titles.items():
            if any(map(rough(title.removesuffix("…")).__contains__, firsts)):  # without it, most are ASCII
                for word in words(composed(title)):
                    for term in terms(word):
                        self._by_term[term].append(end)
                    end += 1
                end += GAP
                self.spans.append(Span(end, TITLE, id, 0, ""))

    def positions(self, term: str, prefix: bool) -> list[int]:
        lists = (
            found for known, found in self._by_term.items() if known == term or (prefix and known.startswith(term))
        )
        return sorted({position for found in lists for position in found})


def rank(parts: Sequence[Part], query: Query, ids: list[str], fields: Collection[int]) -> list[tuple[str, Match, int]]:
    """The documents among `ids` that match, with their scores: best first, and in the given order where equal."""
    matches: defaultdict[str, Match] = defaultdict(Match)
    strengths = _strengths(len(query.wanted))
    for part in parts:
        for signal, positions in enumerate(_signals(part, query.wanted)):
            for span, offset, count in _by_span(part, positions):
                if span.field not in fields:
                    continue
                match = matches[span.document]
                match.counts[signal, span.field] += count
                if span.field != TITLE:
                    place = Place(-strengths[signal][span.field], span.number, span.field, offset, span.chunk)
                    match.place = min(match.place or place, place)
    if not matches:
        return []
    for part in parts:
        for clause in query.excluded:
            for span, _, _ in _by_span(part, _occurrences(part, clause)):
                matches.pop(span.document, None)

    scored = [(id, matches[id], _score(matches[id], strengths, len(query.wanted))) for id in ids if id in matches]
    return sorted((one for one in scored if one[2]), key=lambda one: -one[2])


def _strengths(clauses: int) -> list[list[int]]:
    """By signal and field. A pasted error that stands word for word in a log beats its words scattered in prose."""
    signals = [(1, 0)] * clauses + [(2, 0)] * clauses + [(clauses, 4), (4 * clauses, 8)]
    return [[factor * (_WEIGHTS[field] + base) for field in FIELDS] for factor, base in signals]


def _score(match: Match, strengths: list[list[int]], required: int) -> int:
    """Each signal counts once, in its best field. Repeats add little, so a long log never beats a prompt."""
    best = [0] * len(strengths)
    for (signal, field), count in match.counts.items():
        best[signal] = max(best[signal], strengths[signal][field] * (10 + min(count.bit_length(), 6)))
    return sum(best) if all(best[:required]) else 0


def _signals(part: Part, wanted: list[Clause]) -> list[list[int]]:
    """Where each clause stands; where it stands as whole words; where all are near; where all are in a row."""
    found = [_occurrences(part, clause) for clause in wanted]
    whole = [
        _occurrences(part, Clause(clause.terms, False)) if clause.prefix and positions else positions
        for clause, positions in zip(wanted, found, strict=True)
    ]
    if len(wanted) < 2 or not all(found):
        return found + whole
    near, adjacent, distance = found[0], found[0], 0
    for before, positions in zip(wanted, found[1:], strict=False):
        distance += len(before.terms)
        near = [p for p in near if (i := bisect_left(positions, p - GAP)) < len(positions) and positions[i] <= p + GAP]
        adjacent = _followed(adjacent, positions, distance)
    return [*found, *whole, near, adjacent]


def _occurrences(part: Part, clause: Clause) -> list[int]:
    """Long terms are looked up first: they are rare, and where one is missing the others need not be read."""
    starts: list[int] | None = None
    for index in sorted(range(len(clause.terms)), key=lambda index: -len(clause.terms[index])):
        positions = part.positions(clause.terms[index], clause.prefix and index == len(clause.terms) - 1)
        starts = [p - index for p in positions] if starts is None else _followed(starts, positions, index)
        if not starts:
            break
    return starts or []


def _followed(starts: list[int], positions: list[int], distance: int) -> list[int]:
    present = set(positions)
    return [start for start in starts if start + distance in present]


def _by_span(part: Part, positions: list[int]) -> Iterator[tuple[Span, int, int]]:
    """Each span that holds some of the positions, with the offset of the first and their count."""
    index = 0
    while index < len(positions):
        number = bisect_left(part.spans, positions[index] + 1, key=attrgetter("end"))
        span, start = part.spans[number], part.spans[number - 1].end if number else 0
        after = bisect_left(positions, span.end, index)
        yield span, positions[index] - start, after - index
        index = after
