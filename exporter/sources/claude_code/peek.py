"""The little that discovery must know of a transcript's content. A file is opened only after it changed."""

import re
from collections.abc import Collection, Iterator

from ahocorasick_rs import BytesAhoCorasick
from msgspec import Struct

from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.dig import dig_text, embedded
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Notes, SourceError

_PIECE = 1 << 20
_OVERLAP = 1 << 13
_STRING = rb'"(?:[^"\\\n]|\\.)*"'
_CWD = re.compile(rb'"cwd":\s*(%s)' % _STRING)
_SESSION = re.compile(rb'"sessionId":\s*(%s)' % _STRING)
_LEAF = BytesAhoCorasick([b'"leafUuid"'])  # eight times as fast as `find`, over every new byte
_UUID = re.compile(rb'"uuid":\s*"([^"]+)"')


class Peek(Struct):
    cwd: str = ""
    session: str = ""
    summaries: dict[str, str] = {}
    """By the uuid of the record that each one sums up, which is usually in another file."""
    opening: str = ""
    """The uuid of the first `user` or `assistant` record."""


def peek(scan: Scan, file: File) -> Peek:
    return Peek(*(scan.recall("outline", file, _peek, quiet=True) or ()))


def holds(scan: Scan, file: File, uuids: Collection[str], question: str) -> list[str]:
    """Those of `uuids` that are records of the file. `question` is a digest of them."""

    def search() -> list[str]:
        wanted = {uuid.encode() for uuid in uuids}
        found = {uuid for piece in pieces(file) for uuid in wanted.intersection(_UUID.findall(piece))}
        return sorted(uuid.decode() for uuid in found)

    try:
        return scan.remember(f"leaves:{file.path}", [file], search, question)
    except (OSError, SourceError):
        return []


def pieces(file: File) -> Iterator[bytes]:
    """The file in pieces that overlap, so that every short line is whole in one of them."""
    with open_regular(file.path) as stream:
        tail = b""
        while piece := stream.read(_PIECE):
            yield tail + piece
            tail = piece[-_OVERLAP:]


def _peek(file: File) -> tuple[str, str, dict[str, str], str]:
    cwd = session = ""
    summaries: dict[str, str] = {}
    for piece in pieces(file):
        cwd, session = cwd or _first(_CWD, piece), session or _first(_SESSION, piece)
        end = 0
        for _, at, _ in _LEAF.find_matches_as_indexes(piece):
            if at < end:
                continue
            end = max(piece.find(b"\n", at), 0) or len(piece)
            match embedded(piece[piece.rfind(b"\n", 0, at) + 1 : end].replace(b"\0", b"")):
                case {"type": "summary", "leafUuid": str(leaf), "summary": str(summary)}:
                    summaries[leaf] = summary
    return cwd, session, summaries, _opening(file)


def _opening(file: File) -> str:
    said = (record for record in records(Part.of_file(file), Notes()) if record.get("type") in ("user", "assistant"))
    return dig_text(next(said, None), "uuid")


def _first(field: re.Pattern[bytes], piece: bytes) -> str:
    return dig_text(embedded(found[1])) if (found := field.search(piece)) else ""
