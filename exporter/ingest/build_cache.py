"""What the last build knew of each item, so that an unchanged one is never opened."""

import os
from collections.abc import Iterable

from msgspec import Struct, json
from msgspec.structs import replace

from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.archive.manifest import manifest_path
from exporter.archive.results import keep, kept
from exporter.ingest.discovery import Remembered
from exporter.ingest.policy import Policy
from exporter.sources.common.base import Item
from exporter.sources.common.notes import Problem


class KnownItem(Struct, array_like=True):
    fingerprint: str
    reading: str
    """The parser's version, and the settings that decide what it gives."""
    documents: dict[str, str | None]
    """The content hash of each one's Markdown; None if it has none."""
    left_out: dict[str, str]
    """Why, for each id that is excluded or forgotten."""
    raw_files: list[str]
    stamps: list[int]
    """Of the raw files, and then of the manifest and the documents' assets."""
    problems: list[Problem]
    unknown_kinds: dict[str, int]

    @property
    def held(self) -> set[str]:
        """The raw files that were there."""
        return {name for name, stamp in zip(self.raw_files, self.stamps, strict=False) if stamp}


class BuildCache(Struct, frozen=True):
    items: dict[str, KnownItem] = {}
    remembered: Remembered = {}
    redaction: str = ""
    clean: dict[str, str] = {}
    """The content hash that each document had when the rules of `redaction` last went over it."""
    cleaning: str = ""
    """The `Policy.cleaning` that manifests and assets were last brought in line with."""

    @classmethod
    def read(cls, archive: ArchiveFolder) -> "BuildCache":
        return kept(archive.root, "items", cls)

    def write(self, archive: ArchiveFolder) -> None:
        keep(archive.root, "items", BuildCache, self)

    def valid_under(self, policy: Policy) -> "BuildCache":
        """Without what other rules judged, or what may hold a text that today's rules keep out."""
        if self.redaction != policy.redact.fingerprint:
            return BuildCache({name: i for name, i in self.items.items() if not (i.problems or i.unknown_kinds)})
        return self if self.cleaning == policy.cleaning else replace(self, remembered={})


def fingerprint(item: Item | None) -> str:
    if item is None:
        return ""
    found = [(file.path, file.size, file.mtime_ns) for file in item.files]
    return short_hash(ascii((found, item.revision)).encode() + json.encode(item.facts, order="sorted"))


def stamps(catalog: Catalog, name: str, known: KnownItem) -> list[int]:
    """How the item's files in the archive stand now; 0 for one that is not there."""
    archive, entries = catalog.archive, filter(None, map(catalog.by_id.get, known.documents))
    others = [manifest_path(name), *(path for entry in entries for path in entry.assets)]
    found = []
    for folder, paths in ((archive.raw, known.raw_files), (archive.root, others)):
        for path in paths:
            try:
                status = os.stat(f"{folder}/{path}")
                found.append(status.st_mtime_ns + status.st_size)
            except OSError:
                found.append(0)
    return found


def content_hashes(catalog: Catalog, ids: Iterable[str]) -> dict[str, str | None]:
    return {id: catalog.by_id[id].content_hash if id in catalog.by_id else None for id in ids}
