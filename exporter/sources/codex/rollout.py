"""Reads one rollout file, of any of the four layouts, as one stream of lines."""

import re
from collections.abc import Generator, Iterator

from msgspec import Struct

from exporter.sources.common.base import Part
from exporter.sources.common.imported import IMPORTED_FROM, origin_of
from exporter.sources.common.jsonl import json_object, records_with_offsets
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import record_time

SOURCE_KEY = "codex"

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_COMPACTED = re.compile(rb'\{[^{]{0,200}"type":\s*"compacted"')
_HISTORY = re.compile(rb',\s*"replacement_history":')
_BARE_ITEMS = ("message", "reasoning", "_call", "_output", "ghost_snapshot")


class Line(Struct):
    kind: str
    payload: Json
    time: str | None = None
    offset: int = 0
    ordinal: int | None = None


def ids_in_name(name: str) -> tuple[str, str]:
    """The thread's id and the rollout's. They are the same but for the later segments of a thread."""
    ids = _UUID.findall(name) or [name.removesuffix(".zst").rpartition(".")[0]]
    return ids[0], ids[-1]


def lines(part: Part, notes: Notes) -> Generator[Line, None, None]:
    if part.name.endswith(".json"):
        yield from _saved_object(part, notes)
        return
    for offset, record in records_with_offsets(part, notes, _without_history):
        kind = notes.text(record, "type")
        if origin := origin_of(record):
            if kind == "session_meta":
                yield Line(kind, notes.mapping(record, "payload") | {IMPORTED_FROM: origin}, offset=offset)
        elif "payload" in record:
            time, ordinal = record_time(record, notes), record.get("ordinal")
            yield Line(kind, notes.mapping(record, "payload"), time, offset, ordinal if type(ordinal) is int else None)
        elif kind.endswith(_BARE_ITEMS) or "role" in record:
            yield Line("response_item", record, offset=offset)
        elif not kind and "id" in record:
            yield Line("session_meta", record, offset=offset)
        elif "record_type" not in record:
            yield Line(kind, {}, offset=offset)


def _saved_object(part: Part, notes: Notes) -> Iterator[Line]:
    saved = json_object(part, notes)
    yield Line("session_meta", notes.mapping(saved, "session"))
    for item in notes.mappings(saved, "items"):
        yield Line("response_item", item)


def _without_history(head: bytes) -> bytes | None:
    """A `compacted` line repeats every earlier image after its summary, and can run to gigabytes."""
    if _COMPACTED.match(head) and (history := _HISTORY.search(head)):
        kept = head[: history.start()]
        return kept + b"}}\n" if b'"message"' in kept else None
    return None
