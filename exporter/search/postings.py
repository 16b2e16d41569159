"""Turns chunks into the files of a segment. It is the hottest loop of a build, so numpy does what it can."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from exporter import files
from exporter.search.chunks import Chunk, passages_of
from exporter.search.contents import Segment
from exporter.search.packing import TIGHTLY, pack
from exporter.search.passages import SCHEMA, TITLE
from exporter.search.segment import GAP
from exporter.search.words import LONGEST_TERM, spaced, terms

Numbers = NDArray[np.int32]

_SHARD = 6000  # positions, or their worth in terms: about 10 kB on disk
_TERM_WORTH = 7
_BLOCK = 30_000  # positions that fit the processor's cache
_NO_WORD = b"."
"""It fills the gap after a passage, gets the code 0, and has no term."""
_GAP = b" %b " % _NO_WORD * GAP


def write_segment(folder: Path, chunks: list[Chunk]) -> Segment:
    name = hashlib.sha256(f"{SCHEMA} {' '.join(chunk.name for chunk in chunks)}".encode()).hexdigest()[:12]
    codes: defaultdict[bytes, int] = defaultdict(count(1).__next__, {_NO_WORD: 0})
    rows, table = [], []
    for chunk in chunks:
        passages = passages_of(folder, chunk)
        fields = [b"".join([spaced(p.text) + _GAP for p in passages if p.field == f]).split() for f in range(TITLE)]
        rows.append(np.fromiter(map(codes.__getitem__, chain(*fields)), np.int32))
        table.append((chunk.name, chunk.document, chunk.number, list(map(len, fields))))
    files.write_if_changed(folder / name / "spans.js", pack(msgspec.json.encode(table), TIGHTLY))
    words, row = [word.decode() for word in codes], np.concatenate(rows)  # the code of the word at each position
    del codes, rows
    ordered, bounds, positions = _inverted(words, row)
    if chunks[0].talk:
        spelt = "".join(f" {term}" for term in ordered if term.isalpha() and len(term) > 3)
        files.write_if_changed(folder / name / "words.js", pack(spelt.encode(), TIGHTLY))
    return _write_shards(folder, Segment(name, chunks[0].talk, chunks, [], []), ordered, bounds, positions)


def _inverted(words: list[str], row: Numbers) -> tuple[list[str], Numbers, Numbers]:
    """The terms in order, where each one's positions start and end, and all the positions."""
    own = [(), *((w,) if (w.islower() or w.isdigit()) and len(w) <= LONGEST_TERM else terms(w) for w in words[1:])]
    found = list(chain.from_iterable(own))  # the terms of each word in turn
    ordered = sorted(dict.fromkeys(found))
    ranks = np.fromiter(map(dict(zip(ordered, count())).__getitem__, found), np.int64, len(found)) << 32
    sizes = np.fromiter(map(len, own), np.int32, len(own))
    firsts = sizes.cumsum() - sizes

    # A key holds a term's rank above a position. Each round takes one more term of the words that have one.
    keys, filled = np.empty(sizes[row].sum(), np.int64), 0
    for start in range(0, len(row), _BLOCK):
        codes = row[start : start + _BLOCK].astype(np.intp)
        positions, number = np.arange(start, start + len(codes)), 0
        while (more := np.flatnonzero(sizes[codes] > number)).size:
            codes, positions = codes[more], positions[more]
            keys[filled : filled + len(codes)] = ranks[firsts[codes] + number] + positions
            filled, number = filled + len(codes), number + 1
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
        if alone:
            segment.alone.append(number)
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
