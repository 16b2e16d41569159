"""What the last build knew of each item, so that an unchanged one is never opened."""

import os
from collections.abc import Iterable

from msgspec import Struct, json

from exporter.archive.cache import read_cache, write_cache
from exporter.archive.folder import ArchiveFolder
from exporter.archive.markdown.header import short_hash
from exporter.ingest.discovery import Remembered
from exporter.sources.common.base import Item
from exporter.sources.common.notes import Problem


class ItemState(Struct, array_like=True):
    fingerprint: str
    reading: str
    """The parser's version, and the settings that decide what it gives."""
    documents: dict[str, str | None]
    """The digest of each one's Markdown; None if it has none."""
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


class State(Struct):
    items: dict[str, ItemState] = {}
    remembered: Remembered = {}
    redaction: str = ""
    clean: dict[str, str] = {}
    """The digest that each document had when the rules of `redaction` last went over it."""
    cleaning: str = ""
    """The `Policy.cleaning` that manifests and assets were last brought in line with."""

    @classmethod
    def read(cls, archive: ArchiveFolder) -> "State":
        return read_cache(archive.cache / "items", cls)

    def write(self, archive: ArchiveFolder) -> None:
        write_cache(archive.cache / "items", self)


def fingerprint(item: Item | None) -> str:
    if item is None:
        return ""
    found = [(file.path, file.size, file.mtime_ns) for file in item.files]
    return short_hash(ascii((found, item.revision)).encode() + json.encode(item.facts, order="sorted"))


def stamps(archive: ArchiveFolder, raw_files: Iterable[str], others: Iterable[str]) -> list[int]:
    """0 for a file that is not there."""
    found = []
    for folder, paths in ((archive.raw, raw_files), (archive.root, others)):
        for path in paths:
            try:
                status = os.stat(f"{folder}/{path}")
                found.append(status.st_mtime_ns + status.st_size)
            except OSError:
                found.append(0)
    return found
