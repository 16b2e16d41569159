"""Claude Code: one JSON Lines transcript per session, with sub-agents and large outputs in files beside it."""

from collections.abc import Iterable
from pathlib import Path

from exporter.sources.claude_code import discovery, names, session
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source, memory_items
from exporter.sources.common.home import Home, Scan

PROJECT_MEMORIES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")


class ClaudeCode(Source):
    key = names.SOURCE_KEY
    name = "Claude Code"
    version = 2
    resume = "claude --resume {id}"
    note = (
        "Claude Code deletes transcripts after 30 days, without warning. "
        "Build more often than that, or raise cleanupPeriodDays in its settings.json."
    )
    discover = staticmethod(discovery.discover)
    parse = staticmethod(session.parse)

    def locations(self, home: Home) -> Iterable[Path]:
        return home.named("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECTS_DIR") or [
            home.path / ".claude",
            home.path / ".config" / "claude",
        ]

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        # For a session started in the home folder, `.claude/` is the agent's root, whose memories apply everywhere.
        patterns = PROJECT_MEMORIES[:2] if folder.path == scan.home.path else PROJECT_MEMORIES
        return memory_items(scan, folder.path, *patterns, cwd=folder.cwd)

    def snapshot(self, item: Item) -> Snapshot:
        snapshot = super().snapshot(item)
        snapshot.parts += discovery.outputs_of_agent(item)
        return snapshot


SOURCE = ClaudeCode()
