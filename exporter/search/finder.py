"""Answers a query from the site's index, and from one in the cache for whatever the site lacks."""

import shutil
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from msgspec import Struct

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.store import Archive
from exporter.errors import ConvexportError, UsageError, unknown
from exporter.search import index, passages, ranking, snippets
from exporter.search.packing import DamagedIndexError
from exporter.search.passages import FIELDS, Chunk
from exporter.search.query import Query, parse
from exporter.search.segment import SegmentReader

ROLES = {
    "user": (passages.USER,),
    "assistant": (passages.ASSISTANT, passages.THINKING),
    "tool": (passages.TOOL,),
    "event": (passages.EVENT,),
}


class Hit(Struct):
    """The best place in one conversation or memory."""

    entry: Entry
    score: int
    role: str
    """One of `ROLES`, or "memory", or "title" where only the title matched."""
    message: int | None
    """An index into the conversation's messages."""
    anchor: str
    """The id of the element in the page; empty for the top."""
    snippet: str
    marks: list[tuple[int, int]]
    """Where the query's words start and end in the snippet."""

    def item(self) -> dict[str, Any]:
        """The item of `search --json`."""
        return self.entry.item() | {name: getattr(self, name) for name in self.__struct_fields__ if name != "entry"}


def search(
    archive: Archive,
    query: str,
    *,
    source: str | None = None,
    project: str | None = None,
    role: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = None,
    catalog: Catalog | None = None,
    progress: parallel.Progress = parallel.no_progress,
) -> list[Hit]:
    """Best first. `since` and `until` are days such as 2026-10-01, and keep conversations that reach into them."""
    if role and role not in ROLES:
        raise UsageError(unknown("role", role, ROLES))
    since, until = _day(since), _day(until)
    catalog = catalog or Catalog(archive, parallel.cores())
    chosen = {entry.id: entry for entry in catalog.select(source, project) if _within(entry, since, until)}
    parsed = parse(query)
    if not parsed.wanted or not chosen:
        return []

    # A build may be replacing the index, or its files are damaged: try again, and in the end without it.
    for trust_site in (True, True, False):
        try:
            readers = _readers(archive, catalog.entries, trust_site, progress)
            return _hits(readers, parsed, chosen, ROLES[role] if role else range(len(FIELDS)), limit)
        except DamagedIndexError as error:
            if Path(error.args[0]).is_relative_to(cache_folder(archive)):
                shutil.rmtree(cache_folder(archive), ignore_errors=True)
    raise ConvexportError("the search index could not be read. Run `convexport build` and try again.")


def site_folder(archive: Archive) -> Path:
    return archive.root / "site" / "search"


def cache_folder(archive: Archive) -> Path:
    return archive.cache / "search"


def _day(text: str | None) -> str | None:
    try:
        return date.fromisoformat(str(text)).isoformat() if text else None
    except ValueError:
        raise UsageError(f"{text!r} is not a day. Write it like 2026-10-01.") from None


def _within(entry: Entry, since: str | None, until: str | None) -> bool:
    first, last = (entry.started or entry.updated or "")[:10], (entry.updated or entry.started or "")[:10]
    return (not since or last >= since) and (not until or "" < first <= until)


def _readers(
    archive: Archive, entries: list[Entry], trust_site: bool, progress: parallel.Progress
) -> list[SegmentReader]:
    site = index.read_state(site_folder(archive)) if trust_site else index.State()
    rest = _missing(site, entries)
    readers = _open(site_folder(archive), site, {entry.id for entry in entries} - {entry.id for entry in rest})
    cached = index.read_state(cache_folder(archive))
    if _missing(cached, rest) or len(cached.documents) != len(rest):
        cached = _update_cache(archive, rest, progress)
    return readers + _open(cache_folder(archive), cached, cached.documents)


def _missing(state: index.State, entries: list[Entry]) -> list[Entry]:
    return [e for e in entries if e.id not in state.documents or state.documents[e.id].digest != e.digest]


def _open(folder: Path, state: index.State, ids: Iterable[str]) -> list[SegmentReader]:
    live = {chunk.name for id in ids for chunk in state.documents[id].chunks}
    return [SegmentReader(folder, segment, live) for segment in state.segments] if live else []


def _update_cache(archive: Archive, entries: list[Entry], progress: parallel.Progress) -> index.State:
    from filelock import FileLock

    archive.cache.mkdir(mode=0o700, exist_ok=True)
    with FileLock(archive.cache / "search.lock"):
        update, written = index.Update(cache_folder(archive)), []
        tasks = [(entry, update.chunks(entry)) for entry in entries if update.lacks(entry)]
        for one in parallel.run(_index_document, archive, tasks, parallel.cores()):
            written.append(one)
            progress("Reading", len(written), len(tasks))
        state = update.finish(entries, written, parallel.cores(), progress)
        index.sweep(update.folder, state)
    return state


def _index_document(archive: Archive, task: tuple[Entry, list[Chunk]]) -> index.Written:
    entry, before = task
    return index.write_document(cache_folder(archive), entry, archive.load(entry), before)


def _hits(
    readers: list[SegmentReader], query: Query, entries: dict[str, Entry], fields: Iterable[int], limit: int | None
) -> list[Hit]:
    titles = ranking.Titles({id: entry.title for id, entry in entries.items()}, query)
    hits = []
    for id, match, score in ranking.rank([*readers, titles], query, list(entries), set(fields))[:limit]:
        entry, place = entries[id], match.place
        if place is None:
            hits.append(Hit(entry, score, "title", None, "", *snippets.snippet(entry.title, 0, query)))
            continue
        chunk = passages.read_chunk(next(reader.folder for reader in readers if reader.holds(place.chunk)), place.chunk)
        passage, position = snippets.find_passage(chunk, place.field, place.offset)
        role = next((role for role, among in ROLES.items() if place.field in among), "memory")
        message = None if entry.kind == "memory" else passage.message
        anchor = passages.anchor(passage.message, passage.block)
        hits.append(Hit(entry, score, role, message, anchor, *snippets.snippet(passage.text, position, query)))
    return hits
