"""Keeps the vectors of each document's talk in the cache, in a file named by the document's id and content hash."""

import hashlib
import io
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exporter import files, parallel
from exporter.release import code_number
from exporter.search.embedding import Model
from exporter.search.folders import VECTORS, vector_files
from exporter.search.passages import ASSISTANT, MEMORY, NOTE, PLAN, TALK, TITLE, Passage
from exporter.search.reader import IndexReader
from exporter.search.segment import GAP
from exporter.search.words import words

Rows = NDArray[Any]
"""One for each piece of text: a `key` made from the text and the model, its `chunk`, `field`, `offset` and `vector`."""

_PIECE, _MOST_PIECES = 600, 8  # characters; and pieces of a plan or a memory
_SHORTEST, _SHORTEST_ASIDE = 20, 200  # bytes


class _Piece(NamedTuple):
    chunk: str
    field: int
    offset: int
    text: str


def current_vectors(
    index: IndexReader, model: Model, progress: parallel.Progress, room: float = math.inf
) -> dict[str, Rows]:
    """By document. Only text that has no vector yet goes through the model.

    Documents that lack theirs get them, newest first, as far as their talk fits in `room` bytes.
    """
    folder, lookup = index.root / VECTORS, index.lookup
    made_by = _hash(f"{code_number()} {model.identity}").hex()
    paths = [folder / f"{id}-{hash}-{made_by}.npy" for id, hash in zip(lookup.ids, lookup.hashes, strict=True)]
    earlier = {path.name.partition("-")[0]: path for path in vector_files(index.root)}
    found = {number: rows for number, path in enumerate(paths) if (rows := _read(path)) is not None}
    missing, waiting = [], set()
    for number in (number for number in range(len(paths)) if number not in found):
        size = _PIECE + sum(lookup.lengths[number][field] for field in TALK)
        if size <= room:
            room -= size
            missing.append(number)
        else:
            waiting.add(earlier.get(lookup.ids[number]))  # most of its rows will serve again
    chunks = _talk_chunks(index) if missing else {}
    for done, number in enumerate(missing, 1):
        id = lookup.ids[number]
        passages = [(chunk, passage) for chunk in chunks.get(id, []) for passage in index.passages(id, chunk)]
        pieces = [_Piece("", TITLE, 0, lookup.titles[number]), *_pieces(passages)]
        found[number] = _embedded(pieces, model, _read(earlier[id]) if id in earlier else None)
        np.save(data := io.BytesIO(), found[number])
        with suppress(OSError):  # an archive on a read-only disk is still searched
            files.write(paths[number], data.getvalue())
        progress("Embedding", done, len(missing))
    with suppress(OSError):
        for path in set(vector_files(index.root)).difference(paths, waiting):
            path.unlink()
    return {lookup.ids[number]: found[number] for number in sorted(found)}


def _talk_chunks(index: IndexReader) -> dict[str, list[str]]:
    numbered: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for segment in index.segments:
        if segment.talk:
            for span in map(segment.spans.at, range(len(segment.spans.ends))):
                numbered[span.document][span.number] = span.chunk
    return {id: [chunks[number] for number in sorted(chunks)] for id, chunks in numbered.items()}


def _pieces(passages: list[tuple[str, Passage]]) -> Iterator[_Piece]:
    """A message tells its subject at its start. "Yes" tells none, nor does the "Now the tests" between two calls."""
    offsets: defaultdict[tuple[str, int], int] = defaultdict(int)
    for number, (chunk, (field, _, _, text, *_)) in enumerate(passages):
        is_aside = field == ASSISTANT and number + 1 < len(passages) and passages[number + 1][1].field == ASSISTANT
        room = _PIECE * _MOST_PIECES if field in (PLAN, MEMORY, NOTE) else _PIECE
        for start in range(0, min(len(text), room), _PIECE):
            piece = text[start : start + _PIECE]
            if len(piece.encode()) >= (_SHORTEST_ASIDE if is_aside else _SHORTEST):
                yield _Piece(chunk, field, offsets[chunk, field] + len(words(text[:start])), piece)
        offsets[chunk, field] += len(words(text)) + GAP


def _embedded(pieces: list[_Piece], model: Model, earlier: Rows | None) -> Rows:
    known = {} if earlier is None else {bytes(row["key"]): row["vector"] for row in earlier}
    rows: dict[bytes, tuple[bytes, str, int, int, Any]] = {}
    for chunk, field, offset, text in pieces:
        key = _hash(f"{model.identity} {text}")
        if key not in known:
            known[key] = model.vector(" ".join(text.split()))
        rows.setdefault(_hash(f"{field} {text}"), (key, chunk, field, offset, known[key]))  # a repeat adds nothing
    columns = [("key", "V8"), ("chunk", "S16"), ("field", "u1"), ("offset", "<u4"), ("vector", "<f2", len(known[key]))]
    return np.array(list(rows.values()), columns)


def _read(path: Path) -> Rows | None:
    try:
        rows: Rows = np.load(path)
    except (OSError, ValueError, EOFError):
        return None
    return rows


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:8]
