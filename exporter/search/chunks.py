"""The searchable text of a conversation, cut into chunks that stay the same when it grows."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from exporter import files
from exporter.model import Block, Conversation, Memory, Text, Thinking, ToolCall, ToolResult
from exporter.search.packing import DamagedIndexError, pack, unpack
from exporter.search.passages import FIELDS, MEMORY, THINKING, TOOL, Passage, chunk_path
from exporter.search.words import composed

TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_LINE_NUMBERS = re.compile(r"\n(?: *+\d++→| {2,5}\d{1,4}\t)")
_CHUNK = 48_000
_OVERLAP = 200


class Chunk(Struct, array_like=True, frozen=True, gc=False):
    """A file of passages, named by its content."""

    name: str
    document: str
    number: int
    size: int


def passages_of(folder: Path, chunk: Chunk) -> list[Passage]:
    """As `read_chunk`, for a build: quicker, with a library that is slower to import."""
    return msgspec.json.decode(unpack(chunk_path(folder, chunk.name), chunk.size), type=list[Passage])


def write_chunks(folder: Path, id: str, document: Conversation | Memory) -> list[Chunk]:
    chunks = []
    for number, passages in enumerate(_grouped(_passages(document))):
        data = msgspec.json.encode(passages)
        name = hashlib.sha256(f"{id} {number} ".encode() + data).hexdigest()[:16]
        if not (path := chunk_path(folder, name)).exists():
            files.write(path, pack(data))
        chunks.append(Chunk(name, id, number, len(data)))
    return chunks


def only_grew(folder: Path, before: list[Chunk], after: list[Chunk]) -> bool:
    """Whether all the earlier text is still there, so that the index need not be rid of it."""
    if not before or before == after[: len(before)]:
        return True
    if len(after) < len(before) or before[:-1] != after[: len(before) - 1]:
        return False
    try:
        old, new = passages_of(folder, before[-1]), passages_of(folder, after[len(before) - 1])
    except DamagedIndexError:
        return False
    return old == new[: len(old)]


def _passages(document: Conversation | Memory) -> Iterator[Passage]:
    if isinstance(document, Memory):
        yield from (Passage(MEMORY, 0, 0, piece) for piece in _pieces(document.text))
        return
    for index, message in enumerate(document.messages):
        for number, block in enumerate(message.blocks):
            field, text = _searchable(block, FIELDS.index(message.role))
            for piece in _pieces(text):
                yield Passage(field, index, number, piece)


def _searchable(block: Block, speaker: int) -> tuple[int, str]:
    if isinstance(block, Text):
        return speaker, block.text
    if isinstance(block, Thinking):
        return THINKING, block.text
    if isinstance(block, ToolCall):
        return TOOL, "\n".join([block.name, *_values(block.input)])
    if isinstance(block, ToolResult):
        numbered = _LINE_NUMBERS.match("\n" + block.text[:20])
        return TOOL, _LINE_NUMBERS.sub("\n", "\n" + block.text) if numbered else block.text
    return speaker, block.name


def _values(given: dict[str, Any]) -> Iterator[str]:
    """A tool's own parameter names would match everywhere; keys further down are data."""
    waiting = list(reversed(given.values()))
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed([part for pair in value.items() for part in pair])
        elif isinstance(value, list):
            waiting += reversed(value)
        elif value is not None:
            yield str(value)


def _pieces(text: str) -> Iterator[str]:
    """Long text in pieces that overlap a little, so that no phrase is lost at a cut."""
    text = composed(TERMINAL_CODES.sub("", text) if "\x1b" in text else text)
    start = 0
    while len(text) - start > _CHUNK:
        end = _space_before(text, start + _CHUNK)
        yield text[start:end]
        start = _space_before(text, end - _OVERLAP)
    if rest := text[start:].strip():
        yield rest


def _space_before(text: str, end: int) -> int:
    found = max(text.rfind(space, end - 1000, end) for space in " \n,")
    return found if found > 0 else end


def _grouped(passages: Iterator[Passage]) -> Iterator[list[Passage]]:
    group: list[Passage] = []
    size = 0
    for passage in passages:
        if group and size + len(passage.text) > _CHUNK:
            yield group
            group, size = [], 0
        group.append(passage)
        size += len(passage.text)
    if group:
        yield group
