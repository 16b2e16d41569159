"""Hermes Agent: one database for each profile, and older transcripts and snapshots beside it."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Snapshot, Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes
from exporter.sources.common.stores import snapshot_of
from exporter.sources.hermes import discovery, sessions


class Hermes(Source):
    key = sessions.SOURCE_KEY
    name = "Hermes Agent"
    version = 3
    resume = "hermes --resume {id}"
    keeps_files = False
    own_memories = (".hermes.md", "HERMES.md")
    shared_memories = ("AGENTS.md",)
    discover = staticmethod(discovery.discover)

    def locations(self, home: Home) -> Iterable[Path]:
        if named := home.variable("HERMES_HOME"):
            # Inside a profile the variable names that profile.
            return [named.parent.parent if named.parent.name == "profiles" else named]
        return [home.path / ".hermes", (home.variable("LOCALAPPDATA") or home.path / "AppData/Local") / "hermes"]

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, discovery.rows_of)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return [sessions.parse(snapshot, notes)]


SOURCE = Hermes()
