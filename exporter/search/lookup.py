"""All that a search needs besides the index, in one file of the cache.

While it is current, a search reads neither the catalog, the settings nor an index's state, and imports none of the
libraries for them. That is half of its time.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from exporter import __version__, files
from exporter.archive.locating import CACHE, LOOKUP, MARK, markdown_files

SITE_INDEX, CACHE_INDEX = "site/search", f"{CACHE}/search"
_SETTINGS = (MARK, "site.toml", "site.local.toml")
_LAYOUT = 1


class Lookup(NamedTuple):
    """The first lists have one value for each conversation and memory, newest first."""

    ids: list[str]
    titles: list[str]
    sources: list[str]
    projects: list[str]
    first_days: list[str]
    last_days: list[str]
    cached: list[str]
    """The ids that the index in the cache answers for."""
    segments: list[Any]
    """The arguments of each `SegmentReader`, with the folder relative to the archive."""
    warnings: list[str]
    items: list[bytes]
    """Each item of `list --json`, decoded only for a hit."""


def archive_stamp(root: Path) -> str:
    """Changes with each file that the catalog is made from."""
    folders = [f"{folder}{found}" for folder, found in markdown_files(root) if found]
    return f"{__version__} {_LAYOUT} {[_stamp(root / name) for name in _SETTINGS]} {''.join(folders)}"


def index_stamp(root: Path, folder: str) -> str:
    return str(_stamp(root / folder / "state.json"))


def read_lookup(root: Path, stamp: str) -> Lookup | None:
    """None if it is missing, damaged or out of date."""
    with suppress(OSError, ValueError, TypeError):
        data = (root / LOOKUP).read_bytes()
        checksum, made_from, columns, *items = data.split(b"\n")
        if made_from == _line(stamp) and int(checksum) == zlib.crc32(memoryview(data)[len(checksum) + 1 :]):
            return Lookup._make([*json.loads(columns), items])
    return None


def write_lookup(root: Path, stamp: str, lookup: Lookup) -> None:
    data = b"\n".join([_line(stamp), json.dumps(lookup[:-1]).encode(), *lookup.items])
    with suppress(OSError):  # an archive on a read-only disk is still searched
        (root / CACHE).mkdir(mode=0o700, exist_ok=True)
        files.write(root / LOOKUP, b"%d\n%b" % (zlib.crc32(data), data))


def _line(stamp: str) -> bytes:
    return stamp.encode(errors="backslashreplace").replace(b"\n", b"\\n")


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_ino
