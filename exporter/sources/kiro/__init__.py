"""Kiro: logs of the CLI, rows of its older database, the editor's older sessions, and the folders that both share."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Snapshot, Source, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.editors import user_folders
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import select, tables
from exporter.sources.common.stores import Holdings, session_index, session_rows, snapshot_of
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.kiro import cli, editor, events

_DATABASE = "data.sqlite3"
_ID_IN_VALUE = "CASE WHEN json_valid(value) THEN json_extract(value, '$.conversation_id') END"


class Kiro(Source):
    key = "kiro"
    name = "Kiro"
    resume = "kiro-cli chat --resume-id {id}"
    own_memories = (".kiro/steering/**/*.md",)
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        names = (folder / ("Kiro-Cli" if folder.name == "Local" else "kiro-cli") for folder in home.data_folders())
        users = [*user_folders(home, "Kiro"), home.path / ".kiro-server/data/User"]
        storages = (user / "globalStorage" / editor.EXTENSION for user in users)
        return [home.variable("KIRO_HOME") or home.path / ".kiro", *names, *storages]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        holdings: dict[str, Holdings] = defaultdict(Holdings)
        facts: dict[str, Json] = defaultdict(dict)
        for root in roots:
            if root.name == editor.EXTENSION:
                for id, files, listed in editor.sessions(root, scan):
                    facts[id] = listed
                    holdings[id].files += files
                continue
            yield from memory_items(scan, root, "steering/**/*.md")
            for file in scan.files(root / "sessions/cli", (".jsonl", ".json")):
                holdings[file.name.partition(".")[0]].files.append(file)
            for workspace in scan.folders(root / "sessions"):
                for folder in scan.folders(workspace):
                    if files := scan.named(folder, events.LOG, events.ABOUT):
                        holdings[folder.name].files += files
            for id, entry in session_index(scan, root / _DATABASE, _index).items():
                holdings[id].add_rows(root / _DATABASE, id, entry, scan)
        for id, held in holdings.items():
            yield held.item(id, {"id": id, **facts[id]})

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, _rows)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        """Resuming copies a conversation from one store to the next. The copy that went furthest counts."""
        id = snapshot.facts["id"]
        rows = [part for part in snapshot.parts if part.name.startswith(_DATABASE)]
        shared = [part for part in snapshot.parts if part.name in (events.LOG, events.ABOUT)]
        in_editor = [part for part in snapshot.parts if editor.holds(part)]
        logs = [part for part in snapshot.parts if part not in rows + shared + in_editor]
        copies = []
        stores = ((cli.from_rows, rows), (cli.from_log, logs), (events.read, shared), (editor.read, in_editor))
        started = snapshot.facts.get("started")
        for read, parts in stores:
            if parts:
                with notes.guard(parts[-1].path):
                    copies.append(read(Conversation(self.key, id, [], started=started), parts, notes))
        yield from sorted(copies, key=lambda copy: len(copy.messages))[-1:]


def _index(connection: sqlite3.Connection) -> Json:
    """The oldest table keeps one conversation for each folder."""
    present, found = tables(connection), {}
    if "conversations" in present:
        for id, size in connection.execute(f"SELECT {_ID_IN_VALUE}, length(value) FROM conversations"):
            if id:
                found[str(id)] = {"revision": str(size), "modified": 0.0}
    if "conversations_v2" in present:
        query = "SELECT conversation_id, max(updated_at), total(length(value)) FROM conversations_v2 GROUP BY 1"
        for id, updated, size in connection.execute(query):
            found[str(id)] = {"revision": digest([updated, size]), "modified": epoch(timestamp(updated))}
    return found


def _rows(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    """The same database holds the tokens of the account."""
    rows = list(session_rows(connection, "conversations_v2", "conversation_id", session, "updated_at"))
    query = f"SELECT key, value FROM conversations WHERE {_ID_IN_VALUE} = ?"
    yield from rows or select(connection, "conversations", query, session)


SOURCE = Kiro()
