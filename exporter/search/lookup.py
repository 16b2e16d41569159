"""All that a search needs besides the index, as one result in the cache.

While it is current, a search reads neither the catalog, the settings nor an index's table of contents, and imports
none of the libraries for them. That is half of its time.
"""

import hashlib
import json
import marshal
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from exporter.archive import store
from exporter.archive.location import DOCUMENTS, MARK, NOTES, markdown_files
from exporter.search.folders import CACHE_INDEX, SITE_INDEX

_SETTINGS = (MARK, "site.toml", "site.local.toml")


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
    former_projects: dict[str, list[str]]
    warnings: list[str]
    timezone: str
    items: list[bytes]
    """Each item of `list --json`, decoded only for a hit."""


def archive_key(root: Path, trust_site: bool) -> str:
    """Changes with each file that the catalog is made from, and with the site's index. Take it before reading them."""
    stamps: Any = [
        *(_stamp(root / name) for name in _SETTINGS),
        *markdown_files(root, (*DOCUMENTS, NOTES)),
        trust_site and _stamp(root / SITE_INDEX / "state.json"),
    ]
    return hashlib.sha256(marshal.dumps(stamps, 2)).hexdigest()  # in version 2, equal values give equal bytes


def lookup_key(root: Path, archive_key: str) -> str:
    return f"{archive_key} {_stamp(root / CACHE_INDEX / 'state.json')}"


def kept_lookup(root: Path, key: str) -> Lookup | None:
    """One under another key is dropped, since it may hold a title that is gone."""
    kept = store.read(root, "lookup")
    store.write(root, "lookup", "", {}, [other for other in kept if other != key])
    if key not in kept:
        return None
    columns, *items = kept[key].split(b"\n")
    return Lookup._make([*json.loads(columns), items])


def drop_outdated_lookup(root: Path) -> None:
    """For a build without a site."""
    kept_lookup(root, lookup_key(root, archive_key(root, trust_site=True)))


def keep_lookup(root: Path, key: str, lookup: Lookup) -> None:
    store.write(root, "lookup", "", {key: b"\n".join([json.dumps(lookup[:-1]).encode(), *lookup.items])}, [])


def _stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        found = os.stat(path)
        return found.st_size, found.st_mtime_ns, found.st_ino
    return None
