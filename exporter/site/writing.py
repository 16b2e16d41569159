"""Writes the files of one conversation or memory, or the listings, where they are not known to be right."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec

from exporter import files
from exporter.archive.entry import Entry
from exporter.archive.family import Family
from exporter.archive.reading import Reading
from exporter.model import Memory
from exporter.search.packing import DamagedIndexError, unpack
from exporter.site.assets import Assets
from exporter.site.carrying import Choice, Chooser
from exporter.site.documents import DocumentPages, overview_path, page_path
from exporter.site.inventory import File, Record, signature
from exporter.site.labels import Labels
from exporter.site.listings import Listings
from exporter.site.pages import Overview
from exporter.site.templates import Templates
from exporter.site.theme import Theme

_RANKING = "search-ranking.js"


class Writer:
    """`look` changes with whatever changes every page. A record `before` names only files that exist."""

    def __init__(self, root: Path, theme: Theme, labels: Labels, look: str) -> None:
        self._root, self._site, self._theme, self._labels, self._look = root, root / "site", theme, labels, look
        self._templates = Templates.of(theme, look)

    def listings(self, entries: list[Entry], before: Record) -> Record:
        made = chain(self._static(), Listings(self._templates, self._labels, entries).files())
        known = before.pages if self._theme.is_default else {}  # another theme may show anything on any listing
        return Record(pages=self._write(made, known, self._labels))

    def _static(self) -> Iterator[File]:
        found = self._theme.files("static")
        for name, path in found.items():
            yield f"static/{name}", "", path.read_bytes
        if not self._theme.is_default and _RANKING not in found:
            yield f"static/{_RANKING}", "", partial(self._templates.render, _RANKING)

    def document(self, entry: Entry, family: Family, reading: Reading, before: Record) -> Record:
        assets = Assets(self._root)
        renderer = DocumentPages(self._templates, self._labels, entry, family, assets.copy)
        chooser, kept = Chooser(reading, (self._look, renderer.shared()), family.children), {}
        if before.checkpoint and (choice := self._carried_on(chooser, entry, before)):
            names = (page_path(entry.id, number) for number in range(2, before.checkpoint.number))
            kept = {name: before.pages[name] for name in names}
            assets.seen = {path: before.assets[path] for path in before.checkpoint.assets}
        elif isinstance(document := reading.whole(), Memory):
            return Record(pages=self._write([renderer.memory(document)], before.pages))
        else:
            choice = chooser.everything(document)
        written = self._write(renderer.files(choice.conversation, choice.pages, choice.overview), before.pages)
        return Record(pages=kept | written, assets=assets.seen, checkpoint=choice.checkpoint)

    def _carried_on(self, chooser: Chooser, entry: Entry, before: Record) -> Choice | None:
        """The outline of the earlier pages comes from the site, if it is there as it was written."""
        name = overview_path(entry.id)
        try:
            overview = msgspec.json.decode(unpack(self._site / name), type=Overview)
        except (DamagedIndexError, ValueError):
            return None
        if not before.checkpoint or before.pages.get(name) != self._signature(overview):
            return None
        return chooser.carried_on(before.checkpoint, overview)

    def _write(self, made: Iterable[File], known: dict[str, str], shared: object = None) -> dict[str, str]:
        """Returns each file's signature."""
        pages = {}
        for name, made_from, render in made:
            pages[name] = "" if made_from is None else self._signature(made_from, shared)
            if not pages[name] or known.get(name) != pages[name]:
                files.write_if_changed(self._site / name, render())
        return pages

    def _signature(self, made_from: object, shared: object = None) -> str:
        return signature(self._look, shared, made_from)
