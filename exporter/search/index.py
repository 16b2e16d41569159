"""Keeps a folder of chunks and segments in step with the archive.

Chunks and segments are named by their content and `state.json` is written after them, so a killed
update leaves the earlier index whole. What it does not name is deleted last.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from exporter import files, parallel
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.release import code_number
from exporter.search.contents import Chunk, Contents, Indexed, Segment, grouped, read_contents
from exporter.search.folders import drop_cached_index
from exporter.search.languages import tables
from exporter.search.packing import DamagedIndexError, pack

if TYPE_CHECKING:
    from exporter.search.chunks import StretchText

_SMALLEST_SEGMENT, _LARGEST_SEGMENT = 1_000_000, 20_000_000  # bytes of text
_MOST_WORKERS = 4  # each holds a whole segment in memory


class Written(Struct):
    """A document whose chunks are on disk."""

    id: str
    indexed: Indexed
    only_grew: bool


class Update:
    """Brings the index in `folder` to hold `entries` and nothing else."""

    def __init__(self, folder: Path, entries: list[Entry]) -> None:
        if folder.is_symlink():  # `sweep` empties the folder, and the archive may be a clone of someone else's
            folder.unlink()
        self.folder, self.entries, self._before = folder, entries, read_contents(folder)
        self._written: list[Written] = []
        self.outdated: dict[str, Indexed] = {}
        """The documents whose text is still to be written, each with what the index has of it."""
        texts = _names(folder / "text")
        for entry in entries:
            known = self._before.documents.get(entry.id, Indexed("", [], []))
            if known.content_hash != entry.content_hash or any(f"{one.name}.js" not in texts for one in known.chunks):
                self.outdated[entry.id] = known

    def add(self, written: Written) -> None:
        """For a caller that has read the document anyway, which spares reading it again."""
        self._written.append(written)
        del self.outdated[written.id]

    def finish(self, archive: ArchiveFolder, jobs: int, progress: parallel.Progress) -> Contents:
        left = sorted((entry for entry in self.entries if entry.id in self.outdated), key=lambda entry: -entry.size)
        tasks, size = [(entry, self.outdated[entry.id]) for entry in left], sum(entry.size for entry in left)
        for done, written in enumerate(parallel.run(_write_document, (archive, self.folder), tasks, jobs, size), 1):
            self.add(written)
            progress("Search text", done, len(tasks))
        return _with_segments(self.folder, self._before, self.entries, self._written, jobs, progress)


def finish_site_index(
    archive: ArchiveFolder, update: Update, labels: dict[str, dict[str, str]], jobs: int, progress: parallel.Progress
) -> None:
    """`labels` has the names of projects and sources."""
    contents = update.finish(archive, jobs, progress)
    _write_catalog(update.folder, contents, update.entries, labels)
    sweep(update.folder, contents)
    drop_cached_index(archive.root)


def update(
    folder: Path, archive: ArchiveFolder, entries: list[Entry], jobs: int, progress: parallel.Progress
) -> Contents:
    return Update(folder, entries).finish(archive, jobs, progress)


def written(folder: Path, entry: Entry, texts: list["StretchText"], before: Indexed) -> Written:
    """For a document whose chunks `write_chunks` has just written."""
    from exporter.search.chunks import indexed, only_grew  # a build with nothing new does without

    after = indexed(entry.content_hash, texts)
    return Written(entry.id, after, only_grew(folder, before.chunks, after.chunks))


def _write_document(context: tuple[ArchiveFolder, Path], task: tuple[Entry, Indexed]) -> Written:
    from exporter.search.chunks import write_chunks

    (archive, folder), (entry, before) = context, task
    return written(folder, entry, write_chunks(folder, entry.id, archive.reading(entry)), before)


def _with_segments(
    folder: Path,
    before: Contents,
    entries: list[Entry],
    written: list[Written],
    jobs: int,
    progress: parallel.Progress,
) -> Contents:
    known = before.documents | {one.id: one.indexed for one in written}
    documents = {id: known[id] for id in sorted(entry.id for entry in entries)}
    whole = [segment for segment in before.segments if _names(folder / segment.name).issuperset(segment.files())]
    if documents and not written and documents == known and len(whole) == len(before.segments):
        return before
    live = {chunk for indexed in documents.values() for chunk in indexed.chunks}
    purged = (known.keys() - documents.keys()) | {one.id for one in written if not one.only_grew}

    kept = [segment for segment in whole if _may_stay(segment, live, purged)]
    groups: list[list[Chunk]] = []
    for talk in (True, False):
        merged, more = _plan([one for one in kept if one.talk == talk], {one for one in live if one.talk == talk})
        kept, groups = [segment for segment in kept if segment.name not in merged], more + groups
    try:
        for done, segment in enumerate(
            parallel.run(_write_segment, folder, groups, min(jobs, _MOST_WORKERS), sum(map(_size, groups))), 1
        ):
            kept.append(segment)
            progress("Indexing", done, len(groups))
    except DamagedIndexError as error:
        Path(error.args[0]).unlink(missing_ok=True)  # the next update writes it again
        raise
    contents = Contents(code_number(), documents, kept)
    files.write_if_changed(folder / "state.json", msgspec.json.encode(contents))
    return contents


def _plan(kept: list[Segment], live: set[Chunk]) -> tuple[set[str], list[list[Chunk]]]:
    """The names of the segments that go, and the chunks of each new one."""
    merged, loose = set(), live.difference(*(segment.chunks for segment in kept))
    # Like a binary counter: small segments merge often and large ones seldom, so there are never many.
    for segment in sorted(kept, key=lambda segment: _size(segment.chunks)):
        size, gathered = _size(segment.chunks), _size(loose)
        if size <= 2 * gathered and size + gathered <= _segment_size(live):
            merged.add(segment.name)
            loose |= live.intersection(segment.chunks)

    # One large segment that must be built again is built as two, on two cores.
    limit = min(_segment_size(live), max(_size(loose) // 2 + 1, _LARGEST_SEGMENT // 4))
    return merged, grouped(sorted(loose, key=lambda chunk: (chunk.document, chunk.number)), limit)


def _may_stay(segment: Segment, live: set[Chunk], purged: set[str]) -> bool:
    dead = [chunk for chunk in segment.chunks if chunk not in live]
    return not any(chunk.document in purged for chunk in dead) and _size(dead) * 2 <= _size(segment.chunks)


def _write_segment(folder: Path, chunks: list[Chunk]) -> Segment:
    from exporter.search.postings import write_segment  # numpy is slow to import

    return write_segment(folder, chunks)


def _write_catalog(folder: Path, contents: Contents, entries: list[Entry], labels: dict[str, dict[str, str]]) -> None:
    """The one file that every search in a browser loads."""
    live = {chunk.name for indexed in contents.documents.values() for chunk in indexed.chunks}
    documents = [
        (
            *(e.id, e.title, e.project, e.source, e.first_day, e.last_day, e.day, e.kind == "memory"),
            contents.documents[e.id].lengths,
        )
        for e in entries
    ]
    segments = [(one.name, one.talk, one.firsts, one.alone, one.dead(live)) for one in contents.segments]
    catalog = {
        "documents": documents,
        "segments": segments,
        "subAgents": [e.id for e in entries if e.parent],
        "languages": tables(),
        **labels,
    }
    files.write_if_changed(folder / "catalog.js", pack(msgspec.json.encode(catalog)))


def sweep(folder: Path, contents: Contents) -> None:
    """Delete the text and the terms that are no longer part of the index."""
    wanted = {segment.name: set(segment.files()) for segment in contents.segments}
    wanted["text"] = {f"{chunk.name}.js" for indexed in contents.documents.values() for chunk in indexed.chunks}
    for name in _names(folder) - {"state.json", "catalog.js"}:
        path = folder / name
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            continue
        for stale in _names(path) - wanted.get(name, set()):
            (path / stale).unlink()
        if not wanted.get(name):
            path.rmdir()


def _names(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def _size(chunks: Iterable[Chunk]) -> int:
    return sum(chunk.size for chunk in chunks)


def _segment_size(live: set[Chunk]) -> int:
    """Enough segments to keep the cores busy, each small enough to build in memory."""
    return min(max(_size(live) // _MOST_WORKERS, _SMALLEST_SEGMENT), _LARGEST_SEGMENT)
