"""Gemini CLI: sessions as JSON or JSON Lines, and saved chats, in a folder for each project."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.memories import memory_items
from exporter.sources.common.notes import Notes
from exporter.sources.gemini_cli import discovery, logs, sessions


class GeminiCli(Source):
    key = logs.SOURCE_KEY
    name = "Gemini CLI"
    resume = "gemini --resume {id}"
    note = (
        "Gemini CLI deletes sessions after 30 days by default (general.sessionRetention): build more often than that."
    )

    def locations(self, home: Home) -> Iterable[Path]:
        return [(home.variable("GEMINI_CLI_HOME") or home.path) / ".gemini"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return discovery.discover(roots, scan)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        return memory_items(scan, folder.path, "GEMINI.md", cwd=folder.cwd)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return sessions.parse(snapshot, notes)


SOURCE = GeminiCli()
