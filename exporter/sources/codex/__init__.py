"""Codex: one or more rollout files per thread, in four layouts, live, archived or compressed."""

from collections.abc import Iterable
from pathlib import Path

from exporter.sources.codex import discovery, forks, rollout, segments
from exporter.sources.common.base import Item, ProjectFolder, Source, memory_items
from exporter.sources.common.home import Home, Scan


class Codex(Source):
    key = rollout.SOURCE_KEY
    name = "Codex"
    version = 3
    resume = "codex resume {id}"
    note = "Codex stores most reasoning encrypted. Only the summaries of it can be archived."
    discover = staticmethod(discovery.discover)
    snapshot = staticmethod(forks.snapshot)
    parse = staticmethod(segments.parse)

    def locations(self, home: Home) -> Iterable[Path]:
        return home.named("CODEX_HOME", "CODEX_SESSIONS_DIR") or [home.path / ".codex"]

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        # Many agents read AGENTS.md, and each archives it where it has worked. Claude Code only imports it.
        shared = ["AGENTS.md"] if self.key in folder.sources or folder.sources == {"claude-code"} else []
        return memory_items(scan, folder.path, *shared, "AGENTS.override.md", cwd=folder.cwd)


SOURCE = Codex()
