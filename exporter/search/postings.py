"""Turns chunks into the files of a segment. It is the hottest loop of a build, so numpy does what it can."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from exporter import files
from exporter.release import code_number
from exporter.search.contents import Chunk, Segment, grouped
from exporter.search.packing import pack
from exporter.search.passages import TITLE, read_chunk
from exporter.search.segment import GAP, LARGE
from exporter.search.words import LONGEST_TERM, spaced, terms

Numbers = NDArray[np.int32]

_SHARD = 9000  # positions, or their worth in terms: about 10 kB on disk
_TERM_WORTH = 7
_BATCH = 100_000  # bytes of text: enough to be worth numpy's start, and it fits the processor's cache


class _Batch(NamedTuple):
    """The words of a few chunks."""

    codes: Numbers
    positions: Numbers
    lengths: list[list[int]]
    """How many positions each field of each chunk takes."""


def write_segment(folder: Path, chunks: list[Chunk]) -> Segment:
    name = hashlib.sha256(f"{code_number()} {' '.join(chunk.name for chunk in chunks)}".encode()).hexdigest()[:12]
    vocabulary: defaultdict[bytes, int] = defaultdict(count().__next__)  # each word's code
    batches, start = [], 0
    for some in grouped(chunks, _BATCH):
        batches.append(_read(folder, some, vocabulary, start))
        start += sum(map(sum, batches[-1].lengths))
    lengths = chain.from_iterable(batch.lengths for batch in batches)
    table = [(chunk.name, chunk.document, chunk.number, own) for chunk, own in zip(chunks, lengths, strict=True)]
    files.write_if_changed(folder / name / "spans.js", pack(msgspec.json.encode(table)))
    ordered, bounds, positions = _inverted([word.decode() for word in vocabulary], batches)
    if chunks[0].talk:
        spelt = "".join(f" {term}" for term in ordered if term.isalpha() and len(term) > 3)
        files.write_if_changed(folder / name / "words.js", pack(spelt.encode()))
    return _write_shards(folder, Segment(name, chunks[0].talk, chunks, [], []), ordered, bounds, positions)


def _read(folder: Path, chunks: list[Chunk], vocabulary: defaultdict[bytes, int], start: int) -> _Batch:
    texts, spans = [], []
    for number, chunk in enumerate(chunks):
        for passage in sorted(read_chunk(folder, chunk.name), key=lambda passage: passage.field):
            texts.append(spaced(passage.text).split())
            spans.append(number * TITLE + passage.field)
    counts = np.fromiter(map(len, texts), np.intp)  # of the words in each passage
    codes = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(texts)), np.int32, int(counts.sum()))
    gaps = np.arange(0, GAP * len(texts), GAP, dtype=np.int32).repeat(counts)
    lengths = np.bincount(spans, counts + GAP, len(chunks) * TITLE).astype(int).reshape(-1, TITLE)
    return _Batch(codes, np.arange(start, start + len(codes), dtype=np.int32) + gaps, lengths.tolist())


def _inverted(words: list[str], batches: list[_Batch]) -> tuple[list[str], Numbers, Numbers]:
    """The terms in order, where each one's positions start and end, and all the positions."""
    own = [(w,) if (w.islower() or w.isdigit()) and len(w) <= LONGEST_TERM else terms(w) for w in words]
    ordered, ranks = _ranked(list(chain.from_iterable(own)))  # the terms of each word in turn
    sizes = np.fromiter(map(len, own), np.intp, len(own))
    ends = sizes.cumsum()
    firsts, has_next = ends - sizes, np.ones(len(ranks), bool)
    has_next[ends - 1] = False

    # A key holds a term's rank above a position. Each round takes one more term of the words that have one.
    ranks <<= 32
    keys, filled = np.empty(sum(sizes.take(batch.codes).sum() for batch in batches), np.int64), 0
    for batch in batches:
        indexes, positions = firsts.take(batch.codes), batch.positions
        while len(indexes):
            np.add(ranks.take(indexes), positions, out=keys[filled : filled + len(indexes)])
            filled += len(indexes)
            more = np.flatnonzero(has_next.take(indexes))
            indexes, positions = indexes.take(more) + 1, positions.take(more)
    keys.sort()
    bounds = keys.searchsorted(np.arange(len(ordered) + 1, dtype=np.int64) << 32)
    return ordered, bounds.astype(np.int32), keys.astype(np.int32)


def _ranked(found: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """The different terms in order, and where each of `found` stands among them."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, found), np.intp, len(found))
    different = list(numbers)
    order = sorted(range(len(different)), key=different.__getitem__)
    return [different[number] for number in order], np.argsort(order).take(numbered)


def _write_shards(folder: Path, segment: Segment, ordered: list[str], bounds: Numbers, positions: Numbers) -> Segment:
    """`Shard` tells what they hold."""
    counts, steps = np.diff(bounds), np.diff(positions, prepend=np.int32(0))
    steps[bounds[:-1]] = positions[bounds[:-1]]
    for number, (start, end) in enumerate(_shards(counts)):
        alone, before = end - start == 1, ordered[start - 1] if start else ""
        segment.firsts.append(ordered[start] if alone else _shortest_start(ordered[start], before))
        if alone:
            segment.alone.append(number)
        line = f"{bounds[end] - bounds[start]} {' '.join(ordered[start:end])}\n".encode()
        numbers = np.concatenate((counts[start:end], steps[bounds[start] : bounds[end]]), dtype="<i4")
        small = np.minimum(numbers, LARGE).astype(np.uint8)
        planes = numbers.compress(small == LARGE).view(np.uint8).reshape(-1, 4).T
        data = pack(line + small.tobytes() + planes.tobytes())
        files.write_if_changed(folder / f"{segment.name}/{number}.js", data)
    return segment


def _shards(counts: Numbers) -> Iterator[tuple[int, int]]:
    """Ranges of terms. A frequent term gets a shard of its own, so that a rare one never loads it."""
    before, start = np.cumsum(np.insert(counts + _TERM_WORTH, 0, 0)), 0
    while start < len(counts):
        end = max(int(before.searchsorted(before[start] + _SHARD, "right")) - 1, start + 1)
        yield start, end
        start = end


def _shortest_start(term: str, after: str) -> str:
    return next(term[:length] for length in count(1) if term[:length] > after)
