"""Decides which archived memory a memory that was just found may replace.

A memory is named by its machine and its path in the home. Another home, or an older account export, can hold the same
name with another text. The first becomes a memory of its own, under `<machine>-2`, and the second is passed over.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import count

from msgspec import Struct, json
from msgspec.structs import replace

from exporter import files
from exporter.archive.catalog import Catalog
from exporter.archive.manifest import Copy, item_name, manifest_path, read_manifest
from exporter.archive.raw import RawCopies
from exporter.ingest.discovery import Found
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.home import Home
from exporter.sources.common.notes import SourceError

_FILE = "memories.json"


class _Origins(Struct):
    """Both are by the item's name. They lie in `raw/`, since paths are not redacted."""

    places: dict[str, str] = {}
    """Where the file lies."""
    dates: dict[str, str] = {}
    """How recent the export was."""


class MemoryOrigins:
    def __init__(self, catalog: Catalog, homes: list[Home]) -> None:
        self._catalog, self._archive, self._homes = catalog, catalog.archive, homes
        self._taken: set[str] = set()
        self._known = _Origins()
        with suppress(FileNotFoundError, ValueError):
            self._known = json.decode((self._archive.raw / _FILE).read_bytes(), type=_Origins)

    def settle(self, found: list[Found]) -> list[Found]:
        """The items to archive, each memory with the `twin` that it has in this archive."""
        exported = [each for each in found if each.item.as_of is not None]
        others = [each for each in found if each.item.as_of is None]
        placed = [self._placed(each) if each.item.memory or each.item.own_memory else each for each in others]
        return placed + self._newest(exported)

    def save(self) -> None:
        """Without what is forgotten, or was excluded from the start."""

        def archived(table: dict[str, str]) -> dict[str, str]:
            return {name: value for name, value in table.items() if (archive.root / manifest_path(name)).exists()}

        archive = self._archive
        origins, file = _Origins(archived(self._known.places), archived(self._known.dates)), archive.raw / _FILE
        data = json.encode(origins, order="sorted")
        if (origins != _Origins() or file.exists()) and not files.holds(file, data):
            files.write(file, data, 0o600)

    def _newest(self, exported: Iterable[Found]) -> list[Found]:
        """An export that tells no date counts as the newest."""
        newest = {}
        for each in sorted(exported, key=lambda each: each.item.as_of or "~"):
            first, date = replace(each, twin=0), each.item.as_of
            name = self._name(first)
            if date and date < (self._known.dates.get(name) or self._date_by_conversations(first)):
                continue
            newest[name] = first
            if date:
                self._known.dates[name] = date
        return list(newest.values())

    def _date_by_conversations(self, found: Found) -> str:
        """For a memory that format 2 archived, or whose `raw/` is gone."""
        if not (latest := self._latest_copy(self._name(found))) or _is_same(found, latest):
            return ""
        entries = (e for e in self._catalog.by_id.values() if e.source == found.source and e.kind == "conversation")
        return max((entry.updated or "" for entry in entries), default="")

    def _placed(self, found: Found) -> Found:
        place = found.item.files[0].path if found.item.files else str(self._homes[found.home].path)
        place = os.fsencode(place).decode(errors="backslashreplace")
        for twin in count():
            candidate = replace(found, twin=twin)
            name = self._name(candidate)
            if name not in self._taken and self._may_replace(candidate, name, place):
                break
        self._taken.add(name)
        if not self._is_held_by_another(name, place):
            self._known.places[name] = place
        return candidate

    def _may_replace(self, found: Found, name: str, place: str) -> bool:
        latest, places = self._latest_copy(name), self._known.places
        if latest is None:
            return True
        if places.get(name) == place:  # a copy that is not here was made by another computer with this name
            return RawCopies(self._archive.raw, name).path(latest).exists() or _is_same(found, latest)
        if places.get(self._name(replace(found, twin=found.twin + 1))) == place:
            return False
        if _is_same(found, latest):
            return True
        # The home may have moved. Then the file has changed since it was archived.
        archived = (self._archive.root / manifest_path(name)).stat().st_mtime_ns
        is_later = all(file.mtime_ns >= archived for file in found.item.files)
        return is_later and not self._is_held_by_another(name, place)

    def _is_held_by_another(self, name: str, place: str) -> bool:
        """Whether the memory came from another file, and that is still there."""
        other = self._known.places.get(name, place)
        return os.path.exists(other) and os.path.realpath(place) != os.path.realpath(other)

    def _name(self, found: Found) -> str:
        return item_name(self._archive.settings.machine, found.source, found.key)

    def _latest_copy(self, name: str) -> Copy | None:
        with suppress(OSError, ValueError):
            if (manifest := read_manifest(self._archive.root, name)) and manifest.copies:
                return manifest.copies[-1]
        return None


def _is_same(found: Found, copy: Copy) -> bool:
    with suppress(OSError, SourceError):
        parts = steps.snapshot(registry.all_sources()[found.source], found.item).parts
        return any(hashlib.sha256(part.read()).hexdigest() == copy.sha256 for part in parts)
    return False
