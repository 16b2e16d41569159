"""JSON and JSON Lines as agents really leave them: cut off, glued together, badly encoded, or compressed."""

import codecs
import io
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
import zstandard

from exporter.sources.common.base import Part
from exporter.sources.common.home import File
from exporter.sources.common.notes import Bookmark, Json, Notes, Problem, SourceError

MAX_LINE = 512 << 20
MAX_DOCUMENT = 2 << 30
MAX_UNPACKED = 64 << 30
MAX_RATIO = 2000
"""Past `MAX_LINE` unpacked bytes, a stream that expands more than this is a bomb, not a history."""
HEAD = 1 << 16
_RECOVERY_TRIES = 200

_decode = msgspec.json.Decoder().decode
_SURROGATE = re.compile("[\ud800-\udfff]")
_OBJECT_START = re.compile(r'\{\s*"')
_lenient = json.JSONDecoder(strict=False)


def loads(data: bytes | str) -> Any:
    """One JSON value. A lone surrogate or invalid UTF-8 becomes U+FFFD. Raises ValueError if it is not JSON."""
    try:
        return _decode(data)
    except (ValueError, RecursionError):
        text = data if isinstance(data, str) else decode_text(data)
        try:
            return _mended(_lenient.decode(text.removeprefix("\ufeff")))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def tool_input(value: Any) -> Json:
    """A tool's arguments as an object, whether they were recorded as one, as a JSON string or as free text."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = loads(value)
        except ValueError:
            return {"input": value}
    return value if isinstance(value, dict) else {} if value is None or value == "" else {"input": value}


def as_text(value: Any) -> str:
    """Text as it is, and any other value as indented JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, indent=2)


def decode_text(data: bytes) -> str:
    """UTF-8, or UTF-16 where a byte order mark says so."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")


def file_text(file: File) -> str:
    return decode_text(Part.of_file(file).read())


def document(part: Part, notes: Notes) -> Any:
    """The file's one JSON value; None if the file is empty. Raises SourceError if it is not JSON."""
    notes.at(part.path)
    with unpacked(part) as stream:
        data = b"".join(_chunks(stream, MAX_DOCUMENT + 1))
    if len(data) > MAX_DOCUMENT:
        raise SourceError(Problem(part.path, None, f"larger than the limit of {MAX_DOCUMENT >> 30} GB for one value"))
    try:
        return loads(data) if data.strip() else None
    except ValueError as error:
        cause = f"not valid JSON ({getattr(error, 'msg', error)})"
        advice = "If the agent was writing it, the next build reads it. The raw copy keeps it."
        raise SourceError(Problem(part.path, getattr(error, "lineno", None), cause, advice, "corrupt")) from None


def json_object(part: Part, notes: Notes) -> Json:
    """As `document`, for a file that should hold an object."""
    return notes.mapping({part.name: document(part, notes)}, part.name)


def side_file(parts: list[Part], suffix: str, notes: Notes) -> Json:
    """What the files of this name say of a conversation. One that is damaged is reported, and costs nothing else."""
    found: Json = {}
    for part in parts:
        if part.name.endswith(suffix):
            with notes.guard(part.path):
                found |= json_object(part, notes)
    return found


def log_records(parts: list[Part], suffix: str, notes: Notes) -> Iterator[Json]:
    """The records of a log. Of one that moved, and so is there twice, the longer copy counts."""
    copies = [part for part in parts if part.name.endswith(suffix)]
    if len(copies) > 1:
        copies = [max(copies, key=lambda part: len(part.read()))]
    for part in copies:
        yield from records(part, notes)


def records(part: Part, notes: Notes, shorten: Callable[[bytes], bytes | None] | None = None) -> Iterator[Json]:
    """Every object in a JSON Lines file, with `notes.line` at its line."""
    for _, record in records_with_offsets(part, notes, shorten):
        yield record


def records_with_offsets(
    part: Part, notes: Notes, shorten: Callable[[bytes], bytes | None] | None = None, bookmark: Bookmark | None = None
) -> Iterator[tuple[int, Json]]:
    """As `records`, with the offset of each line in the unpacked bytes.

    `shorten` sees the first 64 KB of a longer line. What it returns stands for the line, whose rest is never held.
    """
    number, end = (bookmark.line - 1, bookmark.offset) if bookmark else (0, 0)
    try:
        with unpacked(part) as stream:
            if bookmark:
                stream.seek(end)
            while line := stream.readline(HEAD):
                number, start = number + 1, end
                notes.at(part.path, number)
                end += len(line)
                if len(line) == HEAD and not line.endswith(b"\n"):
                    line, more = _long_line(stream, line, shorten(line) if shorten else None, notes)
                    end += more
                try:
                    record = _decode(line)
                except (ValueError, RecursionError):
                    record = None
                if isinstance(record, dict):
                    yield start, record
                else:
                    yield from ((start, record) for record in _recover(line, notes))
    except zstandard.ZstdError as error:
        notes.add(Problem(part.path, number + 1, f"the compressed data is damaged ({error})", kind="corrupt"))
    except SourceError as error:
        notes.add(error.problem)


@contextmanager
def unpacked(part: Part) -> Iterator[IO[bytes]]:
    """The part's content, through zstd if its name says so, and as UTF-8 if it was saved as UTF-16."""
    with part.open() as stored:
        raw: Any = _Unpacker(stored, part.path) if part.path.endswith((".zst", ".zstd")) else stored
        stream = io.BufferedReader(raw, HEAD)
        if stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            yield io.BytesIO(decode_text(b"".join(_chunks(stream, MAX_DOCUMENT))).encode())
        else:
            yield stream


class _Unpacker(io.RawIOBase):
    """Reads zstd frames one after another. Unlike zstandard's own reader, it tells when the last one is cut off."""

    STEP = 2048  # zstd expands at most about 32,000 times, which bounds what one step can hold

    def __init__(self, stored: IO[bytes], path: str) -> None:
        self._pieces = self._unpack(stored, path)
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._piece = self._piece or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._piece))
        buffer[:size], self._piece = self._piece[:size], self._piece[size:]
        return size

    def _unpack(self, stored: IO[bytes], path: str) -> Iterator[bytes]:
        decompressor = zstandard.ZstdDecompressor()
        frame, taken, given = None, 0, 0
        while data := stored.read(self.STEP):
            taken += len(data)
            while data:
                frame = frame or decompressor.decompressobj()
                piece, data = frame.decompress(data), b""
                given += len(piece)
                if given > min(MAX_UNPACKED, max(MAX_LINE, taken * MAX_RATIO)):
                    raise SourceError(
                        Problem(
                            path,
                            None,
                            "the compressed data would unpack to far more than any history holds",
                            kind="corrupt",
                        )
                    )
                if piece:
                    yield piece
                if frame.eof:
                    data, frame = frame.unused_data, None
        if frame:
            raise zstandard.ZstdError("it ends too early")


def _chunks(stream: IO[bytes], limit: int) -> Iterator[bytes]:
    while limit > 0 and (chunk := stream.read(min(limit, 1 << 20))):
        limit -= len(chunk)
        yield chunk


def _long_line(stream: IO[bytes], head: bytes, stand_in: bytes | None, notes: Notes) -> tuple[bytes, int]:
    """The whole line that starts with `head`, and how many more bytes it had."""
    pieces, size = [head], 0
    while piece := stream.readline(1 << 20):
        size += len(piece)
        if stand_in is None and size > MAX_LINE:
            notes.problem(f"the line is longer than the limit of {MAX_LINE >> 20} MB")
            stand_in, pieces = b"", []
        if stand_in is None:
            pieces.append(piece)
        if piece.endswith(b"\n"):
            break
    return b"".join(pieces) if stand_in is None else stand_in, size


def _recover(line: bytes, notes: Notes) -> list[Json]:
    """The whole records on a line that the strict decoder refused."""
    try:
        text = line.decode()
        valid = True
    except UnicodeDecodeError:
        text, valid = line.decode(errors="replace"), False
    text = text.replace("\0", "").strip().removeprefix("\ufeff")
    found: list[Json] = []
    position, lost = 0, False
    for _ in range(_RECOVERY_TRIES):
        start = _OBJECT_START.search(text, position)
        lost = lost or text[position : start.start() if start else None].strip() not in ("", "{}")
        if not start:
            break
        try:
            record, end = _lenient.raw_decode(text, start.start())
            if not (lost and _is_fragment(text, start.start(), end, record)):
                found.append(_mended(record))
            position = end
        except (ValueError, RecursionError):
            position, lost = start.start() + 1, True
    if lost and not line.endswith(b"\n"):
        notes.problem("the last line is cut off", "If the agent is still writing, the next build reads it.")
    elif lost:
        notes.problem("part of the line is not valid JSON" if found else "the line is not a valid JSON object")
    elif not valid:
        notes.problem("the line is not valid UTF-8", "The bad bytes are archived as U+FFFD; the raw copy keeps them.")
    elif b"\0" in line:
        notes.problem("the line holds NUL bytes, probably from a crash")
    return found


def _is_fragment(text: str, start: int, end: int, record: Json) -> bool:
    """Whether an object that follows damage is a piece of the damaged record, and not a record glued on."""
    if text[end : end + 80].lstrip()[:1] not in ("", "{"):
        return True
    opening = re.match(r'\{\s*"([^"]*)"', text)
    in_value_position = text[max(0, start - 80) : start].rstrip().endswith((":", ",", "["))
    return in_value_position and opening is not None and next(iter(record)) != opening[1]


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_mended(inner) for inner in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
