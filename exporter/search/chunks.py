"""The searchable text of a conversation, cut into chunks that stay the same when it grows."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from exporter import files
from exporter.activity.talk import Said, talk
from exporter.model import Attachment, Block, Conversation, Image, Memory, Text, Thinking, ToolCall, ToolResult
from exporter.search.packing import DamagedIndexError, pack, unpack
from exporter.search.passages import (
    EVENT,
    FIELDS,
    MEMORY,
    NOTE,
    PLAN,
    TALK,
    THINKING,
    TITLE,
    TOOL,
    USER,
    Passage,
    chunk_path,
)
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
    talk: bool


def passages_of(folder: Path, chunk: Chunk) -> list[Passage]:
    """As `read_chunk`, for a build: quicker, with a library that is slower to import."""
    return msgspec.json.decode(unpack(chunk_path(folder, chunk.name), chunk.size), type=list[Passage])


def write_chunks(folder: Path, id: str, document: Conversation | Memory) -> tuple[list[Chunk], list[int]]:
    """Also the bytes of text in each field."""
    chunks, lengths, passages = [], [0] * TITLE, list(_passages(document))
    for passage in passages:
        lengths[passage.field] += len(passage.text) if passage.text.isascii() else len(passage.text.encode())
    lengths[USER] = lengths[PLAN] = lengths[USER] + lengths[PLAN]  # a plan takes the place of prompts
    for is_talk in (True, False):
        for number, group in enumerate(_grouped(one for one in passages if (one.field in TALK) == is_talk)):
            data = msgspec.json.encode(group)
            name = hashlib.sha256(f"{id} {number} ".encode() + data).hexdigest()[:16]
            if not (path := chunk_path(folder, name)).exists():
                files.write(path, pack(data))
            chunks.append(Chunk(name, id, number, len(data), is_talk))
    return chunks, lengths


def only_grew(folder: Path, before: list[Chunk], after: list[Chunk]) -> bool:
    """Whether all the earlier text is still there, so that the index need not be rid of it."""
    return all(
        _continues(
            folder, [one for one in before if one.talk == is_talk], [one for one in after if one.talk == is_talk]
        )
        for is_talk in (True, False)
    )


def _continues(folder: Path, before: list[Chunk], after: list[Chunk]) -> bool:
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
    for number, text in enumerate([*(note.text for note in document.notes), " ".join(document.tags)]):
        yield from (Passage(NOTE, -1, number, piece) for piece in _pieces(text))
    spoken: defaultdict[tuple[int, int], list[Said]] = defaultdict(list)
    for said in talk(document.messages):
        spoken[said.place].append(said)
    for index, message in enumerate(document.messages):
        for number, block in enumerate(message.blocks):
            for field, text in _texts(block, FIELDS.index(message.role), spoken.get((index, number), [])):
                yield from (Passage(field, index, number, piece) for piece in _pieces(text))


def _texts(block: Block, speaker: int, spoken: list[Said]) -> list[tuple[int, str]]:
    """A plan or a refusal stands twice: as talk, and in the record of the call that carried it."""
    field, text = _searchable(block, speaker)
    said = [(PLAN if one.kind == "plan" else FIELDS.index(one.speaker), one.text) for one in spoken]
    if isinstance(block, Image | Attachment) or (field, text) in said:
        return [(field, text)]
    return [*said, (EVENT if field in TALK else field, text)]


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
