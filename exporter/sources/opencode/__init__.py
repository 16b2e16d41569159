"""OpenCode: two generations of JSON trees and two of SQLite tables. Each migration leaves the old store behind."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Snapshot, Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes
from exporter.sources.opencode import discovery, sessions


class OpenCode(Source):
    key = "opencode"
    name = "OpenCode"
    version = 3
    resume = "opencode --session {id}"
    keeps_files = False
    shared_memories = ("AGENTS.md", "CONTEXT.md")
    discover = staticmethod(discovery.discover)
    snapshot = staticmethod(discovery.snapshot)

    def locations(self, home: Home) -> Iterable[Path]:
        return discovery.locations(home, "opencode")

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return [sessions.parse(self.key, snapshot, notes)]


SOURCE = OpenCode()
