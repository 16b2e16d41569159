"""A segment: where every term stands in a set of chunks. It is written once and never changed.

The words of all its chunks are numbered in one row, each chunk's passages sorted by field. So one number
tells the conversation, who spoke and the place, and the words of a phrase have consecutive numbers.
"""

import json
import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from exporter.search.packing import from_planes, unpack

GAP = 24
"""Numbers left out after each passage, so that words of two passages are never near each other."""
LARGE = 255


class Span(NamedTuple):
    """The words of one field in one chunk."""

    start: int
    end: int
    field: int
    document: str
    number: int
    chunk: str


class Spans(NamedTuple):
    """In columns, since a question goes through thousands. A chunk that is no longer current has the document ""."""

    ends: list[int]
    fields: list[int]
    documents: list[str]
    numbers: list[int]
    chunks: list[str]

    def at(self, index: int) -> Span:
        start, end = self.ends[index - 1] if index else 0, self.ends[index]
        return Span(start, end, self.fields[index], self.documents[index], self.numbers[index], self.chunks[index])


class Shard:
    """A line with the count of all its positions, and its terms. Then numbers: how many positions each term has, and
    the steps from each position to the next. A number takes one byte. `LARGE` stands for the next of those at the end.
    """

    def __init__(self, data: bytes) -> None:
        line, _, numbers = data.partition(b"\n")
        steps, *self.terms = line.decode().split(" ")
        count = len(self.terms) + int(steps)
        self._small, self._large = numbers[:count], from_planes(numbers[count:])
        self._starts = list(accumulate(self._numbers(0, len(self.terms)), initial=len(self.terms)))
        self._read: dict[tuple[int, int], list[list[int]]] = {}

    def positions(self, first: int, last: int) -> list[list[int]]:
        """For each of a range of its terms."""
        if (first, last) not in self._read:
            starts = self._starts[first : last + 1]
            steps = iter(self._numbers(starts[0], starts[-1]))
            self._read[first, last] = [list(accumulate(islice(steps, end - start))) for start, end in pairwise(starts)]
        return self._read[first, last]

    def _numbers(self, start: int, end: int) -> list[int]:
        large = iter(self._large[self._small.count(LARGE, 0, start) :])
        return [next(large) if number == LARGE else number for number in self._small[start:end]]


class SegmentReader:
    """Reads only the shards that are asked for."""

    def __init__(self, folder: Path, talk: bool, firsts: list[str], alone: list[int], dead: list[str]) -> None:
        self.talk, self._folder, self._firsts, self._alone, self._dead = talk, folder, firsts, alone, set(dead)
        self._shards: dict[int, Shard] = {}

    @cached_property
    def spans(self) -> Spans:
        spans, end = Spans([], [], [], [], []), 0
        for name, document, number, lengths in json.loads(self._read("spans.js")):
            for field, length in enumerate(lengths):
                if length:
                    end += length
                    spans.ends.append(end)
                    spans.fields.append(field)
                    spans.documents.append("" if name in self._dead else document)
                    spans.numbers.append(number)
                    spans.chunks.append(name)
        return spans

    def words_starting(self, letter: str) -> list[str]:
        """Those of letters only. A segment of talk lists them, to correct spelling by."""
        return re.findall(f"(?<= ){re.escape(letter)}[^ ]*", self._read("words.js").decode())

    def positions(self, term: str, prefix: bool) -> list[int]:
        firsts, last = self._firsts, term + "\U0010ffff" if prefix else term
        lists: list[list[int]] = []
        for number in range(max(bisect_right(firsts, term) - 1, 0), bisect_right(firsts, last)):
            if firsts[number] < term and number in self._alone:
                continue
            if number not in self._shards:
                self._shards[number] = Shard(self._read(f"{number}.js"))
            shard = self._shards[number]
            lists += shard.positions(bisect_left(shard.terms, term), bisect_right(shard.terms, last))
        return lists[0] if len(lists) == 1 else list(dict.fromkeys(sorted(chain(*lists))))

    def _read(self, name: str) -> bytes:
        return unpack(self._folder / name)
