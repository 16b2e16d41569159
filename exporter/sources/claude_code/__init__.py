"""Claude Code: one JSON Lines transcript per session, with sub-agents and large outputs in files beside it."""

from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.claude_code import discovery, names, session
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.memories import memory_items
from exporter.sources.common.notes import Notes

PROJECT_MEMORIES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")


class ClaudeCode(Source):
    key = names.SOURCE_KEY
    name = "Claude Code"
    resume = "claude --resume {id}"
    note = (
        "Claude Code deletes transcripts after 30 days, without warning. "
        "Build more often than that, or raise cleanupPeriodDays in its settings.json."
    )

    def locations(self, home: Home) -> Iterable[Path]:
        named = [folder for folder in map(home.variable, ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECTS_DIR")) if folder]
        return named or [home.path / ".claude", home.path / ".config" / "claude"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return discovery.discover(roots, scan)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        # For a session started in the home folder, `.claude/` is the agent's root, whose memories apply everywhere.
        patterns = PROJECT_MEMORIES[:2] if folder.path == scan.home.path else PROJECT_MEMORIES
        return memory_items(scan, folder.path, *patterns, cwd=folder.cwd)

    def snapshot(self, item: Item) -> Snapshot:
        snapshot = super().snapshot(item)
        snapshot.parts += discovery.outputs_of_agent(item)
        return snapshot

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return session.parse(snapshot, notes)


SOURCE = ClaudeCode()
