"""Reads a session's entries from every place that holds them, and tells which are on the live branch."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct
from zstandard import ZstdError

from exporter.sources.common.base import Part
from exporter.sources.common.builder import ContentKeys, digest
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.jsonl import loads, records, unpacked
from exporter.sources.common.notes import Json, Notes, SourceError
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp

DATABASE = "openclaw-agent.sqlite"
ARCHIVES = ("session_transcript_archives", "session_transcript_cold_archives")

_ZSTD = b"\x28\xb5\x2f\xfd"
_ON_A_BRANCH = (
    "message", "compaction", "reset", "branch_summary", "custom", "custom_message", "label", "model_change",
    "thinking_level_change", "session_info",
)  # fmt: skip


class TreeEntry(Struct):
    id: str
    data: Json
    path: str
    line: int | None
    rewound: bool = False


def joined(parts: list[Part], notes: Notes) -> list[TreeEntry]:
    """Each entry once. Where transcripts differ, the one that goes furthest decides."""
    transcripts: list[list[TreeEntry]] = []
    for part in parts:
        with notes.guard(part.path):
            for data in _in_rows(part, notes) if part.name.startswith(DATABASE) else [in_file(part, notes)]:
                transcripts.append(_marked(data, notes))
    entries: dict[str, TreeEntry] = {}
    for transcript in sorted(transcripts, key=_reach):
        entries |= {entry.id: entry for entry in transcript}
    # A fault has written whole histories again as a branch, under new ids but with the old times.
    first: dict[str, TreeEntry] = {}
    for id, entry in entries.items():
        message = entry.data.get("message")
        said = [dig(message, name) for name in ("timestamp", "role", "toolCallId", "content")]
        original = first.setdefault(digest(said) if said[0] else id, entry)
        original.rewound = original.rewound and entry.rewound
    return list(first.values())


def in_file(part: Part, notes: Notes) -> Iterator[Json]:
    """The entries of a transcript, or of a cold archive, whose lines wrap rows of the database."""
    for record in records(part, notes):
        if "type" in record or "kind" not in record:
            yield record
        elif record["kind"] == "event":
            yield from _event(notes.mapping(record, "row"), notes)


def _in_rows(part: Part, notes: Notes) -> Iterator[Iterable[Json]]:
    for table, group in groupby(rows(part, notes), key=lambda pair: pair[0]):
        if table == "transcript_events":
            yield (entry for _, row in group for entry in _event(row, notes))
        elif table in ARCHIVES:
            blobs = (row["archive_blob"] for _, row in group if row.get("archive_blob"))
            yield from (in_file(_blob(part.path, blob), notes) for blob in blobs)


def _event(row: Json, notes: Notes) -> Iterator[Json]:
    text = row.get("event_json")
    try:
        if text is None and row.get("event_zstd"):  # from schema 23, most events of 1 KiB or more
            with unpacked(_blob(notes.file, row["event_zstd"])) as stream:
                text = stream.read()
        yield from notes.mappings({"event_json": [loads(text or "")]}, "event_json")
    except (ValueError, TypeError, SourceError, ZstdError):
        notes.problem(f"event {row.get('seq')} is damaged", kind="corrupt")


def _blob(path: str, blob: str | bytes) -> Part:
    data = blob.encode() if isinstance(blob, str) else blob
    return Part.of_bytes(f"{path}.zst" if data.startswith(_ZSTD) else path, data)


def _reach(transcript: list[TreeEntry]) -> tuple[str, int]:
    return max((timestamp(entry.data.get("timestamp")) or "" for entry in transcript), default=""), len(transcript)


def _marked(transcript: Iterable[Json], notes: Notes) -> list[TreeEntry]:
    keys = ContentKeys()
    entries = [TreeEntry(dig_text(data, "id") or keys.of(data), data, notes.file, notes.line) for data in transcript]
    parents: dict[str, str | None] = {}
    stands_for: dict[str, str | None] = {}  # the entry on a branch that a child of each entry continues from

    tip, boundary, before_reset = None, None, set[str]()
    for entry in entries:
        data, kind = entry.data, entry.data.get("type")
        if kind == "session" or entry.id in stands_for:
            continue
        field = "targetId" if kind == "leaf" else "parentId"
        # A parent that is not there was lost, or never written. Nothing goes back beyond a reset.
        parent = None if data.get(field, "") is None else stands_for.get(dig_text(data, field), tip)
        if (parent is None and (boundary or kind in ("compaction", "reset"))) or parent in before_reset:
            parent = tip
        if kind == "leaf":
            tip = parent
            if cursor := dig_text(data, "appendParentId"):
                stands_for[cursor] = tip
        elif kind in _ON_A_BRANCH and data.get("appendMode") != "side":
            if kind == "reset":
                boundary, before_reset = entry.id, set(parents)
            parents[entry.id] = parent
            parent = tip = entry.id
        stands_for[entry.id] = parent
    live = set()
    while tip is not None:
        live.add(tip)
        tip = parents[tip]
    for entry in entries:
        entry.rewound = entry.id in parents and entry.id not in live
    return entries
