"""Hermes Agent: one database for each profile, and older transcripts and snapshots beside it."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.memories import memory_items
from exporter.sources.common.notes import Notes
from exporter.sources.common.stores import snapshot_of
from exporter.sources.hermes import discovery, sessions


class Hermes(Source):
    key = sessions.SOURCE_KEY
    name = "Hermes Agent"
    resume = "hermes --resume {id}"

    def locations(self, home: Home) -> Iterable[Path]:
        if named := home.variable("HERMES_HOME"):
            # Inside a profile the variable names that profile.
            return [named.parent.parent if named.parent.name == "profiles" else named]
        return [home.path / ".hermes", (home.variable("LOCALAPPDATA") or home.path / "AppData/Local") / "hermes"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return discovery.discover(roots, scan)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        shared = ["AGENTS.md"] if self.key in folder.sources else []
        return memory_items(scan, folder.path, ".hermes.md", "HERMES.md", *shared, cwd=folder.cwd)

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, discovery.rows_of)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return [sessions.parse(snapshot, notes)]


SOURCE = Hermes()
