"""Where clauses stand, in segments and in the titles."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from exporter.search.passages import TITLE
from exporter.search.query import ANY, Clause
from exporter.search.segment import Span, Spans
from exporter.search.words import composed, rough, terms, words

_TITLE_ROOM = 10_000  # positions


class Part(Protocol):
    """A segment, or the titles."""

    talk: bool

    @property
    def spans(self) -> Spans: ...

    def positions(self, term: str, prefix: bool) -> list[int]: ...


class Titles:
    """Titles change often and are short, so they are gone through for each term."""

    talk = True

    def __init__(self, ids: list[str], titles: list[str]) -> None:
        count = len(ids)
        ends = [(number + 1) * _TITLE_ROOM for number in range(count)]
        self.spans = Spans(ends, [TITLE] * count, ids, [0] * count, [""] * count)
        self._titles = titles
        self._rough = [rough(title.removesuffix("…")) for title in titles]  # without it, most are ASCII
        self._terms: dict[int, list[set[str]]] = {}

    def positions(self, term: str, prefix: bool) -> list[int]:
        sought, found = rough(term), []
        for number in [number for number, title in enumerate(self._rough) if sought in title]:
            if number not in self._terms:
                self._terms[number] = list(map(terms, words(composed(self._titles[number]))[: _TITLE_ROOM // 2]))
            for offset, own in enumerate(self._terms[number]):
                if term in own or (prefix and any(one.startswith(term) for one in own)):
                    found.append(number * _TITLE_ROOM + offset)
        return found


def occurrences(part: Part, clause: Clause, rare: Sequence[str] = ()) -> list[int]:
    """The `rare` terms are looked up first, then the long ones: where one is missing, the others need not be read."""
    if len(clause.terms) == 1:
        return part.positions(clause.terms[0], clause.prefix)
    order = {term: number - len(rare) - 1000 for number, term in enumerate(rare)}
    starts: list[int] | None = None
    named = [(index, term) for index, term in enumerate(clause.terms) if term != ANY]
    for index, term in sorted(named, key=lambda pair: order.get(pair[1], -len(pair[1]))):
        positions = part.positions(term, clause.prefix and index == len(clause.terms) - 1)
        starts = [p - index for p in positions] if starts is None else followed(starts, positions, index, index)
        if not starts:
            break
    return starts or []


def followed(starts: list[int], positions: list[int], least: int, most: int) -> list[int]:
    """The starts that have one of the positions between `least` and `most` further on."""
    count = len(positions)
    if least == most and len(starts) * 5 > count:
        present = set(positions)
        return [start for start in starts if start + least in present]
    return [s for s in starts if (index := bisect_left(positions, s + least)) < count and positions[index] <= s + most]


def counted(part: Part, positions: list[int]) -> dict[int, int]:
    """How many of the positions each current span holds, by its index."""
    if not positions:
        return {}
    ends, documents = part.spans.ends, part.spans.documents
    counts, done, index, total = {}, 0, 0, len(positions)
    while done < total:
        index = bisect_right(ends, positions[done], index)
        after = bisect_left(positions, ends[index], done)
        if documents[index]:
            counts[index] = after - done
        done = after
    return counts


def by_span(part: Part, positions: list[int]) -> Iterator[tuple[Span, int]]:
    return ((part.spans.at(index), count) for index, count in counted(part, positions).items())


def first_in(span: Span, positions: list[int]) -> int:
    """As an offset from the span's start."""
    return positions[bisect_left(positions, span.start)] - span.start


def documents_with(parts: Sequence[Part], clauses: Iterable[Clause]) -> set[str]:
    return {p.spans.documents[index] for one in clauses for p in parts for index in counted(p, occurrences(p, one))}
