"""The index as one search reads it: the site's for most documents, and the cache's for the rest."""

import json
from pathlib import Path
from typing import Any

from exporter.search.folders import CACHE_INDEX, SITE_INDEX
from exporter.search.lookup import Lookup
from exporter.search.passages import Passage, read_chunk
from exporter.search.positions import Part, Titles
from exporter.search.segment import SegmentReader


class IndexReader:
    def __init__(self, root: Path, lookup: Lookup) -> None:
        self.root, self.lookup = root, lookup
        self.segments = [SegmentReader(root / folder, *rest) for folder, *rest in lookup.segments]
        self.titles = Titles(lookup.ids, lookup.titles)
        self.parts: list[Part] = [*self.segments, self.titles]
        self._items, self._cached = dict(zip(lookup.ids, lookup.items, strict=True)), set(lookup.cached)
        self._last: tuple[str, list[Passage]] = "", []

    def item(self, id: str) -> dict[str, Any]:
        """Its item of `list --json`."""
        return dict(json.loads(self._items[id]))

    def passages(self, id: str, chunk: str) -> list[Passage]:
        if self._last[0] != chunk:
            self._last = chunk, read_chunk(self.root / (CACHE_INDEX if id in self._cached else SITE_INDEX), chunk)
        return self._last[1]
