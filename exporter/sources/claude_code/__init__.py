"""Claude Code: one JSON Lines transcript per session, with sub-agents and large outputs in files beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.claude_code import cowork, discovery, forks, names, session
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source, memory_items
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes

PROJECT_MEMORIES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")


class ClaudeCode(Source):
    key = names.SOURCE_KEY
    name = "Claude Code"
    version = 3
    lasting_facts = (forks.FACT,)
    resume = "claude --resume {id}"
    note = (
        "Claude Code deletes transcripts after 30 days, without warning. "
        "Build more often than that, or raise cleanupPeriodDays in its settings.json."
    )

    def locations(self, home: Home) -> Iterable[Path]:
        usual = [home.path / ".claude", home.path / ".config" / "claude"]
        return [*(home.named("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECTS_DIR") or usual), *cowork.locations(home)]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        yield from discovery.discover([root for root in roots if root.name != cowork.FOLDER], scan)
        yield from cowork.discover([root for root in roots if root.name == cowork.FOLDER], scan)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        return cowork.parse(snapshot, notes) if "cowork" in snapshot.facts else session.parse(snapshot, notes)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        # For a session started in the home folder, `.claude/` is the agent's root, whose memories apply everywhere.
        patterns = PROJECT_MEMORIES[:2] if folder.path == scan.home.path else PROJECT_MEMORIES
        return memory_items(scan, folder.path, *patterns, cwd=folder.cwd)

    def snapshot(self, item: Item) -> Snapshot:
        snapshot = super().snapshot(item)
        snapshot.parts += discovery.outputs_of_agent(item)
        return snapshot


SOURCE = ClaudeCode()
