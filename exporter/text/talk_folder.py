"""Keeps `talk/` in step with the conversations. Files of the owner's own stay there untouched."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from exporter import files, parallel
from exporter.archive import originals
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.location import TALK, markdown_files
from exporter.archive.names import grouped
from exporter.archive.reading import Reading
from exporter.archive.results import keep, kept, key_of
from exporter.archive.talk_files import id_in, is_mere_merge, is_unedited, short_id_in
from exporter.sources.common.notes import Problem

Stamps = dict[str, tuple[int, int]]
"""The size and time of each file, by its path."""


class TalkTask(Struct):
    entry: Entry
    path: str
    present: list[str]
    """The files that it has now."""


class TalkWritten(Struct):
    id: str
    key: str
    problems: list[Problem]


class TalkUpdate:
    """Removes what belongs to no conversation, and knows which talk is outdated.

    Whoever reads such a conversation anyway can call `write_talk` and `add`. `finish` does the others.
    """

    def __init__(self, archive: ArchiveFolder, entries: list[Entry], damaged: set[str]) -> None:
        """`damaged` has the ids of the conversations that can't be read. Their talk stays as it is."""
        self._archive, self._keys = archive, dict[str, str]()
        self.outdated: dict[str, TalkTask] = {}
        self.problems: list[Problem] = []
        before, stamps = kept(archive.root, "talk", dict[str, str]), _stamps(archive.root)
        present = grouped(stamps)
        for entry in entries:
            if path := entry.talk_path:
                paths = present.pop(path, [])
                key = _key(entry, {path: stamps[path] for path in paths})
                if before.get(entry.id) == key:
                    self._keys[entry.id] = key
                else:
                    self.outdated[entry.id] = TalkTask(entry, path, paths)
        self._remove_strays([path for paths in present.values() for path in paths], entries, damaged)

    def add(self, written: TalkWritten) -> None:
        del self.outdated[written.id]
        self._keys[written.id] = written.key
        self.problems += written.problems

    def finish(self, jobs: int) -> None:
        tasks = list(self.outdated.values())
        for written in parallel.run(write_talk, self._archive, tasks, jobs, sum(task.entry.size for task in tasks)):
            self.add(written)
        keep(self._archive.root, "talk", dict[str, str], self._keys)

    def _remove_strays(self, paths: list[str], entries: list[Entry], damaged: set[str]) -> None:
        """They are of a conversation that was renamed, excluded or forgotten, unless a name only looks like ours."""
        if not paths:
            return
        root, forgotten = self._archive.root, self._archive.forgotten()
        known = {id[:8]: id for id in (*(entry.id for entry in entries), *forgotten, *damaged)}
        for path in paths:
            data = (root / path).read_bytes()
            id = id_in(data) or known.get((short_id_in(path) or "")[:8])
            if id and id not in damaged:
                if id not in forgotten and not is_unedited(data):
                    self.problems.append(_keep_edit(self._archive, id, path, data))
                files.remove(root / path, root)


def write_talk(archive: ArchiveFolder, task: TalkTask, reading: Reading | None = None) -> TalkWritten:
    from exporter.text.talk_pages import talk_pages  # a build with nothing new never imports the Markdown writer

    root, entry = archive.root, task.entry
    if blocked := _in_the_way(root, task.path):
        problem = Problem(str(blocked), None, "it is no plain folder, so no talk is written there", "Move it away.")
        return TalkWritten(entry.id, "", [problem])
    pages = talk_pages(entry, task.path, reading or archive.reading(entry))
    problems = list(_keep_edits(archive, task, pages))
    for path, data in pages.items():
        files.write_if_changed(root / path, data)
    for path in set(task.present) - pages.keys():
        files.remove(root / path, root)
    statuses = {path: os.stat(root / path) for path in pages}
    stamps = {path: (status.st_size, status.st_mtime_ns) for path, status in statuses.items()}
    return TalkWritten(entry.id, _key(entry, stamps), problems)


def _in_the_way(root: Path, path: str) -> Path | None:
    """A link must not lead a write elsewhere: the archive may be a clone of someone else's."""
    folders = (root / TALK, (root / path).parent)
    return next((folder for folder in folders if folder.is_symlink() or folder.is_file()), None)


def _keep_edits(archive: ArchiveFolder, task: TalkTask, pages: dict[str, bytes]) -> Iterator[Problem]:
    for path in task.present:
        data = (archive.root / path).read_bytes()
        if data and not is_unedited(data) and not is_mere_merge(data, b"".join(pages.values())):
            yield _keep_edit(archive, task.entry.id, path, data)


def _keep_edit(archive: ArchiveFolder, id: str, path: str, data: bytes) -> Problem:
    copy = originals.keep_file(archive, id, data)
    advice = f"Your version is now {copy}. Put what should stay into a note, or into the full record."
    return Problem(str(archive.root / path), None, "it was edited, but each build writes the talk anew", advice)


def _stamps(root: Path) -> Stamps:
    found = markdown_files(root, [TALK])
    stamps = {f"{folder}/{name}": (size, time) for folder, listed in found for name, size, time in listed}
    return {path: stamp for path, stamp in stamps.items() if short_id_in(path)}


def _key(entry: Entry, stamps: Stamps) -> str:
    return key_of(entry.content_hash, entry.paths, entry.day, stamps)
