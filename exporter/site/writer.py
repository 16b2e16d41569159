"""Writes the files of one conversation or memory, or the listings, where they are not known to be right."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter import files
from exporter.activity.derived import Window
from exporter.archive.entry import Entry
from exporter.archive.family import Family, Relative
from exporter.archive.reading import Reading
from exporter.archive.results import key_of
from exporter.model import Memory
from exporter.search.chunks import StretchText
from exporter.search.packing import pack
from exporter.site.assets import Assets, Copy
from exporter.site.documents import DocumentPages, Frame
from exporter.site.inventory import File, Record
from exporter.site.labels import Labels
from exporter.site.listings import Listings
from exporter.site.pages import Overview, children_by_stretch, overview_of, pages_of
from exporter.site.templates import Templates
from exporter.site.theme import Theme


class _Rendered(Struct):
    """The pages of one stretch of a conversation."""

    overview: Overview
    assets: dict[str, Copy | None]

    @property
    def names(self) -> list[str]:
        return [f"conversations/{name}" for name, _, _ in self.overview.pages]


class Writer:
    """`look` changes with whatever changes every page. A record `before` names only files that exist."""

    def __init__(self, root: Path, theme: Theme, labels: Labels, look: str) -> None:
        self._root, self._site, self._theme, self._labels, self._look = root, root / "site", theme, labels, look
        self._templates = Templates.of(theme, look)

    def listings(self, entries: list[Entry], before: Record) -> Record:
        static = ((f"static/{name}", "", path.read_bytes) for name, path in self._theme.files("static").items())
        made = chain(static, Listings(self._templates, self._labels, entries).files())
        known = before.pages if self._theme.is_default else {}  # another theme may show anything on any listing
        return Record(pages=self._write(made, known))

    def document(
        self, entry: Entry, family: Family, reading: Reading, texts: list[StretchText], before: Record
    ) -> Record:
        """`texts` is what the index has of each stretch."""
        renderer = DocumentPages(self._templates, self._labels, entry, family)
        if isinstance(reading.head, Memory):
            return Record(pages=self._write([renderer.memory(reading.head)], before.pages))
        stretches, record, overview = reading.stretches, Record(), Overview()
        results, homes = stretches.results("pages", _Rendered), children_by_stretch(family.children, stretches.all)
        for stretch, text, children in zip(stretches.all, texts, homes, strict=True):
            frame = renderer.frame(reading, is_first=not stretch.carry.start, is_last=not stretch.handed_on)
            rendered = results.get(key := key_of(self._look, stretch.key, frame, children, text.outputs))
            if rendered is None or not self._is_there(rendered, key, before):
                rendered = results.put(key, self._render(renderer, stretches.window(stretch), frame, children, text))
            record.pages |= dict.fromkeys(rendered.names, key)
            record.assets |= rendered.assets
            overview.pages += rendered.overview.pages
            overview.children |= rendered.overview.children
        results.save()
        if len(overview.pages) > 1:
            file = f"conversations/{entry.id}.js", overview, lambda: pack(msgspec.json.encode(overview))
            record.pages |= self._write([file], before.pages)
        return record

    def _is_there(self, rendered: _Rendered, key: str, before: Record) -> bool:
        copies = before.assets.items() >= rendered.assets.items()
        return copies and all(before.pages.get(name) == key for name in rendered.names)

    def _render(
        self, renderer: DocumentPages, window: Window, frame: Frame, children: list[Relative], text: StretchText
    ) -> _Rendered:
        assets, pages = Assets(self._root), pages_of(window, children)
        rendered = _Rendered(overview_of(window.conversation.id, pages), assets.seen)
        outputs = text.outputs if self._theme.cuts_outputs else {}
        others = [child for child in children if child.id not in rendered.overview.children]
        for name, page in zip(rendered.names, pages, strict=True):
            html = renderer.page(page, frame, assets.copy, outputs, others if page is pages[-1] else None)
            files.write_if_changed(self._site / name, html)
        return rendered

    def _write(self, made: Iterable[File], known: dict[str, str]) -> dict[str, str]:
        """Returns each file's key."""
        pages = {}
        for name, made_from, render in made:
            pages[name] = "" if made_from is None else key_of(self._look, self._labels, made_from)
            if not pages[name] or known.get(name) != pages[name]:
                files.write_if_changed(self._site / name, render())
        return pages
