"""Index files are scripts, because a page on file:// can load nothing else. `static/search-packing.js` reads them.

Each holds one string of Zstandard data. The script is in UTF-16, so that a character carries two bytes: that adds 4%
where Base64 would add 33%. A browser heeds its byte order mark, whatever the page or the server says.
"""

import sys
from array import array
from pathlib import Path

import zstandard

from exporter.errors import ConvexportError

_OPEN, _CLOSE = '\ufeffconvexportData("'.encode("utf-16-le"), '")\n'.encode("utf-16-le")
_BARRED = b"%\x00\xd8\xd9\xda\xdb\xdc\xdd\xde\xdf"
"""With no 0 among the bytes, no character is a quote, a backslash or a line end. The last eight would make surrogates.

A % takes the place of each. Before a full stop at the start stand digits that tell in turn which byte was meant.
"""
_ALLOWED = bytes(range(256)).translate(None, _BARRED)
_TO_MARK = bytes.maketrans(_BARRED, b"%" * len(_BARRED))
_TO_DIGIT, _FROM_DIGIT = bytes.maketrans(_BARRED, b"0123456789"), bytes.maketrans(b"0123456789", _BARRED)
_HOW = zstandard.ZstdCompressionParameters.from_level(3, hash_log=15, chain_log=14, write_checksum=True)
"""With tables that fit the processor's cache, level 3 is a third faster and next to no larger."""


class DamagedIndexError(ConvexportError):
    """A file of the index is missing or does not unpack. Its argument is the file's path."""

    def __str__(self) -> str:
        return f"{self.args[0]} of the search index was damaged. Run the command again to mend it."


def pack(*pieces: bytes) -> bytes:
    """They unpack as one. Each gets codes of its own, which pays where they differ in kind."""
    stream = zstandard.ZstdCompressor(compression_params=_HOW).compressobj(sum(map(len, pieces)))
    blocks = [stream.compress(piece) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for piece in pieces]
    data = b"".join([*blocks, stream.flush()])
    meant = data.translate(_TO_DIGIT, _ALLOWED)
    padding = b"" if (len(meant) + len(data)) % 2 else b" "
    return b"".join([_OPEN, meant, padding, b".", data.translate(_TO_MARK), _CLOSE])


def unpack(path: Path) -> bytes:
    try:
        meant, _, marked = path.read_bytes()[len(_OPEN) : -len(_CLOSE)].partition(b".")
        return zstandard.decompress(marked.replace(b"%", b"%c") % tuple(meant.translate(_FROM_DIGIT, b" ")))
    except (OSError, TypeError, zstandard.ZstdError) as error:
        raise DamagedIndexError(path) from error


def from_planes(planes: bytes) -> "array[int]":
    """All lowest bytes come first, then all second bytes, and so on: so they compress well."""
    data, count = bytearray(len(planes)), len(planes) // 4
    for plane, offset in enumerate(range(4) if sys.byteorder == "little" else range(3, -1, -1)):
        data[offset::4] = planes[plane * count : (plane + 1) * count]
    return array("i", data)
