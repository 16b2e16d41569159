"""Reads an agent's SQLite store while the agent writes to it, and leaves nothing in its folder."""

import base64
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any, TypeVar

from msgspec import json

from exporter.files import long_path, plain_path
from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Failure, Json, Notes, Problem, SourceError

T = TypeVar("T")
_TRIES = 5
_BUSY_SECONDS = 2


def database_files(scan: Scan, path: str | Path) -> list[File]:
    """The database with its write-ahead log, where a change may be all there is; empty if there is no database."""
    main = scan.file(path)
    return [main, *scan.named(Path(path).parent, f"{Path(path).name}-wal")] if main else []


def read_database(path: str | Path, read: Callable[[sqlite3.Connection], T]) -> T:
    """Call `read` on one consistent state of the database. It may be called again, so it must only return values.

    Raises SourceError if the database is locked, corrupt, encrypted or of an unknown layout.
    """
    path = Path(long_path(os.path.realpath(path)))
    with open_regular(path) as file:
        header = file.read(20)
    if header and not header.startswith(b"SQLite format 3\0"):
        if len(set(header)) > 16 and not header.isascii():
            raise _failure(path, "encrypted", "the database is encrypted", "Export the history from the agent itself.")
        raise _failure(path, "corrupt", "not an SQLite database", "Restore it from a backup.")
    for tries_left in reversed(range(_TRIES)):
        before = _stamp(path)
        _, log, shared = before
        locking = bool(log and shared) or not (log or header[18:19] == b"\x02")
        try:
            if locking:
                return _read(path, "mode=ro&readonly_shm=1", read)
            # Opened in the usual way, a database in WAL mode would get new files beside it.
            result = _read_copy(path, read) if log else _read(path, "immutable=1", read)
            if _stamp(path) == before:
                return result
        except (sqlite3.Error, FileNotFoundError) as error:
            if not tries_left or _stamp(path) == before:
                raise _explain(path, error) from None
    raise _failure(path, "locked", "the database kept changing while it was read", "Build again in a moment.")


def tables(connection: sqlite3.Connection) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def select(connection: sqlite3.Connection, table: str, query: str, *parameters: Any) -> Iterator[Json]:
    """The rows of a query as `{"table": …, "row": {column: value}}`. Binary values become `{"base64": …}`."""
    cursor = connection.execute(query, parameters)
    columns = [column[0] for column in cursor.description]
    for row in cursor:
        yield {"table": table, "row": dict(zip(columns, map(_plain, row), strict=True))}


def rows_part(path: str, rows: Iterable[Json]) -> Part:
    """The raw copy of what `select` gave."""
    return Part.of_bytes(path, b"".join(json.encode(row) + b"\n" for row in rows))


def rows(part: Part, notes: Notes) -> Iterator[tuple[str, Json]]:
    """Each table name and row of a `rows_part`. A binary value comes back as text if it is UTF-8, else as bytes."""
    for record in records(part, notes):
        row = notes.mapping(record, "row")
        yield (
            notes.text(record, "table"),
            {k: base64.b64decode(v["base64"]) if isinstance(v, dict) else v for k, v in row.items()},
        )


def _plain(value: Any) -> Any:
    if not isinstance(value, bytes):
        return value
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


def address(path: PurePath) -> str:
    """SQLite refuses a host after `file://`, so a network path keeps its own two slashes after those."""
    uri = PureWindowsPath(plain_path(str(path))).as_uri() if isinstance(path, PureWindowsPath) else path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def _read(path: Path, options: str, read: Callable[[sqlite3.Connection], T]) -> T:
    uri = f"{address(path)}?{options}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute("BEGIN")
        return read(connection)


def _read_copy(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        copy = Path(scratch, "copy.db")
        shutil.copyfile(path, copy)
        shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        return _read(copy, "mode=rw", read)


def _stamp(path: Path) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for suffix in ("", "-wal", "-shm"):
        try:
            found = os.stat(f"{path}{suffix}")
            stamps.append((found.st_size, found.st_mtime_ns))
        except FileNotFoundError:
            stamps.append(None)
    return stamps


def _explain(path: Path, error: Exception) -> SourceError:
    text = str(error)
    if "locked" in text or "busy" in text:
        return _failure(path, "locked", "the database is locked", "Close the agent and build again.")
    if "no such" in text:
        return _failure(path, "unknown version", f"the database has an unknown layout ({text})", "Update convexport.")
    if "unable to open" in text or "readonly" in text:
        return _failure(path, "no permission", text, "Make the database and the files beside it readable.")
    return _failure(path, "corrupt", f"the database is damaged ({text})", "Restore it from a backup.")


def _failure(path: Path, kind: Failure, cause: str, advice: str) -> SourceError:
    return SourceError(Problem(str(path), None, cause, advice, kind))
