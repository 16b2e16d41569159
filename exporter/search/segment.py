"""A segment: where every term stands in a set of chunks. It is written once and never changed.

The words of all its chunks are numbered in one row, each chunk's passages sorted by field. So one number
tells the conversation, who spoke and the place, and the words of a phrase have consecutive numbers.
"""

import hashlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, chain, count, pairwise
from operator import sub
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from exporter import files
from exporter.search.packing import TIGHTLY, from_planes, pack, to_planes, unpack
from exporter.search.passages import TITLE, Chunk, read_chunk
from exporter.search.words import LONGEST_TERM, terms, words

GAP = 16
"""Numbers left out after each passage, so that words of two passages are never near each other."""

_SHARD = 6000  # positions, or their worth in terms: about 10 kB on disk
_TERM_WORTH = 7


class Segment(Struct):
    name: str
    chunks: list[Chunk]
    firsts: list[str]
    """Where each shard begins: its terms sort from here up to where the next begins."""
    alone: list[int]
    """The shards that hold one frequent term and nothing else. A search for its neighbour skips them."""

    def files(self) -> list[str]:
        return ["spans.js", *(f"{number}.js" for number in range(len(self.firsts)))]


class Span(NamedTuple):
    """The words of one field in one chunk."""

    end: int
    field: int
    document: str
    number: int
    chunk: str


class Postings:
    """Numbers words as they come, and gives each term's numbers in the end."""

    def __init__(self) -> None:
        self.end = 0
        self._by_word: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))

    def add(self, text: str) -> None:
        found = words(text)
        # The hottest loop of a build, left to C: by_word[word].append(number) for each word.
        deque(map(array.append, map(self._by_word.__getitem__, found), count(self.end)), 0)
        self.end += len(found) + GAP

    def by_term(self) -> dict[str, Sequence[int]]:
        found: dict[str, Sequence[int]] = {}
        shared: defaultdict[str, list[Sequence[int]]] = defaultdict(list)
        for word, positions in self._by_word.items():
            if (word.islower() or word.isdigit()) and len(word) <= LONGEST_TERM:
                found[word] = positions
            else:
                for term in terms(word):
                    shared[term].append(positions)
        for term, lists in shared.items():
            if term in found:
                lists.append(found[term])
            found[term] = lists[0] if len(lists) == 1 else array("i", sorted(chain(*lists)))
        return found


def write_segment(folder: Path, chunks: list[Chunk]) -> Segment:
    name = hashlib.sha256(" ".join(chunk.name for chunk in chunks).encode()).hexdigest()[:12]
    postings, table = Postings(), []
    for chunk in chunks:
        lengths = [0] * TITLE
        for passage in sorted(read_chunk(folder, chunk.name), key=lambda passage: passage.field):
            start = postings.end
            postings.add(passage.text)
            lengths[passage.field] += postings.end - start
        table.append((chunk.name, chunk.document, chunk.number, lengths))
    files.write_if_changed(folder / name / "spans.js", pack(msgspec.json.encode(table), TIGHTLY))
    by_term, segment = postings.by_term(), Segment(name, chunks, [], [])
    for number, (before, shard) in enumerate(pairwise(chain([[""]], _shards(by_term)))):
        segment.firsts.append(shard[0] if len(shard) == 1 else _shortest_start(shard[0], before[-1]))
        segment.alone += [number] * (len(shard) == 1)
        files.write_if_changed(folder / name / f"{number}.js", _packed(shard, [by_term[term] for term in shard]))
    return segment


def _shards(by_term: dict[str, Sequence[int]]) -> Iterator[list[str]]:
    """A frequent term gets a shard of its own, so that a rare one never loads it."""
    shard: list[str] = []
    size = 0
    for term in sorted(by_term):
        worth = len(by_term[term]) + _TERM_WORTH
        if shard and size + worth > _SHARD:
            yield shard
            shard, size = [], 0
        shard.append(term)
        size += worth
    if shard:
        yield shard


def _shortest_start(term: str, after: str) -> str:
    return next(term[:length] for length in count(1) if term[:length] > after)


def _packed(shard: list[str], lists: list[Sequence[int]]) -> bytes:
    """A line of terms, then how many positions each has, then the steps from each position to the next."""
    counts, positions = list(map(len, lists)), list(chain.from_iterable(lists))
    previous = [0, *positions]
    for start in accumulate(counts):
        previous[start] = 0
    numbers = array("i", [*counts, *map(sub, positions, previous)])
    return pack(" ".join(shard).encode() + b"\n" + to_planes(numbers))


class SegmentReader:
    """Reads only the shards that are asked for."""

    def __init__(self, folder: Path, segment: Segment, live: set[str]) -> None:
        self.folder, self._segment, self._live = folder, segment, live
        self._shards: dict[int, tuple[list[str], list[int], array[int]]] = {}

    @cached_property
    def spans(self) -> list[Span]:
        """The document of a chunk that is no longer current is an empty string."""
        spans, end = [], 0
        for name, document, number, lengths in msgspec.json.decode(self._read("spans.js")):
            for field, length in enumerate(lengths):
                if length:
                    end += length
                    spans.append(Span(end, field, document if name in self._live else "", number, name))
        return spans

    def holds(self, chunk: str) -> bool:
        return chunk in self._live

    def positions(self, term: str, prefix: bool) -> list[int]:
        firsts, last = self._segment.firsts, term + "\U0010ffff" if prefix else term
        lists: list[Iterable[int]] = []
        for number in range(max(bisect_right(firsts, term) - 1, 0), bisect_right(firsts, last)):
            if firsts[number] < term and number in self._segment.alone:
                continue
            shard, starts, numbers = self._shard(number)
            found = range(bisect_left(shard, term), bisect_right(shard, last))
            lists += (accumulate(numbers[starts[index] : starts[index + 1]]) for index in found)
        return list(lists[0]) if len(lists) == 1 else sorted(set(chain(*lists)))

    def _shard(self, number: int) -> tuple[list[str], list[int], "array[int]"]:
        if number not in self._shards:
            line, _, planes = self._read(f"{number}.js").partition(b"\n")
            shard, numbers = line.decode().split(" "), from_planes(planes)
            self._shards[number] = shard, list(accumulate(numbers[: len(shard)], initial=len(shard))), numbers
        return self._shards[number]

    def _read(self, name: str) -> bytes:
        return unpack(self.folder / self._segment.name / name)
