"""OpenClaw: a database for each agent, and transcripts that are older, reset, deleted, parked or in cold storage."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from exporter.sources.common.stores import snapshot_of
from exporter.sources.openclaw import discovery, messages, transcripts


class OpenClaw(Source):
    key = messages.SOURCE_KEY
    name = "OpenClaw"
    version = 3
    note = "With the Claude CLI as its back end, a session's transcript is Claude Code's, and is archived there."
    discover = staticmethod(discovery.discover)

    def locations(self, home: Home) -> Iterable[Path]:
        base = home.variable("OPENCLAW_HOME") or home.path
        profiles = [folder for folder in Scan(home, Notes()).folders(base) if folder.name.startswith(".openclaw-")]
        state = home.variable("OPENCLAW_STATE_DIR") or base / ".openclaw"
        return filter(None, [state, *profiles, base / ".clawdbot", home.variable("OPENCLAW_WORKSPACE_DIR")])

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, discovery.rows_of)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return [messages.conversation(transcripts.joined(snapshot.parts, notes), snapshot.facts, notes)]


SOURCE = OpenClaw()
