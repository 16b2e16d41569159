"""Kimi Code, and the Kimi CLI before it. A session that was migrated from one to the other is one conversation."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.memories import memory_items
from exporter.sources.common.notes import Notes
from exporter.sources.kimi import discovery, session


class Kimi(Source):
    key = session.SOURCE_KEY
    name = "Kimi"
    resume = "kimi --session {id}"
    note = "Kimi CLI records no model names. In Kimi Code, the id of a migrated session starts with `ses_`."

    def locations(self, home: Home) -> Iterable[Path]:
        return [
            home.variable("KIMI_CODE_HOME") or home.path / ".kimi-code",
            home.variable("KIMI_SHARE_DIR") or home.path / ".kimi",
        ]

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return discovery.discover(roots, scan)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        shared = ["AGENTS.md"] if self.key in folder.sources else []
        return memory_items(scan, folder.path, *shared, ".kimi-code/AGENTS.md", ".kimi/AGENTS.md", cwd=folder.cwd)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return session.parse(snapshot, notes)


SOURCE = Kimi()
