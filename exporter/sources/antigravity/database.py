"""A conversation's database, as steps in the form that its logs give them."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from exporter.model import Usage
from exporter.sources.antigravity.protobuf import Fields
from exporter.sources.common.base import Part
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows, select, tables
from exporter.sources.common.times import timestamp
from exporter.sources.common.uris import uri_path

_PROMPT, _REPLY = 14, 15
_VIEW, _LIST, _GREP, _COMMAND, _MCP, _GENERIC = 8, 9, 7, 21, 38, 132
_STATUSES = {3: "DONE", 6: "CANCELED", 7: "ERROR"}


class Stored(Struct):
    steps: dict[int, Json] = {}
    title: str = ""
    cwd: str | None = None
    branch: str | None = None


def rows_of(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    """Of `gen_metadata` only the names of the models: it repeats whole requests."""
    if not (present := tables(connection)):
        return
    if "trajectory_metadata_blob" in present:
        yield from select(connection, "trajectory_metadata_blob", "SELECT data FROM trajectory_metadata_blob")
    names = {}
    if "gen_metadata" in present:
        for (data,) in connection.execute("SELECT data FROM gen_metadata ORDER BY idx"):
            with suppress(ValueError):
                request = Fields(_bytes(data)).message(1)
                names[request.number(3)] = request.text(21) or request.text(19)
    yield from ({"table": "models", "row": {"number": number, "name": name}} for number, name in names.items())
    query = "SELECT idx, step_type, status, error_details, step_payload FROM steps ORDER BY idx"
    yield from select(connection, "steps", query)


def read(part: Part, notes: Notes) -> Stored:
    stored, models = Stored(), {}
    for table, row in rows(part, notes):
        with notes.guard():
            if table == "models":
                models[row["number"]] = row["name"]
            elif table == "steps":
                payload = Fields(_bytes(row["step_payload"]))
                stored.steps[row["idx"]] = _step(row, payload, models)
                stored.title = payload.message(30).text(10) or payload.message(30).text(4) or stored.title
            else:
                about = Fields(_bytes(row["data"]))
                stored.cwd = uri_path(about.message(1).text(1) or about.text(7))
                stored.branch = about.message(1).text(4) or None
    return stored


def _step(row: Json, payload: Fields, models: dict[int, str]) -> Json:
    about, kind = payload.message(5), row["step_type"]
    step: Json = {"step_index": row["idx"], "created_at": timestamp(about.message(1).number(1))}
    step["usage"] = Usage(*map(about.message(9).number, (2, 3, 5, 4)))
    if kind == _PROMPT:
        typed = payload.message(19)
        words = typed.text(2) or "".join(piece.text(1) for piece in typed.messages(3)) or typed.text(1)
        images = [(image.text(1), image.text(2)) for image in typed.messages(5)]
        return step | {"type": "USER_INPUT", "content": f"<USER_REQUEST>\n{words}\n</USER_REQUEST>", "images": images}
    if kind == _REPLY:
        reply = payload.message(20)
        calls = [{"name": call.text(2), "args": tool_input(call.text(3))} for call in reply.messages(7)]
        said = {"content": reply.text(1), "thinking": reply.text(3), "tool_calls": calls, "decoded": True}
        return step | said | {"type": "PLANNER_RESPONSE", "model": models.get(about.number(11))}
    if about.data(4) and row["status"] in _STATUSES:
        error = Fields(_bytes(row["error_details"]))
        content = error.text(9) or error.text(1) or error.text(2) or _output(kind, payload)
        result = {"content": content, "status": _STATUSES[row["status"]], "tool": about.message(4).text(2)}
        return step | result | {"type": "GENERIC", "source": "MODEL"}
    return step | {"type": "CONVERSATION_HISTORY"}


def _output(kind: int, payload: Fields) -> str:
    """Each kind of step keeps its result in a field of its own."""
    if kind == _COMMAND:
        run = payload.message(28)
        failure = f"The command failed with exit code: {run.number(6)}\n" if run.number(6) else ""
        return failure + (run.message(21).text(1) or run.text(4))
    if kind == _VIEW:
        return payload.message(14).text(4) or payload.message(14).text(9)
    if kind == _LIST:
        return "\n".join(entry.text(1) for entry in payload.message(15).messages(3))
    if kind == _GREP:
        return payload.message(13).text(5) or payload.message(13).text(3)
    if kind == _MCP:
        return payload.message(47).text(3)
    return payload.message(140).message(2).text(1) if kind == _GENERIC else ""


def _bytes(value: Any) -> bytes:
    return value.encode() if isinstance(value, str) else value or b""
