"""Index files are scripts that hold deflated bytes, because a page on file:// can load nothing else."""

import binascii
import sys
import zlib
from array import array
from pathlib import Path

import deflate

from exporter.errors import ConvexportError

_OPEN, _CLOSE = b'convexportData("', b'")\n'
_LEVEL = 2


class DamagedIndexError(ConvexportError):
    """A file of the index is missing or does not unpack. Its argument is the file's path."""

    def __str__(self) -> str:
        return f"{self.args[0]} of the search index was damaged. Run the command again to mend it."


def pack(data: bytes) -> bytes:
    """With libdeflate. ISA-L is faster, but its bytes differ in about one process of a hundred."""
    return _OPEN + binascii.b2a_base64(deflate.zlib_compress(data, _LEVEL), newline=False) + _CLOSE


def unpack(path: Path) -> bytes:
    try:
        return zlib.decompress(binascii.a2b_base64(path.read_bytes()[len(_OPEN) : -len(_CLOSE)]))
    except (OSError, ValueError, zlib.error) as error:
        raise DamagedIndexError(path) from error


def from_planes(planes: bytes) -> "array[int]":
    """All lowest bytes come first, then all second bytes, and so on: so small numbers deflate as well as varints."""
    data, count = bytearray(len(planes)), len(planes) // 4
    for plane, offset in enumerate(range(4) if sys.byteorder == "little" else range(3, -1, -1)):
        data[offset::4] = planes[plane * count : (plane + 1) * count]
    return array("i", data)
