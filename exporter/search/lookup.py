"""All that a search needs besides the index, in one file of the cache.

While it is current, a search reads neither the catalog, the settings nor an index's table of contents, and imports
none of the libraries for them. That is half of its time.
"""

import json
import marshal
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exporter import __version__, files, parallel
from exporter.archive.location import CACHE, DOCUMENTS, MARK, NOTES, markdown_files
from exporter.search.passages import SCHEMA

if TYPE_CHECKING:
    from exporter.archive.catalog import Catalog

SITE_INDEX, CACHE_INDEX = "site/search", f"{CACHE}/search"
VECTORS = f"{CACHE}/vectors"
_LOOKUP = f"{CACHE}/lookup"
_SETTINGS = (MARK, "site.toml", "site.local.toml")
_SCHEMA = 3
"""Raise it when `Lookup` or an item of `list --json` changes."""


class Lookup(NamedTuple):
    """The first lists have one value for each conversation and memory, newest first."""

    ids: list[str]
    titles: list[str]
    sources: list[str]
    projects: list[str]
    first_days: list[str]
    last_days: list[str]
    hashes: list[str]
    lengths: list[list[int]]
    """The bytes of text in each field."""
    sub_agents: list[str]
    cached: list[str]
    """The ids that the index in the cache answers for."""
    segments: list[Any]
    """The arguments of each `SegmentReader`, with the folder relative to the archive."""
    warnings: list[str]
    timezone: str
    items: list[bytes]
    """Each item of `list --json`, decoded only for a hit."""


def current_lookup(root: Path, trust_site: bool, progress: parallel.Progress) -> Lookup:
    """Each stamp is taken before what it stands for is read, so a change meanwhile shows later."""
    stamps = _stamps(root, trust_site)
    data = _read(root, stamps)
    if data is not None:
        columns, *items = data.split(b"\n")
        return Lookup._make([*json.loads(columns), items])
    from exporter.archive.catalog import Catalog
    from exporter.archive.folder import ArchiveFolder

    return _made(Catalog(ArchiveFolder(root), parallel.cores()), stamps, trust_site, progress)


def prepare(catalog: "Catalog") -> None:
    """For a build, once the site is written: makes the lookup, so that the next search need not."""
    from exporter.archive.folder import ArchiveFolder

    root = catalog.archive.root
    stamps = _stamps(root, trust_site=True)
    if _read(root, stamps) is None and ArchiveFolder(root).settings == catalog.archive.settings:
        catalog.refresh()
        _made(catalog, stamps, True, parallel.no_progress)


def drop_outdated_lookup(root: Path) -> None:
    """For a build without a site. The lookup may hold a title that is gone."""
    if _read(root, _stamps(root, trust_site=True)) is None:
        (root / _LOOKUP).unlink(missing_ok=True)


def drop_outdated(root: Path, hashes: dict[str, str], purged: bool) -> None:
    """For a build, once the Markdown is written. `hashes` has each document's content hash by its id.

    `purged` says that text may have been hidden or removed. Otherwise earlier vectors stay, to be used again.
    """
    for path in vector_files(root):
        id, _, rest = path.name.partition("-")
        if id not in hashes or (purged and not rest.startswith(hashes[id])):
            path.unlink(missing_ok=True)
    if purged:
        drop_cached_index(root)
        (root / _LOOKUP).unlink(missing_ok=True)


def vector_files(root: Path) -> list[Path]:
    if (root / VECTORS).is_symlink():  # they get deleted, and the archive may be a clone of someone else's
        (root / VECTORS).unlink()
    return list((root / VECTORS).glob("*.npy"))


def drop_cached_index(root: Path) -> None:
    import shutil

    shutil.rmtree(root / CACHE_INDEX, ignore_errors=True)


def _stamps(root: Path, trust_site: bool) -> list[object]:
    """Changes with each file that the catalog is made from, and with the site's index."""
    return [
        __version__,
        _SCHEMA,
        SCHEMA,
        *(_stamp(root / name) for name in _SETTINGS),
        *markdown_files(root, (*DOCUMENTS, NOTES)),
        trust_site and index_stamp(root, SITE_INDEX),
    ]


def index_stamp(root: Path, folder: str) -> object:
    return _stamp(root / folder / "state.json")


def _read(root: Path, stamps: object) -> bytes | None:
    """None if it is missing, damaged or out of date."""
    with suppress(OSError, ValueError), open(root / _LOOKUP, "rb") as file:
        made_from = _encoded((stamps, index_stamp(root, CACHE_INDEX)))
        if file.read(len(made_from)) == made_from and int(file.readline()) == zlib.crc32(data := file.read()):
            return data
    return None


def _made(catalog: "Catalog", stamps: object, trust_site: bool, progress: parallel.Progress) -> Lookup:
    from exporter.search.coverage import make_lookup

    root = catalog.archive.root
    lookup, cache_stamp = make_lookup(catalog, trust_site, progress)
    data = b"\n".join([json.dumps(lookup[:-1]).encode(), *lookup.items])
    with suppress(OSError):  # an archive on a read-only disk is still searched
        (root / CACHE).mkdir(mode=0o700, exist_ok=True)
        files.write(root / _LOOKUP, [_encoded((stamps, cache_stamp)), b"%d\n" % zlib.crc32(data), data])
    return lookup


def _encoded(stamps: Any) -> bytes:
    """Only ever compared, never loaded. In version 2, equal values give equal bytes."""
    return marshal.dumps(stamps, 2)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_ino
