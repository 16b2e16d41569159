"""Reads a file of any of the three layouts as a header and a series of records."""

from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct

from exporter.sources.common.base import Part
from exporter.sources.common.builder import ContentKeys
from exporter.sources.common.dig import dig, dig_objects, dig_text
from exporter.sources.common.jsonl import decode_text, records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp
from exporter.sources.common.torn import read_list

SOURCE_KEY = "gemini-cli"
SAVED = "checkpoint-"


class Log(Struct):
    path: str
    header: Json
    records: list[tuple[int | None, Json]]
    """Each with its line."""

    @property
    def stem(self) -> str:
        return stem_of(self.path)

    @property
    def started(self) -> str:
        return timestamp(self.header.get("startTime")) or ""

    @property
    def ended(self) -> str:
        """By the messages: `lastUpdated` also moves when a title is written, days later."""
        return max((timestamp(record.get("timestamp")) or "" for _, record in self.records), default="")

    @property
    def ids(self) -> set[str]:
        return {id for _, record in self.records if (id := dig_text(record, "id"))}


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def tag_of(path: str) -> str | None:
    """The name that a saved chat was given. None for a session."""
    return unquote(stem.removeprefix(SAVED)) if (stem := stem_of(path)).startswith(SAVED) else None


def read_log(part: Part, notes: Notes) -> Log:
    if tag_of(part.path) is not None:
        return Log(part.path, {}, [(None, record) for record in _saved(part, notes)])
    if part.path.endswith(".json"):
        header, messages = read_list(part, notes, "messages")
        return Log(part.path, header, [(None, message) for message in messages])
    log = Log(part.path, {}, [])
    for record in records(part, notes):
        if "sessionId" in record and "id" not in record:
            log.header = record | log.header
            log.records += [(notes.line, message) for message in notes.mappings(record, "messages")]
        else:
            log.records.append((notes.line, record))
    return log


def read_header(part: Part) -> Json:
    """Quietly: parsing reports what is wrong with the file."""
    if part.path.endswith(".json"):
        return read_log(part, Notes()).header
    return next(records(part, Notes()), {})


def _saved(part: Part, notes: Notes) -> Iterator[Json]:
    with part.open() as stream:
        is_list = decode_text(stream.read(256)).lstrip().startswith("[")
    keys = ContentKeys()
    for turn in read_list(part, notes, "" if is_list else "history")[1]:
        turn = turn["content"] if dig_objects(turn, "content", "parts") else turn
        role, parts = dig(turn, "role"), dig(turn, "parts")
        yield {"id": keys.of([role, parts]), "type": "gemini" if role == "model" else role, "content": parts}
