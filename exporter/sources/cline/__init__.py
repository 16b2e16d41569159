"""Cline: tasks, from the extension and the first CLI, and sessions, from the SDK that replaces both."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.cline import sessions
from exporter.sources.common import editors
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source, memory_items
from exporter.sources.common.dig import dig
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.tasks import files
from exporter.sources.common.tasks.task import read_task

EXTENSIONS = ("saoudrizwan.claude-dev", "saoudrizwan.cline-nightly")
RULES = ("**/*.md", "**/*.txt")


class Cline(Source):
    key = "cline"
    name = "Cline"
    version = 3
    resume = "cline --id {id}"
    note = "With SSH, WSL or a container, the tasks are on the remote side: build there, or add that home with --home."
    snapshot = staticmethod(files.snapshot)

    def locations(self, home: Home) -> Iterator[Path]:
        cline = home.variable("CLINE_DIR") or home.path / ".cline"
        yield from editors.extension_folders(home, *EXTENSIONS)
        yield home.variable("CLINE_DATA_DIR") or cline / "data"
        yield from home.named("CLINE_SESSION_DATA_DIR")
        yield from (cline / "rules", home.path / "Documents/Cline/Rules")
        if os.path.isdir(synced := home.path / "OneDrive/Documents/Cline/Rules"):
            yield synced

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        found: defaultdict[str, list[File]] = defaultdict(list)
        entries: dict[str, Json] = {}
        for root in roots:
            if root.name.lower() == "rules":
                yield from memory_items(scan, root, *RULES)
                continue
            if root.parent.name == "globalStorage":
                entries = (editors.recall_state(scan, "tasks", root.parent / editors.STATE, _history) or {}) | entries
            entries |= editors.recall_file(scan, "tasks", root / "state/taskHistory.json", files.entries) or {}
            for folder in scan.folders(root / "tasks"):
                found[folder.name] += files.task_files(folder, scan)
            # A task that was resumed as a session keeps its id, so the two make one item.
            holds_sessions = root == scan.home.variable("CLINE_SESSION_DATA_DIR")
            for folder in scan.folders(root if holds_sessions else root / "sessions"):
                found[folder.name] += sessions.session_files(folder, scan)
        if roots:  # other agents read this file too, so it is no sign of Cline
            yield from memory_items(scan, scan.home.path, ".agents/AGENTS.md")
        yield from files.items(found, entries)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        patterns = [f"{rules}/{pattern}" for rules in (".clinerules", ".cline/rules") for pattern in RULES]
        if self.key in folder.sources:
            patterns += ["AGENTS.md", ".clinerules"]
        elif "roo-code" not in folder.sources:
            patterns.append(".clinerules")
        return memory_items(scan, folder.path, *patterns, cwd=folder.cwd)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        name, entry = snapshot.facts["id"], snapshot.facts["entry"]
        of_session = [part for part in snapshot.parts if sessions.is_session_file(part.name, name)]
        task = read_task(self.key, name, [part for part in snapshot.parts if part not in of_session], entry, notes)
        if all("/globalStorage/" in part.path for part in snapshot.parts):  # the command sees its own tasks only
            task.details["resume"] = "in the editor"
        yield from sessions.read(task, of_session, notes)


def _history(connection: sqlite3.Connection) -> dict[str, Json]:
    """Where the index was before 3.28."""
    return files.entries(dig(editors.state_value(connection, EXTENSIONS[0]), "taskHistory"))


SOURCE = Cline()
