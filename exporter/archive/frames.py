"""The bytes of a raw copy: a zstd frame for each piece, so that the copy of a file that grew can reuse the old frames.

Two notes follow, in frames that zstd passes over: a table of the frames if there are several, and the original path.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard

_LEVEL = 3
_SKIPPABLE = 0x184D2A50
_ROW = struct.Struct("<32sIII")
"""A piece's `digest` and size, and its frame's size and CRC-32."""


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
        rows.append(_ROW.pack(piece.digest, len(piece.data), len(frame), zlib.crc32(frame)))
        yield frame
    if len(rows) > 1:
        yield _note(b"".join(rows))
    yield _note(origin.encode(errors="replace"))


def origin(file: IO[bytes]) -> str:
    """Raises ValueError or OSError if the file does not end as it should."""
    file.seek(0, os.SEEK_END)
    return _note_before(file).decode()


class Reader(io.RawIOBase):
    """The original bytes. Seeking passes over whole frames without unpacking them."""

    def __init__(self, path: Path) -> None:
        self._file, self._position = path.open("rb"), 0
        self._stream = self._unpacking()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._position += size
        return size

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            raise io.UnsupportedOperation("the end of a raw copy is not known")
        wanted = offset + (self._position if whence == os.SEEK_CUR else 0)
        if wanted != self._position:
            passed = start = 0
            for _, size, frame_size, _ in _table(self._file):
                if passed + size > wanted:
                    break
                passed, start = passed + size, start + frame_size
            self._file.seek(start)
            self._stream = self._unpacking()
            self._position = passed + self._stream.seek(wanted - passed)
        return self._position

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()

    def _unpacking(self) -> zstandard.ZstdDecompressionReader:
        return zstandard.ZstdDecompressor().stream_reader(self._file, read_across_frames=True, closefd=False)


def _table(file: IO[bytes]) -> list[tuple[bytes, int, int, int]]:
    """Empty for a copy of one frame."""
    try:
        origin(file)
        return list(_ROW.iter_unpack(_note_before(file)))
    except (OSError, ValueError, struct.error):
        return []


def _intact_frames(path: Path) -> Iterator[Piece]:
    with suppress(OSError), path.open("rb") as file:
        table = _table(file)
        file.seek(0)
        for digest, _, size, checksum in table:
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
