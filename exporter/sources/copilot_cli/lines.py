"""The events of a log in which raw line breaks can spread one over several lines."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from exporter.sources.common.base import Part
from exporter.sources.common.dig import embedded
from exporter.sources.common.jsonl import MAX_LINE, records, unpacked
from exporter.sources.common.notes import Json, Notes

_START = re.compile(rb'\{\s*"type"\s*:\s*"[\w.]+"\s*,\s*"data"')


def events(part: Part, notes: Notes) -> Iterator[Json]:
    broken: list[bytes] = []
    first = size = 0
    with unpacked(part) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), b""), 1):
            event = _whole(line)
            if broken and (event or _START.match(line) or size > MAX_LINE):
                yield from _mend(part.path, first, broken, notes)
                broken, size = [], 0
            if event:
                notes.at(part.path, number)
                yield event
            elif broken or line.strip():
                first, size = first if broken else number, size + len(line)
                broken.append(line)
    if broken:
        yield from _mend(part.path, first, broken, notes)


def _whole(line: bytes) -> Json | None:
    try:
        value = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and "type" in value and ("data" in value or "timestamp" in value) else None


def _mend(path: str, first: int, lines: list[bytes], notes: Notes) -> Iterator[Json]:
    data = b"".join(lines)
    if b"\n" in data.strip(b"\0\r\n ") and isinstance(
        event := embedded(data.replace(b"\r\n", b"\n").strip(b"\0\n")), dict
    ):
        notes.at(path, first)
        yield event
        return
    own = Notes()
    for event in records(Part.of_bytes(path, data), own):
        notes.at(path, first - 1 + (own.line or 1))
        yield event
    for problem in own.problems:
        notes.add(replace(problem, line=first - 1 + (problem.line or 1)))
