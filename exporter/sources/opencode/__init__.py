"""OpenCode: two generations of JSON trees and two of SQLite tables. Each migration leaves the old store behind."""

import os
from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Snapshot, Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes
from exporter.sources.opencode import discovery, messages, sessions


class OpenCode(Source):
    key = messages.SOURCE_KEY
    name = "OpenCode"
    version = 2
    resume = "opencode --session {id}"
    shared_memories = ("AGENTS.md", "CONTEXT.md")
    discover = staticmethod(discovery.discover)
    snapshot = staticmethod(discovery.snapshot)

    def locations(self, home: Home) -> Iterable[Path]:
        # The XDG folders on every system, macOS and Windows too.
        data = (home.variable("XDG_DATA_HOME") or home.path / ".local/share") / "opencode"
        config = (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / "opencode"
        named = home.variables.get("OPENCODE_DB", "").strip()
        database = Path(os.path.abspath(data / home.expand(named))) if named not in ("", ":memory:") else None
        return filter(None, [data, database, config, home.variable("OPENCODE_CONFIG_DIR")])

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return [sessions.parse(snapshot, notes)]


SOURCE = OpenCode()
