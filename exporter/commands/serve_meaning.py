"""Searches by meaning for the page that `convexport serve` shows."""

import threading
from pathlib import Path
from typing import Any

from exporter.archive.filters import Filters
from exporter.errors import ConvexportError
from exporter.search.finder import search

_PATIENCE = 1  # seconds
_MOST_HITS = 50


class MeaningSearch:
    """One search runs at a time. The first may take minutes, so the page gets its progress and asks again."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._thread: threading.Thread | None = None
        self._status = ""
        self._finished: tuple[dict[str, str], dict[str, Any]] | None = None

    def answer(self, given: dict[str, str]) -> dict[str, Any]:
        """`items` and `notes`, or `waiting`."""
        given = {name: given[name] for name in ("q", "in", *Filters._fields) if name in given}
        with self._lock:
            if not (self._thread and self._thread.is_alive()) and not (self._finished and self._finished[0] == given):
                self._status = "Searching…"
                self._thread = threading.Thread(target=self._search, args=(given,), daemon=True)
                self._thread.start()
            if self._thread:
                self._thread.join(_PATIENCE)
            if not self._finished or self._finished[0] != given:
                return {"waiting": self._status}
            result, self._finished = self._finished[1], None
            return result

    def _search(self, given: dict[str, str]) -> None:
        result: dict[str, Any] = {"notes": ["The search failed. `convexport search --match meaning` tells why."]}
        try:
            hits = search(
                self._root,
                given.get("q", ""),
                Filters(*map(given.get, Filters._fields)),
                match="meaning",
                within=given.get("in"),
                limit=_MOST_HITS,
                progress=lambda stage, done, total: self._tell(f"{stage}: {done:,} of {total:,} conversations…"),
                say=self._tell,
            )
            result = {"items": [hit.item() for hit in hits], "notes": hits.notes}
        except ConvexportError as error:
            result = {"notes": [str(error)]}
        finally:
            self._finished = given, result

    def _tell(self, status: str) -> None:
        self._status = status
