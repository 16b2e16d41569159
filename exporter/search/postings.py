"""Turns chunks into the files of a segment. It is the hottest loop of a build, so numpy does what it can."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from exporter import files
from exporter.search.chunks import Chunk, passages_of
from exporter.search.packing import TIGHTLY, pack
from exporter.search.passages import TITLE
from exporter.search.segment import GAP
from exporter.search.state import Segment
from exporter.search.words import LONGEST_TERM, spaced, terms

Numbers = NDArray[np.int32]

_SHARD = 6000  # positions, or their worth in terms: about 10 kB on disk
_TERM_WORTH = 7
_BETWEEN_PASSAGES = np.zeros(GAP, np.int32)


def write_segment(folder: Path, chunks: list[Chunk]) -> Segment:
    name = hashlib.sha256(" ".join(chunk.name for chunk in chunks).encode()).hexdigest()[:12]
    codes: defaultdict[bytes, int] = defaultdict(count(1).__next__)
    rows, table = [_BETWEEN_PASSAGES[:0]], []  # the code of the word at each position; 0 where there is none
    for chunk in chunks:
        lengths = [0] * TITLE
        for passage in sorted(passages_of(folder, chunk), key=lambda passage: passage.field):
            found = spaced(passage.text).split()
            rows += np.fromiter(map(codes.__getitem__, found), np.int32, len(found)), _BETWEEN_PASSAGES
            lengths[passage.field] += len(found) + GAP
        table.append((chunk.name, chunk.document, chunk.number, lengths))
    files.write_if_changed(folder / name / "spans.js", pack(msgspec.json.encode(table), TIGHTLY))
    words = b" ".join(codes).decode().split()
    return _write_shards(folder, Segment(name, chunks, [], []), *_inverted(words, np.concatenate(rows)))


def _inverted(words: list[str], row: Numbers) -> tuple[list[str], Numbers, Numbers]:
    """The terms in order, where each one's positions start and end, and all the positions."""
    found: list[str] = []  # the terms of each word in turn
    ends = [0, 0]
    for word in words:
        if (word.islower() or word.isdigit()) and len(word) <= LONGEST_TERM:
            found.append(word)
        else:
            found += terms(word)
        ends.append(len(found))
    ordered = sorted(dict.fromkeys(found))
    ranks = np.fromiter(map(dict(zip(ordered, count())).__getitem__, found), np.int64, len(found)) << 32
    firsts = np.array(ends, np.int32)
    sizes = np.diff(firsts)

    # A key holds a term's rank above a position. Each round takes one more term of the words that have one.
    keys, filled = np.empty(sizes[row].sum(), np.int64), 0
    positions = np.arange(len(row), dtype=np.int32)
    for number in range(sizes.max()):
        has_more = (sizes > number)[row]
        row, positions = row[has_more], positions[has_more]
        np.add(ranks[firsts[row] + number], positions, keys[filled : filled + len(row)])
        filled += len(row)
    keys.sort()
    bounds = keys.searchsorted(np.arange(len(ordered) + 1, dtype=np.int64) << 32)
    return ordered, bounds.astype(np.int32), keys.astype(np.int32)


def _write_shards(folder: Path, segment: Segment, ordered: list[str], bounds: Numbers, positions: Numbers) -> Segment:
    """A shard is a line of terms, then how many positions each has, then the steps from each position to the next."""
    counts, steps = np.diff(bounds), np.diff(positions, prepend=np.int32(0))
    steps[bounds[:-1]] = positions[bounds[:-1]]
    for number, (start, end) in enumerate(_shards(counts)):
        alone, before = end - start == 1, ordered[start - 1] if start else ""
        segment.firsts.append(ordered[start] if alone else _shortest_start(ordered[start], before))
        segment.alone += [number] * alone
        numbers = np.concatenate((counts[start:end], steps[bounds[start] : bounds[end]]), dtype="<i4")
        planes = numbers.view(np.uint8).reshape(-1, 4).T.tobytes()
        data = " ".join(ordered[start:end]).encode() + b"\n" + planes
        files.write_if_changed(folder / segment.name / f"{number}.js", pack(data))
    return segment


def _shards(counts: Numbers) -> Iterator[tuple[int, int]]:
    """Ranges of terms. A frequent term gets a shard of its own, so that a rare one never loads it."""
    before, start = [0, *np.cumsum(counts + _TERM_WORTH).tolist()], 0
    while start < len(counts):
        end = max(bisect_right(before, before[start] + _SHARD) - 1, start + 1)
        yield start, end
        start = end


def _shortest_start(term: str, after: str) -> str:
    return next(term[:length] for length in count(1) if term[:length] > after)
