"""DSH's optional SQLite store. A session's rows are copied out in the form of its log."""

import base64
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import json
from zstandard import ZstdError

from exporter.sources.common.base import Part
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import embedded
from exporter.sources.common.editors import beside
from exporter.sources.common.home import Scan
from exporter.sources.common.jsonl import loads, unpacked
from exporter.sources.common.notes import Json, SourceError
from exporter.sources.common.sqlite import read_database, tables
from exporter.sources.common.stores import session_index, session_rows
from exporter.sources.common.times import epoch, timestamp

_HEADER = {
    "id": "id", "version": "version", "created_at": "createdAt", "cwd": "cwd", "origin": "origin",
    "parent_session": "parentSession", "seed_length": "seedLength", "delegation_depth": "delegationDepth",
    "agent_preset": "agentPreset",
}  # fmt: skip


def sessions(database: Path, scan: Scan) -> Iterator[tuple[Json, Json]]:
    """For each session, where it lies, and its `revision` and when it was `modified`."""
    for id, entry in session_index(scan, database, _index).items():
        folder = beside(scan.home.label(database), id).removesuffix(".jsonl")
        yield {"database": str(database), "session": id, "label": f"{folder}/session.jsonl"}, entry


def log_part(place: Json) -> Part:
    data = read_database(place["database"], lambda connection: _log(connection, place["session"]))
    return Part.of_bytes(place["label"], data)


def _index(connection: sqlite3.Connection) -> Json:
    if not {"sessions", "events"} <= tables(connection):  # other plugins keep databases in the same folder
        return {}
    query = "SELECT session_id, count(*), max(seq), max(time) FROM events GROUP BY 1"
    return {
        str(id): {"revision": digest(sums), "modified": epoch(timestamp(sums[-1]))}
        for id, *sums in connection.execute(query)
    }


def _log(connection: sqlite3.Connection, session: str) -> bytes:
    records: list[Json] = []
    for found in session_rows(connection, "sessions", "id", session, "id"):
        fields = {name: found["row"].get(column) for column, name in _HEADER.items()}
        records.append({"type": "session"} | {name: value for name, value in fields.items() if value is not None})
    query = "SELECT type, seq, time, data, surface_op FROM events WHERE session_id = ? ORDER BY seq"
    for kind, number, time, data, surface in connection.execute(query, (session,)):
        record = {"type": kind, "seq": number, "time": time, "data": _data(data)}
        records.append(record | {"surfaceOp": embedded(surface)} if surface else record)
    return b"".join(json.encode(record) + b"\n" for record in records)


def _data(stored: str | bytes) -> Any:
    """From 4 KiB it is compressed. What is damaged stays as text, which parsing reports."""
    if not isinstance(stored, bytes):
        return value if (value := embedded(stored)) is not None else stored
    with suppress(ValueError, ZstdError, SourceError), unpacked(Part.of_bytes("data.zst", stored)) as stream:
        return loads(stream.read())
    return base64.b64encode(stored).decode()
