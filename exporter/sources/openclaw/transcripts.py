"""Reads a session's entries from every place that holds them, and tells which are on the live branch."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from zstandard import ZstdError

from exporter.sources.common.base import Part
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig
from exporter.sources.common.jsonl import loads, records, unpacked
from exporter.sources.common.notes import Json, Notes, SourceError
from exporter.sources.common.pi.tree import TreeEntry, marked
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp

DATABASE = "openclaw-agent.sqlite"
ARCHIVES = ("session_transcript_archives", "session_transcript_cold_archives")

_ZSTD = b"\x28\xb5\x2f\xfd"


def joined(parts: list[Part], notes: Notes) -> list[TreeEntry]:
    """Each entry once. Where transcripts differ, the one that goes furthest decides."""
    transcripts: list[list[TreeEntry]] = []
    for part in parts:
        with notes.guard(part.path):
            for data in _in_rows(part, notes) if part.name.startswith(DATABASE) else [in_file(part, notes)]:
                transcripts.append(marked(data, notes))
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
