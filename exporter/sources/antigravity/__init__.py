"""Antigravity: for each conversation a database of protobuf steps, and logs of the same steps in JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.antigravity import database, discovery, steps
from exporter.sources.common.base import Item, Snapshot, Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes
from exporter.sources.common.stores import snapshot_of


class Antigravity(Source):
    key = steps.SOURCE_KEY
    name = "Antigravity"
    version = 2
    resume = "agy --conversation {id}"
    own_memories = (".agent/rules/**/*.md", ".agents/rules/**/*.md")
    shared_memories = ("AGENTS.md",)
    discover = staticmethod(discovery.discover)

    def locations(self, home: Home) -> Iterable[Path]:
        return [home.path / ".gemini" / name for name in ("antigravity-cli", *steps.EDITOR_FOLDERS)]

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, database.rows_of)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        yield steps.conversation(snapshot, notes)


SOURCE = Antigravity()
