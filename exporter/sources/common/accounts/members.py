"""One file of an export, readable at any offset in any process, whether it lies on disk or in zips.

Conversations are archived in any order, by several workers. `zipfile` would unpack from the start for each of
them, and unpacking to disk would leave gigabytes of unredacted text behind a killed build.
"""

import io
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import IO, Any

from msgspec import Struct

from exporter.sources.common.base import open_regular
from exporter.sources.common.notes import Problem, SourceError

DOWNLOAD_AGAIN = "Download the export again."
_CHUNK = 1 << 20
_PACKED_CHUNK = 1 << 14
_LOCAL_HEADER = struct.Struct("<4s22xHH")

ReadAt = Callable[[int, int], bytes]


class Packing(Struct, frozen=True):
    """Where a member lies in its zip."""

    zip: "Member"
    header: int
    size: int
    deflated: bool
    crc: int
    stride: int
    """The unpacked bytes between two points from which unpacking can go on."""


class Member(Struct, frozen=True):
    path: str
    """As messages name it: the path of a packed member goes on from that of its zip."""
    size: int
    mtime_ns: int
    packing: Packing | None = None

    @property
    def name(self) -> str:
        return self.path.replace("\\", "/").rpartition("/")[2]

    @property
    def file(self) -> "Member":
        """The file on disk that holds it."""
        return self.packing.zip.file if self.packing else self

    def read(self, offset: int, size: int) -> bytes:
        return _reader(self)(offset, max(0, min(size, self.size - offset)))

    def chunks(self) -> Iterator[bytes]:
        """All of it. Raises SourceError, at the latest after the last chunk, if the zip is damaged."""
        crc = 0
        for offset in range(0, self.size, _CHUNK):
            chunk = self.read(offset, _CHUNK)
            crc = zlib.crc32(chunk, crc)
            yield chunk
        if self.packing and crc != self.packing.crc:
            raise _damaged(self, "its checksum is wrong")

    def whole(self) -> bytes:
        return b"".join(self.chunks())

    def open(self) -> IO[bytes]:
        stream: Any = _Stream(self)
        return io.BufferedReader(stream, 1 << 16)


def _damaged(member: Member, cause: str) -> SourceError:
    return SourceError(Problem(member.path, None, f"the zip is damaged ({cause})", DOWNLOAD_AGAIN, "corrupt"))


@lru_cache(maxsize=1024)
def _reader(member: Member) -> ReadAt:
    """It holds no open file, so a forked worker can go on with it."""
    packing = member.packing
    if packing is None:
        return partial(_read_file, member.path)
    head = packing.zip.read(packing.header, _LOCAL_HEADER.size) if packing.header >= 0 else b""
    mark, name, extra = _LOCAL_HEADER.unpack(head.ljust(_LOCAL_HEADER.size))
    if mark != b"PK\x03\x04":
        raise _damaged(member, "a file in it is not where its index says")
    start = packing.header + _LOCAL_HEADER.size + name + extra

    def packed(offset: int, size: int) -> bytes:
        return packing.zip.read(start + offset, min(size, packing.size - offset))

    return _Inflater(member, packed, packing.stride).read if packing.deflated else packed


def _read_file(path: str, offset: int, size: int) -> bytes:
    with open_regular(path) as file:
        file.seek(offset)
        return file.read(size)


class _Point(Struct):
    unpacked: int
    packed: int
    state: "zlib._Decompress"

    def copy(self) -> "_Point":
        return _Point(self.unpacked, self.packed, self.state.copy())


class _Inflater:
    """Keeps a copy of zlib's state every `stride` bytes, and reads on from the nearest one."""

    def __init__(self, member: Member, packed: ReadAt, stride: int) -> None:
        self._member, self._packed, self._stride = member, packed, stride
        self._points: list[_Point] = []
        self._last: _Point | None = None

    def read(self, offset: int, size: int) -> bytes:
        at, pieces, end = self._nearest(offset), [], offset + size
        while at.unpacked < end:
            wanted = at.unpacked >= offset
            data = self._packed(at.packed, _PACKED_CHUNK)
            try:
                piece = at.state.decompress(data, min(_CHUNK, (end if wanted else offset) - at.unpacked))
            except zlib.error as error:
                raise _damaged(self._member, str(error)) from None
            if not piece and (not data or at.state.eof):
                raise _damaged(self._member, "a file in it ends too early")
            at.packed += len(data) - len(at.state.unconsumed_tail)
            at.unpacked += len(piece)
            if wanted:
                pieces.append(piece)
            if at.unpacked >= (self._points[-1].unpacked if self._points else 0) + self._stride:
                self._points.append(at.copy())
        self._last = at if end < self._member.size else None
        return b"".join(pieces)

    def _nearest(self, offset: int) -> _Point:
        index = bisect_right(self._points, offset, key=lambda point: point.unpacked)
        point = self._points[index - 1] if index else _Point(0, 0, zlib.decompressobj(-zlib.MAX_WBITS))
        last, self._last = self._last, None
        return last if last and point.unpacked <= last.unpacked <= offset else point.copy()


class _Stream(io.RawIOBase):
    def __init__(self, member: Member) -> None:
        self._member, self._position = member, 0
        self._crc = self._summed = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._member.size)[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        member = self._member
        data = member.read(self._position, len(buffer))
        if self._summed == self._position:
            self._crc, self._summed = zlib.crc32(data, self._crc), self._summed + len(data)
            if member.packing and self._summed == member.size and self._crc != member.packing.crc:
                raise _damaged(member, "its checksum is wrong")
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
