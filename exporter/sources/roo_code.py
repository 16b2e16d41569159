"""Roo Code: Cline's tasks, in any editor, under a custom path, or from its own CLI."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common import editors
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source, memory_items
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.tasks import files
from exporter.sources.common.tasks.task import read_task

EXTENSIONS = ("rooveterinaryinc.roo-cline", "rooveterinaryinc.roo-code-nightly")
STATE_KEYS = ("RooVeterinaryInc.roo-cline", "RooVeterinaryInc.roo-code-nightly")
CUSTOM_PATH_SETTINGS = ("roo-cline.customStoragePath", "roo-code-nightly.customStoragePath")


class RooCode(Source):
    key = "roo-code"
    name = "Roo Code"
    version = 3
    resume = "roo --session-id {id}"
    note = "Only tasks of the CLI can be resumed by command. Sub-tasks from before 3.27 have no link to their parent."
    snapshot = staticmethod(files.snapshot)

    def locations(self, home: Home) -> Iterable[Path]:
        return [
            *editors.extension_folders(home, *EXTENSIONS),
            home.path / ".vscode-mock/global-storage",
            home.path / ".roo",
        ]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        for root in roots:
            yield from rules(scan, root)
        yield from files.items(*tasks(roots, scan))

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterator[Item]:
        yield from rules(scan, folder.path / ".roo", folder.cwd)
        if self.key in folder.sources:
            names = [file.name for file in scan.files(folder.path) if file.name.startswith(".roorules-")]
            names += ["AGENTS.md", "AGENT.md", "AGENTS.local.md"]
            if "cline" not in folder.sources:
                names.append(".clinerules")
            yield from memory_items(scan, folder.path, *names, cwd=folder.cwd)
        yield from memory_items(scan, folder.path, ".roorules", cwd=folder.cwd)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        task = read_task(self.key, snapshot.facts["id"], snapshot.parts, snapshot.facts["entry"], notes)
        if not any(".vscode-mock/" in part.path for part in snapshot.parts):  # the command sees its own tasks only
            task.details["resume"] = "in the editor"
        yield task


def tasks(
    roots: list[Path],
    scan: Scan,
    state_keys: Sequence[str] = STATE_KEYS,
    settings: Sequence[str] = CUSTOM_PATH_SETTINGS,
) -> tuple[dict[str, list[File]], dict[str, Json]]:
    """Each task's files, and each one's entry in the history. Kilo Code, a fork, has its own keys."""
    found: defaultdict[str, list[File]] = defaultdict(list)
    entries: dict[str, Json] = {}
    stores = list(roots)
    for root in roots:
        if root.parent.name == "globalStorage":
            stores += _custom_paths(root.parents[1], scan, settings)
            state = root.parent / editors.STATE
            entries |= editors.recall_state(scan, f"tasks {state_keys[0]}", state, partial(_history, state_keys)) or {}
    for store in dict.fromkeys(stores):
        index = editors.recall_file(
            scan, "tasks", store / "tasks/_index.json", lambda v: files.entries(dig(v, "entries"))
        )
        entries |= index or {}
        for folder in scan.folders(store / "tasks"):
            found[folder.name] += files.task_files(folder, scan)
    return found, entries


def rules(scan: Scan, roo: Path, cwd: str | None = None) -> Iterator[Item]:
    for folder in scan.folders(roo):
        if folder.name.partition("-")[0] == "rules":
            yield from memory_items(scan, folder, "**/*.md", "**/*.txt", cwd=cwd)


def _history(keys: Sequence[str], connection: sqlite3.Connection) -> dict[str, Json]:
    """Only the history: the same row holds the settings of providers, with their headers."""
    rows = [editors.state_value(connection, key) for key in keys]
    return {name: entry for row in rows for name, entry in files.entries(dig(row, "taskHistory")).items()}


def _custom_paths(user: Path, scan: Scan, settings: Sequence[str]) -> Iterator[Path]:
    named = editors.recall_file(
        scan,
        f"storage {settings[0]}",
        user / "settings.json",
        lambda v: [dig_text(v, name).strip() for name in settings],
    )
    return filter(None, map(scan.home.located, filter(None, named or ())))


SOURCE = RooCode()
