"""Answers a query from the site's index, and from one in the cache for whatever the site lacks."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from exporter import parallel
from exporter.archive.choosing import check_source, project_named
from exporter.errors import ConvexportError, UsageError, unknown
from exporter.search import passages, ranking, snippets
from exporter.search.lookup import CACHE_INDEX, SITE_INDEX, Lookup, drop_cached_index, prepare
from exporter.search.packing import DamagedIndexError
from exporter.search.passages import FIELDS
from exporter.search.query import Query, parse
from exporter.search.segment import SegmentReader

ROLES = {
    "user": (passages.USER,),
    "assistant": (passages.ASSISTANT, passages.THINKING),
    "tool": (passages.TOOL,),
    "event": (passages.EVENT,),
}


class Hit(NamedTuple):
    """The best place in one conversation or memory."""

    document: dict[str, Any]
    """Its item of `list --json`."""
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
        return self.document | dict(zip(self._fields[1:], self[1:], strict=True))


def search(
    root: Path,
    query: str,
    *,
    source: str | None = None,
    project: str | None = None,
    role: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = None,
    progress: parallel.Progress = parallel.no_progress,
    warn: Callable[[str], None] = lambda warning: None,
) -> list[Hit]:
    """Best first. `since` and `until` are days such as 2026-10-01, and keep conversations that reach into them."""
    if role and role not in ROLES:
        raise UsageError(unknown("role", role, ROLES))
    since, until = _day(since), _day(until)
    # A build may be replacing the index, or its files are damaged: try again, and in the end without it.
    for trust_site in (True, True, False):
        try:
            lookup = prepare(root, trust_site, progress)
            chosen = _chosen(lookup, source, project, since, until)
            hits = _hits(root, lookup, parse(query), chosen, ROLES[role] if role else range(len(FIELDS)), limit)
        except DamagedIndexError as error:
            if Path(error.args[0]).is_relative_to(root / CACHE_INDEX):
                drop_cached_index(root)
            continue
        for warning in lookup.warnings:
            warn(warning)
        return hits
    raise ConvexportError("the search index could not be read. Run `convexport build` and try again.")


def _day(text: str | None) -> str | None:
    if not text:
        return None
    from datetime import date

    try:
        return date.fromisoformat(str(text)).isoformat()
    except ValueError:
        raise UsageError(f"{text!r} is not a day. Write it like 2026-10-01.") from None


def _chosen(
    lookup: Lookup, source: str | None, project: str | None, since: str | None, until: str | None
) -> dict[str, int]:
    """The ids that the filters keep, each with its place in the lookup."""
    project = project and project_named(project, set(lookup.projects))
    if source:
        check_source(source, lookup.sources)
    return {
        id: number
        for number, id in enumerate(lookup.ids)
        if (not source or lookup.sources[number] == source)
        and (not project or lookup.projects[number] == project)
        and (not since or lookup.last_days[number] >= since)
        and (not until or "" < lookup.first_days[number] <= until)
    }


def _hits(
    root: Path, lookup: Lookup, query: Query, chosen: dict[str, int], fields: Iterable[int], limit: int | None
) -> list[Hit]:
    if not query.wanted or not chosen:
        return []
    readers = [SegmentReader(root / folder, *rest) for folder, *rest in lookup.segments]
    titles = ranking.Titles({id: lookup.titles[number] for id, number in chosen.items()}, query)
    hits, cached = [], set(lookup.cached)
    for id, match, score in ranking.rank([*readers, titles], query, list(chosen), set(fields))[:limit]:
        document, place = json.loads(lookup.items[chosen[id]]), match.place
        if place is None:
            hits.append(Hit(document, score, "title", None, "", *snippets.snippet(document["title"], 0, query)))
            continue
        chunk = passages.read_chunk(root / (CACHE_INDEX if id in cached else SITE_INDEX), place.chunk)
        passage, position = snippets.find_passage(chunk, place.field, place.offset)
        role = next((role for role, among in ROLES.items() if place.field in among), "memory")
        message = None if document["kind"] == "memory" else passage.message
        anchor = passages.anchor(passage.message, passage.block)
        hits.append(Hit(document, score, role, message, anchor, *snippets.snippet(passage.text, position, query)))
    return hits
