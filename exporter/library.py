"""What `import convexport` offers, over the same code as the command line.

Every command imports this module, so it imports what is slow only when that is used.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from exporter.archive.filters import Filters
from exporter.archive.location import locate
from exporter.errors import ConvexportError
from exporter.ingest.report import Report
from exporter.model import Conversation, Memory

if TYPE_CHECKING:
    from exporter.archive.catalog import Catalog

PathLike = str | os.PathLike[str]


class FilterArguments(TypedDict, total=False):
    """The command line's filters of the same names."""

    source: str | None
    project: str | None
    since: str | None
    until: str | None
    file: str | None
    commit: str | None
    pr: str | int | None
    branch: str | None
    tag: str | None


@dataclass(frozen=True)
class Hit:
    """The best place for a query in one conversation or memory."""

    id: str
    kind: str
    title: str
    source: str
    project: str
    snippet: str
    message: int | None
    """An index into the conversation's messages; None for a hit in a title or a memory."""
    path: Path
    """Its first Markdown file."""
    lacks: tuple[str, ...] = ()
    """Words of the query that it is without."""


class Hits(list[Hit]):
    notes: tuple[str, ...] = ()
    """Sentences for the reader: a word was corrected, something was left out, nothing fits well."""


class Archive:
    """An archive, opened for reading. Each call sees what builds have added since the last."""

    def __init__(self, path: PathLike | None = None) -> None:
        from exporter.archive.folder import ArchiveFolder

        self._archive = ArchiveFolder(locate(os.fspath(path) if path else None))

    def _catalog(self) -> "Catalog":
        from exporter.archive.catalog import Catalog

        return Catalog(self._archive)

    @property
    def path(self) -> Path:
        return self._archive.root

    def conversations(self, **filters: Unpack[FilterArguments]) -> Iterator[Conversation]:
        """Newest first, sub-agents too, read one at a time."""
        entries = (e for e in self._catalog().select(Filters(**filters)) if e.kind == "conversation")
        return (found for found in map(self._archive.load, entries) if isinstance(found, Conversation))

    def memories(self, *, source: str | None = None, project: str | None = None) -> Iterator[Memory]:
        entries = (e for e in self._catalog().select(Filters(source, project)) if e.kind == "memory")
        return (found for found in map(self._archive.load, entries) if isinstance(found, Memory))

    def conversation(self, id: str) -> Conversation:
        """By id or native id, which may be shortened while it is unique."""
        catalog = self._catalog()
        found = catalog.load(catalog.find(id))
        if not isinstance(found, Conversation):
            raise ConvexportError(f"{id!r} is a memory, not a conversation")
        return found

    def search(
        self,
        query: str,
        *,
        role: str | None = None,
        match: Literal["best", "all", "meaning"] = "all",
        within: str | None = None,
        limit: int | None = None,
        **filters: Unpack[FilterArguments],
    ) -> Hits:
        """Best first. `within` is a conversation's id, and gives each of its matching places."""
        from exporter.search.finder import search

        id = self._catalog().find(within).id if within else None
        chosen, told = Filters(role=role, **filters), list[str]()
        found = search(self.path, query, chosen, match=match, within=id, limit=limit, say=told.append)
        hits = Hits(
            Hit(
                **{name: hit.document[name] for name in ("id", "kind", "title", "source", "project")},
                snippet=hit.snippet,
                message=hit.message,
                path=self.path / hit.document["path"],
                lacks=tuple(hit.lacks),
            )
            for hit in found
        )
        hits.notes = (*told, *found.notes)
        return hits


def build(
    out: PathLike | None = None,
    *,
    homes: Iterable[PathLike] = (),
    imports: Iterable[PathLike] = (),
    sources: Iterable[str] = (),
    limit: int | None = None,
    machine: str | None = None,
    jobs: int | None = None,
    site: bool = True,
) -> Report:
    """`convexport build`, with its flags as arguments. It prints nothing."""
    from exporter import build as pipeline

    options = pipeline.Options(
        homes=_each(homes),
        imports=_each(imports),
        sources=_each(sources),
        limit=limit,
        machine=machine,
        jobs=jobs,
        site=site,
    )
    return pipeline.build(locate(os.fspath(out) if out else None), options).report


def _each(values: PathLike | Iterable[PathLike]) -> list[str]:
    """One path given alone must not be read letter by letter: its first would be the home "/"."""
    return [os.fspath(values)] if isinstance(values, str | os.PathLike) else [os.fspath(value) for value in values]
