"""Asks each source what it holds: in the homes, in imports, and in the projects that the archive knows."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from exporter.archive.entry import Entry
from exporter.archive.hashes import short_hash
from exporter.projects import checkouts
from exporter.redact.marks import OPENING
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.base import Item, ProjectFolder, Source
from exporter.sources.common.home import File, Home, Scan, Walks
from exporter.sources.common.notes import Notes, Problem

Remembered = dict[str, dict[str, tuple[str, bytes]]]


class Found(Struct):
    source: str
    item: Item
    home: int
    """Its place among the homes."""
    twin: int
    """How many earlier items have its key: the same file in another home."""

    @property
    def key(self) -> str:
        return f"{self.item.key}\0{self.twin}" if self.twin else self.item.key


class Discovery:
    def __init__(
        self, sources: list[Source], homes: list[Home], folders: dict[str, list[str]], remembered: Remembered
    ) -> None:
        self.sources = sources
        self.homes = homes
        self._remembered = dict(remembered)
        self.notes = {source.key: Notes() for source in sources}
        self.looked_in: dict[str, list[Path]] = defaultdict(list)
        self.existing: dict[str, list[Path]] = defaultdict(list)
        self.project_folders: list[Path] = []
        self.files: set[str] = set()
        self._folders = folders
        self._walks: Walks = {}
        self._learnt: set[tuple[str, str]] = set()
        self._asked: dict[str, dict[str, list[File]]] = defaultdict(dict)
        self._keys: Counter[tuple[str, str]] = Counter()
        self._reached: set[tuple[str, str]] = set()

    def in_homes(self) -> list[Found]:
        found: list[Found] = []
        for source in self.sources:
            seen: set[str] = set()
            for index in range(len(self.homes)):
                found += self._ask(source, index, partial(self._in_home, source, seen))
        return found

    def in_imports(self, paths: Iterable[Path]) -> list[Found]:
        found: list[Found] = []
        if not self.sources:
            return found
        for path in paths:
            problems = self.problems()
            items = [f for s in self.sources for f in self._ask(s, 0, partial(s.discover_import, path))]
            if not items and problems == self.problems():
                advice = "Give the zip that ChatGPT or Claude sent, the unpacked folder, or its conversations.json."
                cause = "not an account export"
                if len(self.sources) < len(registry.all_sources()):
                    cause += " of the chosen sources"
                self.notes[self.sources[0].key].add(Problem(str(path), None, cause, advice))
            found += items
        return found

    def in_projects(self, entries: Iterable[Entry], redact: Callable[[str], str]) -> list[Found]:
        worked: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            if entry.cwd and entry.kind == "conversation":
                worked[entry.cwd].add(entry.source)
        found: list[Found] = []
        for index, home in enumerate(self.homes):
            folders = _project_folders(worked, home, redact)
            self.project_folders += (folder.path for folder in folders)
            for source in self.sources:
                found += self._ask(source, index, partial(_in_folders, source, folders))
        return found

    def _locations(self, source: Source, home: Home) -> list[Path]:
        extra = [Path(os.path.abspath(home.expand(folder))) for folder in self._folders.get(source.key, [])]
        return list(dict.fromkeys([*source.locations(home), *extra]))

    def problems(self) -> list[Problem]:
        return [problem for notes in self.notes.values() for problem in notes.problems]

    def worth_remembering(self, sensitive: Callable[[str, Any], bool], private_files: set[str]) -> Remembered:
        """Only the answers that were needed and give nothing away. The others are worked out anew."""
        kept = dict(self._remembered)
        for name, asked in self._asked.items():
            source, answers = name.partition(" ")[0], kept[name]
            kept[name] = {
                key: answers[key]
                for key, files in asked.items()
                if not (files and all(file.path in private_files for file in files))
                and not ((name, key) in self._learnt and sensitive(source, json.decode(answers[key][1])))
            }
        return kept

    def _in_home(self, source: Source, seen: set[str], scan: Scan) -> Iterable[Item]:
        locations = self._locations(source, scan.home)
        roots = steps.existing(locations, scan.notes, seen)
        self.looked_in[source.key] += locations
        self.existing[source.key] += roots
        return source.discover(roots, scan)

    def _ask(self, source: Source, home: int, question: Callable[[Scan], Iterable[Item]]) -> list[Found]:
        """One broken source never stops the others, and what it gave before it broke counts."""
        name = f"{source.key} {source.version} {short_hash(os.fsencode(self.homes[home].path))}"
        notes = self.notes[source.key]
        known = self._remembered.get(name, {})
        scan = Scan(self.homes[home], notes, known, self._walks)
        found = []
        with notes.guard(source.name):
            for item in question(scan):
                if self._is_new(source, item):
                    found.append(Found(source.key, item, home, self._keys[source.key, item.key]))
                    self._keys[source.key, item.key] += 1
                    self.files.update(file.path for file in item.files)
        self._learnt.update((name, key) for key in scan.asked if scan.remembered[key] is not known.get(key))
        self._asked[name] |= scan.asked
        self.files.update(file.path for files in scan.asked.values() for file in files)  # such as a project's database
        self._remembered[name] = scan.remembered
        return found

    def _is_new(self, source: Source, item: Item) -> bool:
        """A file can be reached both from the home and as part of a project."""
        if not item.files or item.revision or item.locator is not None:
            return True
        name = (source.key, f"{item.key}\0{item.files[0].path}")
        known = name in self._reached
        self._reached.add(name)
        return not known


def _in_folders(source: Source, folders: list[ProjectFolder], scan: Scan) -> Iterable[Item]:
    for folder in folders:
        with scan.notes.guard(folder.path):
            yield from source.discover_in_project(folder, scan)


def _project_folders(worked: dict[str, set[str]], home: Home, redact: Callable[[str], str]) -> list[ProjectFolder]:
    folders: dict[Path, ProjectFolder] = {}
    for cwd, sources in sorted(worked.items()):
        path = checkouts.local_folder(cwd, home)
        if path and OPENING in cwd:
            path = _unredacted(path, redact)
        if not path or not os.path.isdir(path) or not checkouts.may_look_at(path, home):
            continue
        repository = checkouts.find_repository(path, home)
        while True:  # agents read their files from every folder up to the top of the repository
            folders.setdefault(path, ProjectFolder(path, cwd, set())).sources |= sources
            if not repository or path == repository.top:
                break
            path, cwd = path.parent, re.sub(r"[/\\][^/\\]+[/\\]*\Z", "", cwd)
    return [folder for _, folder in sorted(folders.items())]


def _unredacted(path: Path, redact: Callable[[str], str]) -> Path:
    """The folder whose path reads like this after redaction."""
    if OPENING not in str(path):
        return path
    parent = _unredacted(path.parent, redact)
    with suppress(OSError):
        return parent / next((name for name in sorted(os.listdir(parent)) if redact(name) == path.name), path.name)
    return path
