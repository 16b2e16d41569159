"""Makes the lookup: works out what the site's index covers, and indexes the rest in the cache."""

from collections.abc import Iterable
from typing import Any

import msgspec

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.joins import former_names
from exporter.release import code_number
from exporter.search import index
from exporter.search.contents import Contents, read_contents
from exporter.search.folders import CACHE_INDEX, SITE_INDEX
from exporter.search.lookup import Lookup, archive_key, keep_lookup, kept_lookup, lookup_key


def prepare(catalog: Catalog) -> None:
    """For a build, once the site is written: makes the lookup, so that the next search need not."""
    root = catalog.archive.root
    key = archive_key(root, trust_site=True)
    if not kept_lookup(root, lookup_key(root, key)) and ArchiveFolder(root).settings == catalog.archive.settings:
        catalog.refresh()
        make_lookup(catalog, key, True, parallel.no_progress)


def make_lookup(catalog: Catalog, key: str, trust_site: bool, progress: parallel.Progress) -> Lookup:
    """Keeps it too. `key` is the `archive_key` from before the catalog was read."""
    archive, root, entries = catalog.archive, catalog.archive.root, catalog.entries
    site = read_contents(root / SITE_INDEX) if trust_site else Contents(code_number())
    rest = _missing(site, entries)
    full_key, cached = lookup_key(root, key), read_contents(root / CACHE_INDEX)
    if _missing(cached, rest) or len(cached.documents) != len(rest):
        full_key, cached = _update_cache(archive, key, rest, progress)
    indexed = site.documents | cached.documents
    lookup = Lookup(
        ids=[entry.id for entry in entries],
        titles=[entry.title for entry in entries],
        sources=[entry.source for entry in entries],
        projects=[entry.project for entry in entries],
        first_days=[entry.first_day for entry in entries],
        last_days=[entry.last_day for entry in entries],
        hashes=[entry.content_hash for entry in entries],
        lengths=[indexed[entry.id].lengths for entry in entries],
        sub_agents=[entry.id for entry in entries if entry.parent],
        cached=list(cached.documents),
        segments=_segments(SITE_INDEX, site, catalog.by_id.keys() - cached.documents.keys())
        + _segments(CACHE_INDEX, cached, cached.documents),
        former_projects=former_names(entries),
        warnings=list(map(str, catalog.damaged)),
        timezone=archive.settings.timezone,
        items=[msgspec.json.encode(entry.item()) for entry in entries],
    )
    keep_lookup(root, full_key, lookup)
    return lookup


def _missing(contents: Contents, entries: list[Entry]) -> list[Entry]:
    return [
        e for e in entries if e.id not in contents.documents or contents.documents[e.id].content_hash != e.content_hash
    ]


def _segments(folder: str, contents: Contents, ids: Iterable[str]) -> list[Any]:
    live = {chunk.name for id in ids for chunk in contents.documents[id].chunks}
    return [(f"{folder}/{s.name}", s.talk, s.firsts, s.alone, s.dead(live)) for s in contents.segments] if live else []


def _update_cache(
    archive: ArchiveFolder, key: str, entries: list[Entry], progress: parallel.Progress
) -> tuple[str, Contents]:
    from filelock import FileLock

    archive.cache.mkdir(mode=0o700, exist_ok=True)
    with FileLock(archive.cache / "search.lock"):
        contents = index.update(archive.root / CACHE_INDEX, archive, entries, parallel.cores(), progress)
        index.sweep(archive.root / CACHE_INDEX, contents)
        return lookup_key(archive.root, key), contents
