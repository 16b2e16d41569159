"""Every conversation and memory in the Markdown, kept in the cache by the files' sizes and times."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive import choices
from exporter.archive.costs import counted_once
from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.archive.folder import ArchiveFolder
from exporter.archive.joins import former_names
from exporter.archive.location import markdown_files
from exporter.archive.names import grouped
from exporter.archive.notes import note_paths, notes_hash
from exporter.archive.results import Results, key_of
from exporter.errors import ConvexportError, unknown
from exporter.model import Conversation, Memory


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
    """What some files are. With neither field, they are the user's own or an index page."""

    entry: Entry | None = None
    damage: Damage | None = None


class Catalog:
    def __init__(self, archive: ArchiveFolder, jobs: int = 1, trust_cache: bool = True) -> None:
        self.archive, self._jobs, self._trust_cache = archive, jobs, trust_cache
        self._accounting = key_of(archive.settings.timezone, archive.settings.prices)
        self._results = Results(archive.root if trust_cache else None, "catalog", _Record)
        self._records: dict[str, tuple[str, _Record]] = {}
        """By the path of the first file: the key, and the record."""
        self.refresh()

    def refresh(self) -> None:
        """Look at the files again, after changes that `put` was not told of."""
        known, self._records, stale = dict(self._records.values()), {}, {}
        for paths, stamps in _documents(self.archive.root):
            key = key_of(paths, stamps, self._accounting)
            if record := known.pop(key, None) or self._results.get(key):
                self._records[paths[0]] = key, record
            else:
                stale[key] = paths
        for key in known:
            self._results.drop(key)
        records = parallel.run(_read, (self.archive, self._trust_cache), list(stale.values()), self._jobs)
        for (key, paths), record in zip(stale.items(), records, strict=True):
            self._records[paths[0]] = key, self._results.put(key, record)
        self.by_id: dict[str, Entry] = {}
        self.duplicates: list[Entry] = []
        """Further files with an id that `by_id` has: two machines wrote it to different paths."""
        for _, record in map(self._records.__getitem__, sorted(self._records)):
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
        return sorted((r.damage for _, r in self._records.values() if r.damage), key=lambda damage: damage.path)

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
        entries = self.by_id.values()
        return choices.project_named(name, {entry.project for entry in entries}, former_names(entries))

    def with_sub_agents(self, ids: set[str]) -> set[str]:
        found = set(ids)
        while more := {entry.id for entry in self.by_id.values() if entry.parent in found} - found:
            found |= more
        return found

    def put(self, entry: Entry) -> None:
        """Note files that have just been written."""
        earlier = self.by_id.get(entry.id)
        if earlier and earlier.paths[0] in self._records:
            self._results.drop(self._records.pop(earlier.paths[0])[0])
        found = (os.stat(self.archive.root / path) for path in entry.paths)
        stamps = [number for status in found for number in (status.st_size, status.st_mtime_ns)]
        key = key_of(entry.paths, stamps, self._accounting)
        self._records[entry.paths[0]] = key, self._results.put(key, _Record(entry))
        self.by_id[entry.id] = entry

    def save(self) -> None:
        self._results.save()


def _documents(root: Path) -> Iterator[tuple[list[str], list[int]]]:
    """The paths of each document's files in order, with their stamps."""
    for folder, found in markdown_files(root):
        stamps = {f"{folder}/{name}": (size, time) for name, size, time in found}
        for paths in grouped(stamps).values():
            yield paths, [number for path in paths for number in stamps[path]]


def _read(context: tuple[ArchiveFolder, bool], paths: list[str]) -> _Record:
    from exporter.archive.assets import ASSET
    from exporter.archive.stored import DamagedFileError, is_wreck, load

    archive, trust_cache = context
    try:
        return _Record(load(archive.root, paths).entry(archive.settings, archive.root if trust_cache else None))
    except DamagedFileError as error:
        data = b""
        with suppress(OSError):
            data = b"".join((archive.root / path).read_bytes() for path in paths)
        text = data.replace(b"\0", b"").decode(errors="replace")  # so that the id is found in UTF-16 too
        found = re.search(r"^id: ['\"]?([0-9a-f]{16})", text, re.MULTILINE)
        if not (found or "<!-- cx:" in text or re.search(r"-[0-9a-f]{8,16}(\.part-\d+)?\.md$", paths[0])):
            return _Record()  # the user's own notes
        id = found[1] if found and not is_wreck(data) else None
        native = re.search(r"^native_id: ['\"]?([^'\"\s]+)", text, re.MULTILINE)
        damage = Damage(error.path, error.cause, id, paths, ASSET.findall(text), native[1] if native else "")
        return _Record(damage=damage)
