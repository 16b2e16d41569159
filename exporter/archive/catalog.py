"""Every conversation and memory in the Markdown, kept in the cache by the files' sizes and times."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive import choices
from exporter.archive.cache import read_cache, write_cache
from exporter.archive.costs import counted_once
from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.archive.folder import ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.archive.location import markdown_files
from exporter.archive.names import grouped
from exporter.archive.notes import note_paths, notes_hash
from exporter.errors import ConvexportError, unknown
from exporter.model import Conversation, Memory
from exporter.settings import Settings


class Damage(Struct, tag=True):
    """A file of ours that does not read back. Its conversation is left alone until it is mended."""

    path: str
    cause: str
    id: str | None
    """None where nothing of the conversation is left, so that a build may write it anew."""
    paths: list[str]
    assets: list[str]
    native_id: str

    def __str__(self) -> str:
        return f"{self.path} is left out: {self.cause}"


class _Record(Struct, array_like=True, gc=False):
    stamp: list[int]
    entry: Entry | None = None
    damage: Damage | None = None


class Catalog:
    def __init__(self, archive: ArchiveFolder, jobs: int = 1, trust_cache: bool = True) -> None:
        self.archive = archive
        self._file = archive.cache / "catalog"
        self._jobs, self._accounting = jobs, _accounting(archive.settings)
        self._scan(read_cache(self._file, dict[str, _Record]) if trust_cache else {})

    def refresh(self) -> None:
        """Look at the files again, after changes that `put` was not told of."""
        self._scan(self._records, self._unsaved)

    def _scan(self, cached: dict[str, _Record], unsaved: bool = False) -> None:
        archive, jobs = self.archive, self._jobs
        self._records: dict[str, _Record] = {}
        stale = []
        for paths, stamp in _documents(archive.root):
            stamp.append(self._accounting)
            record = cached.get(paths[0]) or cached.get(_nameless(paths[0]))
            if record and record.stamp == stamp:
                self._records[paths[0]] = record
            else:
                stale.append((paths, stamp))
        for (paths, _), record in zip(stale, parallel.run(_read, archive, stale, jobs), strict=True):
            self._records[paths[0]] = record
        self._unsaved = unsaved or bool(stale) or len(cached) != len(self._records)
        self.by_id: dict[str, Entry] = {}
        self.duplicates: list[Entry] = []
        """Further files with an id that `by_id` has: two machines wrote it to different paths."""
        for record in map(self._records.__getitem__, sorted(self._records)):
            if record.entry and self.by_id.setdefault(record.entry.id, record.entry) is not record.entry:
                self.duplicates.append(record.entry)
        self.save()

    @property
    def entries(self) -> list[Entry]:
        """Conversations and memories, newest first."""
        entries = sorted(self.by_id.values(), key=lambda entry: (entry.time, entry.id), reverse=True)
        noted = note_paths(self.archive.root)
        return [self._with_notes(e, noted[e.id]) if e.id in noted else e for e in counted_once(entries)]

    def _with_notes(self, entry: Entry, paths: list[str]) -> Entry:
        """Its hash covers them, so that its page and its place in the index follow them."""
        return replace(entry, notes=paths, content_hash=entry.content_hash + notes_hash(self.archive.root, paths))

    @property
    def damaged(self) -> list[Damage]:
        return sorted((record.damage for record in self._records.values() if record.damage), key=lambda d: d.path)

    def find(self, name: str) -> Entry:
        """By id or native id, which may be shortened while it is unique."""
        if name in self.by_id:
            return self.by_id[name]
        entries = list(self.by_id.values()) if name else []
        matches = (
            [entry for entry in entries if entry.native_id == name]
            or [entry for entry in entries if entry.id.startswith(name)]
            or [entry for entry in entries if entry.kind == "conversation" and entry.native_id.startswith(name)]
        )
        if not matches:
            raise ConvexportError(unknown("id", name, self.by_id) + ". `convexport list` shows them all.")
        if len(matches) > 1:
            ids = ", ".join(sorted(entry.id for entry in matches)[:5]) + (", …" if len(matches) > 5 else "")
            raise ConvexportError(f"{name!r} fits {len(matches)} ids ({ids}). Give more of it.")
        return matches[0]

    def load(self, entry: Entry) -> Conversation | Memory:
        """With its notes, also for an entry that `find` gave."""
        return self.archive.load(replace(entry, notes=note_paths(self.archive.root).get(entry.id, [])))

    def select(self, filters: Filters) -> list[Entry]:
        """Those of `entries` that the filters keep."""
        source, project = filters.source, filters.project and self.project_named(filters.project)
        if source:
            choices.check_source(source, (entry.source for entry in self.by_id.values()))
        days = filters.days(self.archive.settings.timezone)
        return [
            entry
            for entry in self.entries
            if (not source or entry.source == source)
            and (not project or entry.project == project)
            and days.reached_by(entry.first_day, entry.last_day)
            and (not filters.on_facts or filters.keeps_facts(entry.item()))
        ]

    def project_named(self, name: str) -> str:
        return choices.project_named(name, {entry.project for entry in self.by_id.values()})

    def with_sub_agents(self, ids: set[str]) -> set[str]:
        found = set(ids)
        while more := {entry.id for entry in self.by_id.values() if entry.parent in found} - found:
            found |= more
        return found

    def put(self, entry: Entry) -> None:
        """Note files that have just been written."""
        self._unsaved = True
        if earlier := self.by_id.get(entry.id):
            self._records.pop(earlier.paths[0], None)
        found = (os.stat(self.archive.root / path) for path in entry.paths)
        stamp = [number for status in found for number in (status.st_size, status.st_mtime_ns)]
        self._records[entry.paths[0]] = _Record([*stamp, self._accounting], entry)
        self.by_id[entry.id] = entry

    def save(self) -> None:
        if self._unsaved:
            kept = {path if r.entry or r.damage else _nameless(path): r for path, r in self._records.items()}
            write_cache(self._file, dict[str, _Record], kept)
            self._unsaved = False


def _nameless(path: str) -> str:
    """The key of a file that is no conversation, such as an index page. Its record may outlive a hidden name."""
    return short_hash(os.fsencode(path))


def _documents(root: Path) -> Iterator[tuple[list[str], list[int]]]:
    """The paths of each document's files in order, with their stamps."""
    for folder, found in markdown_files(root):
        stamps = {f"{folder}/{name}": (size, time) for name, size, time in found}
        for paths in grouped(stamps).values():
            yield paths, [number for path in paths for number in stamps[path]]


def _read(archive: ArchiveFolder, task: tuple[list[str], list[int]]) -> _Record:
    from exporter.archive.assets import ASSET
    from exporter.archive.stored import DamagedFileError, is_wreck, load

    paths, stamp = task
    try:
        return _Record(stamp, load(archive.root, paths).entry(archive.settings))
    except DamagedFileError as error:
        data = b""
        with suppress(OSError):
            data = b"".join((archive.root / path).read_bytes() for path in paths)
        text = data.replace(b"\0", b"").decode(errors="replace")  # so that the id is found in UTF-16 too
        found = re.search(r"^id: ['\"]?([0-9a-f]{16})", text, re.MULTILINE)
        if not (found or "<!-- cx:" in text or re.search(r"-[0-9a-f]{8,16}(\.part-\d+)?\.md$", paths[0])):
            return _Record(stamp)  # the user's own notes
        id = found[1] if found and not is_wreck(data) else None
        native = re.search(r"^native_id: ['\"]?([^'\"\s]+)", text, re.MULTILINE)
        damage = Damage(error.path, error.cause, id, paths, ASSET.findall(text), native[1] if native else "")
        return _Record(stamp, damage=damage)


def _accounting(settings: Settings) -> int:
    """Changes with all that days and cost depend on besides the Markdown. The price table is not imported for it."""
    table = find_spec("genai_prices")
    installed = os.stat(table.origin).st_mtime_ns if table and table.origin else None
    return zlib.crc32(repr((settings.timezone, settings.prices, installed)).encode())
