"""The bytes of a raw copy: a zstd frame for each piece, so that the copy of a file that grew can reuse the old frames.

Two notes follow, in frames that zstd passes over: a table of the frames if there are several, and the original path.
"""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import IO, NamedTuple

import zstandard

_LEVEL = 3
_SKIPPABLE = 0x184D2A50
_ROW = struct.Struct("<32sII")
"""A piece's `digest`, and its frame's size and CRC-32."""


class Piece(NamedTuple):
    data: bytes
    digest: bytes
    """The SHA-256 of the file up to the end of this piece."""


def packed(pieces: Iterable[Piece], origin: str, earlier: Path | None) -> Iterator[bytes]:
    """The same bytes with or without an `earlier` copy."""
    compressor, rows = zstandard.ZstdCompressor(_LEVEL, write_checksum=True), []
    old = chain(_intact_frames(earlier) if earlier else (), repeat(None))
    for piece, known in zip(pieces, old, strict=False):
        frame = known.data if known and known.digest == piece.digest else compressor.compress(piece.data)
        rows.append(_ROW.pack(piece.digest, len(frame), zlib.crc32(frame)))
        yield frame
    if len(rows) > 1:
        yield _note(b"".join(rows))
    yield _note(origin.encode(errors="replace"))


def origin(file: IO[bytes]) -> str:
    """Raises ValueError or OSError if the file does not end as it should."""
    file.seek(0, os.SEEK_END)
    return _note_before(file).decode()


def _intact_frames(path: Path) -> Iterator[Piece]:
    with suppress(OSError, ValueError, struct.error), path.open("rb") as file:
        origin(file)
        table = _note_before(file)
        file.seek(0)
        for digest, size, checksum in _ROW.iter_unpack(table):
            frame = file.read(size)
            if zlib.crc32(frame) != checksum:
                return
            yield Piece(frame, digest)


def _note(data: bytes) -> bytes:
    return struct.pack("<II", _SKIPPABLE, len(data) + 4) + data + struct.pack("<I", len(data))


def _note_before(file: IO[bytes]) -> bytes:
    """The note that ends at the file's position, which moves to its start."""
    file.seek(-4, os.SEEK_CUR)
    length = int.from_bytes(file.read(4), "little")
    start = file.seek(-length - 12, os.SEEK_CUR)
    if file.read(8) != struct.pack("<II", _SKIPPABLE, length + 4):
        raise ValueError("no note")
    data = file.read(length)
    file.seek(start)
    return data
