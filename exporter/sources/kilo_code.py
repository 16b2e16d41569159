"""Kilo Code: OpenCode's stores since version 7, and before that Roo Code's tasks, which it can import."""

import shlex
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation, Usage, total_usage
from exporter.sources import roo_code
from exporter.sources.common import editors
from exporter.sources.common.base import Item, Snapshot, Source, memory_items
from exporter.sources.common.builder import linked
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.stores import Holdings, listed
from exporter.sources.common.tasks import files
from exporter.sources.common.tasks.task import read_task
from exporter.sources.opencode import discovery, sessions

_IMPORTED_SESSION, _IMPORTED_MESSAGE = "ses_migrated_", "msg_migrated_"


class KiloCode(Source):
    key = "kilo-code"
    name = "Kilo Code"
    version = 2
    lasting_facts = ("from_roo",)
    resume = "kilo --session {id}"
    keeps_files = False
    own_memories = (".kilocode/rules/**/*.md", ".kilo/rules/**/*.md", ".kilocoderules")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        older = [*editors.extension_folders(home, "kilocode.kilo-code"), home.path / ".kilocode"]
        return [*discovery.locations(home, "kilo"), *older]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md")
            yield from roo_code.rules(scan, root)
        databases = discovery.databases(roots, scan, "kilo", "opencode")
        held = discovery.holdings(roots, databases, scan)
        imports: dict[str, str] = {}
        for database in databases:
            imports |= editors.recall_state(scan, "imports", database, _imports) or {}
        task_files, entries = _tasks(roots, scan)
        roos = _tasks_of_roo_code(scan) if imports else set()
        # An imported task keeps the id that it had, so that it is the same conversation before and after.
        facts: dict[str, Json] = {}
        for session, task in imports.items():
            if session in held:
                held[task] = held.pop(session)
                facts[task] = {"session": session, "from_roo": task in roos and not task_files.get(task)}
        for task, found in task_files.items():
            if found:
                held.setdefault(task, Holdings()).files += dict.fromkeys(found)
                facts[task] = facts.get(task, {}) | {"entry": entries.get(task)}
        for id, holdings in held.items():
            yield holdings.item(id, {"id": id} | facts.get(id, {}))

    def snapshot(self, item: Item) -> Snapshot:
        taken, kept = discovery.snapshot(item), {part.path for part in files.snapshot(item).parts}
        taken.parts = [part for part in taken.parts if part.path in kept or part.name not in (files.API, *files.UI)]
        return taken

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        facts, id = snapshot.facts, snapshot.facts["id"]
        of_task = [part for part in snapshot.parts if f"/tasks/{id}/" in part.path]
        session = sessions.parse(self.key, Snapshot([p for p in snapshot.parts if p not in of_task], facts), notes)
        if "session" in facts:
            session.details["resume"] = f"kilo --session {shlex.quote(facts['session'])}"
        # The import loses usage, models and pictures, so the original tells that part where it is left.
        since = [message for message in session.messages if not message.key.startswith(_IMPORTED_MESSAGE)]
        if of_task:
            task = read_task(self.key, id, of_task, facts.get("entry", {}), notes)
            task.usage = (task.usage or total_usage(task.messages) or Usage()) + (session.usage or Usage())
            task.usage = task.usage if task.usage.total else None
            task.messages += since
            task.cwd = task.cwd or session.cwd
            task.details["resume"] = session.details.get("resume", "in the editor")
            yield task
            return
        if facts.get("from_roo"):
            session.messages, session.forked_from = since, linked(roo_code.SOURCE.key, id)
        for message in session.messages:
            if message.model == "legacy":
                message.model = None
        yield session


def _imports(connection: sqlite3.Connection) -> dict[str, str]:
    """The task that each imported session was."""
    rows = listed(connection, "session", "id", "slug")
    return {r["id"]: r["slug"] for r in rows if dig_text(r, "id").startswith(_IMPORTED_SESSION) and dig_text(r, "slug")}


def _tasks(roots: list[Path], scan: Scan) -> tuple[dict[str, list[File]], dict[str, Json]]:
    of_cli = [root / "cli/global" for root in roots if root.name == ".kilocode"]
    found, entries = roo_code.tasks(roots + of_cli, scan, ["kilocode.kilo-code"], ["kilo-code.customStoragePath"])
    for store in of_cli:
        state = store / "global-state.json"
        entries |= editors.recall_file(scan, "tasks", state, lambda v: files.entries(dig(v, "taskHistory"))) or {}
    return found, entries


def _tasks_of_roo_code(scan: Scan) -> set[str]:
    quiet = Scan(scan.home, Notes())
    folders = (task for root in roo_code.SOURCE.locations(scan.home) for task in quiet.folders(root / "tasks"))
    return {folder.name for folder in folders if files.task_files(folder, quiet)}


SOURCE = KiloCode()
