"""Finds every store's share of each session, and takes that session's rows and nothing else."""

import io
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import json

from exporter.sources.common.base import Item, Part, Snapshot, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig, embedded
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json
from exporter.sources.common.sqlite import tables
from exporter.sources.common.stores import Holdings, listed, session_index, session_rows, snapshot_of
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.opencode.sessions import SESSION_TABLES, place_in_tree

_MESSAGE_TABLES = ("message", "part", "session_message")
# The diffs of one prompt have been seen to reach 330 MB.
_WITHOUT_DIFFS = (
    "CASE WHEN instr(data, '\"diffs\"') AND json_valid(data) THEN json_remove(data, '$.summary.diffs') ELSE data END"
)


def locations(home: Home, program: str) -> list[Path]:
    """The XDG folders on every system, macOS and Windows too."""
    data = (home.variable("XDG_DATA_HOME") or home.path / ".local/share") / program
    config = (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / program
    named = home.variables.get(f"{program.upper()}_DB", "").strip()
    database = Path(os.path.abspath(data / home.expand(named))) if named not in ("", ":memory:") else None
    return list(filter(None, [data, database, config, home.variable(f"{program.upper()}_CONFIG_DIR")]))


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    for root in roots:
        yield from memory_items(scan, root, "AGENTS.md")
    for id, held in holdings(roots, databases(roots, scan, "opencode"), scan).items():
        yield held.item(id, {"id": id})


def databases(roots: list[Path], scan: Scan, *programs: str) -> list[Path]:
    """Each release channel has its own."""
    by_target: dict[str, Path] = {}
    for root in roots:
        found = [Path(file.path) for file in scan.files(root, ".db") if file.name.startswith(programs)]
        for database in [root] if os.path.isfile(root) else found:
            by_target.setdefault(os.path.realpath(database), database)
    return list(by_target.values())


def holdings(roots: list[Path], databases: list[Path], scan: Scan) -> dict[str, Holdings]:
    sessions: dict[str, Holdings] = defaultdict(Holdings)
    for root in roots:
        older = [project / "storage/session" for project in scan.folders(root / "project")]
        for id, file in [*_tree(root / "storage", scan), *(pair for tree in older for pair in _tree(tree, scan))]:
            sessions[id].files.append(file)
    for database in databases:
        for id, entry in session_index(scan, database, _index).items():
            sessions[id].add_rows(database, id, entry, scan)
    return sessions


def snapshot(item: Item) -> Snapshot:
    taken = snapshot_of(item, _rows)
    for number, part in enumerate(taken.parts[: len(item.files)]):
        if place_in_tree(part.path)[0] == "session":
            taken.parts[number] = Part(part.path, partial(_without_secret, part), part.rewritten)
    return taken


def _tree(tree: Path, scan: Scan) -> Iterator[tuple[str, File]]:
    """Each file with its session. The older tree has `info/`, and its parts lie one folder deeper."""
    is_older = tree.name == "session"
    for file in scan.files(tree / "info", ".json") if is_older else scan.files(tree / "session", ".json", depth=1):
        if file.label.split("/")[-2] != "share":
            yield file.name.removesuffix(".json"), file
    for folder in scan.folders(tree / "message"):
        parts = tree / "part" / folder.name if is_older else tree / "part"
        for message in scan.files(folder, ".json"):
            yield folder.name, message
            yield from ((folder.name, file) for file in scan.files(parts / message.name[:-5], ".json"))


def _index(connection: sqlite3.Connection) -> Json:
    """Parts change in place and rows vanish while the session's own time stands still, so all of them count."""
    states: dict[str, list[object]] = defaultdict(list)
    times: dict[str, float] = defaultdict(float)
    for table in SESSION_TABLES:
        for row in listed(connection, table, "id", "title", "directory", "parent_id", "revert", "time_updated"):
            states[str(row.get("id"))].append(row)
    present = tables(connection)
    for table in [table for table in _MESSAGE_TABLES if table in present] or ["message"]:  # fails as unknown
        query = f"SELECT session_id, max(time_updated), count(*), total(time_updated % 1000003) FROM {table} GROUP BY 1"
        for id, latest, *sums in connection.execute(query):
            states[str(id)].append([table, latest, sums])
            times[str(id)] = max(times[str(id)], epoch(timestamp(latest)))
    return {id: {"revision": digest(states[id]), "modified": modified} for id, modified in times.items()}


def _rows(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    for table in SESSION_TABLES:
        yield from session_rows(connection, table, "id", session, "id", summary_diffs="NULL")
    yield from session_rows(connection, "message", "session_id", session, "rowid", data=_WITHOUT_DIFFS)
    for table in _MESSAGE_TABLES[1:]:
        yield from session_rows(connection, table, "session_id", session, "rowid")


def _without_secret(part: Part) -> io.BytesIO:
    """A shared session's file may hold the secret that controls the share."""
    data = part.read()
    if dig(session := embedded(data), "share", "secret"):
        del session["share"]["secret"]
        data = json.encode(session)
    return io.BytesIO(data)
