"""Where in a document the words of a question stand most densely."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection

from exporter.search.best import Sought
from exporter.search.passages import FIELDS, Place
from exporter.search.positions import Part
from exporter.search.segment import Span

_WINDOW = 24  # words: about as many as a snippet shows
_WEIGHTS = {"note": 12, "user": 10, "plan": 10, "assistant": 10, "memory": 10, "thinking": 6, "event": 5, "tool": 4}


class Places:
    def __init__(self, sought: list[Sought], ids: Collection[str], fields: Collection[int]) -> None:
        self._sought = sought
        self._spans: defaultdict[str, list[tuple[Part, Span]]] = defaultdict(list)
        for part in {part for one in sought for part in one.positions if one.positions[part]}:
            for index, id in enumerate(part.spans.documents):
                if id in ids and (span := part.spans.at(index)).chunk and span.field in fields:
                    self._spans[id].append((part, span))

    def of(self, id: str) -> list[Place]:
        """The best first. Those that have less than half of what the best has are left out."""
        places = sorted(place for part, span in self._spans[id] for place in self._in(part, span))
        return [place for place in places if place.rank * 2 <= places[0].rank]

    def _in(self, part: Part, span: Span) -> list[Place]:
        found = []
        for number, one in enumerate(self._sought):
            own = one.positions.get(part, [])
            found += [(position, number) for position in own[bisect_left(own, span.start) : bisect_left(own, span.end)]]
        found.sort()
        places, weight = [], _WEIGHTS[FIELDS[span.field]]
        for index, (position, _) in enumerate(found):
            near = {number for _, number in found[index : bisect_left(found, (position + _WINDOW,), index)]}
            strength = weight * sum(int(self._sought[number].rarity * 1000) + 1 for number in near)
            places.append(Place(-strength, span.number, span.field, position - span.start, span.chunk))
        return places
