"""Databases that hold many sessions in plain tables, whose columns come and go between versions."""

import io
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.base import Item, Part, Snapshot
from exporter.sources.common.editors import beside, recall_state
from exporter.sources.common.home import File, Scan
from exporter.sources.common.notes import Json
from exporter.sources.common.sqlite import read_database, rows_part, select, tables

RowReader = Callable[[sqlite3.Connection, str], Iterable[Json]]


class Holdings(Struct):
    """Everything that holds a piece of one conversation."""

    files: list[File] = []
    places: list[Json] = []
    modified: float = 0

    def add_rows(self, database: Path, session: str, entry: Json, scan: Scan) -> None:
        """`entry` is what an index says of the session: its `revision`, and when it was `modified`."""
        label = beside(scan.home.label(database), session)
        self.places.append({"database": str(database), "session": session, "label": label, "at": entry["revision"]})
        self.modified = max(self.modified, entry["modified"])

    def item(self, key: str, facts: Json) -> Item:
        revision = " ".join(f"{place['label']} {place['at']}" for place in self.places)
        modified = max([self.modified, *(file.mtime_ns / 1e9 for file in self.files)])
        known = {name: value for name, value in facts.items() if value}
        return Item(key, self.files, known, revision, self.places or None, modified)


def session_index(scan: Scan, database: Path, index: Callable[[sqlite3.Connection], Json]) -> Json:
    """What `index` says of each session. Empty for a database that is new, or that fails, which is reported."""
    return recall_state(scan, "sessions", database, lambda opened: index(opened) if tables(opened) else {}) or {}


def snapshot_of(item: Item, reader: RowReader) -> Snapshot:
    """Rows are read when their part is opened, so that a database that fails costs that part alone."""

    def part(place: Json) -> Part:
        def read(connection: sqlite3.Connection) -> bytes:
            return rows_part(place["label"], reader(connection, place["session"])).read()

        return Part(place["label"], lambda: io.BytesIO(read_database(place["database"], read)), rewritten=True)

    return Snapshot([*map(Part.of_file, item.files), *map(part, item.locator or ())], item.facts)


def columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """Empty if there is no such table."""
    return [column[1] for column in connection.execute(f"PRAGMA table_info({table})")]


def listed(connection: sqlite3.Connection, table: str, *wanted: str) -> Iterator[Json]:
    """Every row of the table, with those of the `wanted` columns that it has."""
    present = columns(connection, table)
    if names := ", ".join(f'"{name}"' for name in wanted if name in present):
        yield from (found["row"] for found in select(connection, table, f"SELECT {names} FROM {table}"))


def named_rows(connection: sqlite3.Connection, table: str, column: str, session: str, *wanted: str) -> Iterator[Json]:
    """One session's rows with only the `wanted` columns, for a table whose others hold settings."""
    present = columns(connection, table)
    if names := ", ".join(f'"{name}"' for name in wanted if name in present):
        yield from select(connection, table, f"SELECT {names} FROM {table} WHERE {column} = ?", session)


def session_rows(
    connection: sqlite3.Connection, table: str, column: str, session: str, order: str, **instead: str
) -> Iterator[Json]:
    """One session's rows, if there is such a table. `instead` gives the SQL that stands for a column."""
    if present := columns(connection, table):
        quoted = ('"' + name.replace('"', '""') + '"' for name in present)
        names = ", ".join(f"{instead.get(name[1:-1], name)} AS {name}" for name in quoted)
        yield from select(
            connection, table, f"SELECT {names} FROM {table} WHERE {column} = ? ORDER BY {order}", session
        )
