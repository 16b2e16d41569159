"""A passage is a piece of one block's text. The index keeps them in chunks, to cut snippets from."""

import json
from pathlib import Path
from typing import NamedTuple

from exporter.search.packing import unpack

SCHEMA = 4
"""Of the index. Raise it when words, passages or segments are made differently."""

FIELDS = ("user", "assistant", "memory", "plan", "note", "thinking", "event", "tool", "title")
USER, ASSISTANT, MEMORY, PLAN, NOTE, THINKING, EVENT, TOOL, TITLE = range(len(FIELDS))
TALK = (USER, ASSISTANT, MEMORY, PLAN, NOTE)
"""A twentieth of the text, and where questions find their answers. So it has chunks and segments of its own."""
_BETWEEN = b"\xff"  # no UTF-8 has it


class Passage(NamedTuple):
    field: int
    message: int
    block: int
    text: str


class Place(NamedTuple):
    """The word at which a hit opens: its offset among those of one field in a chunk. The best sorts first."""

    rank: int
    number: int
    field: int
    offset: int
    chunk: str


def anchor(message: int, block: int = 0) -> str:
    """The id of a block's element in a page. A conversation's notes are the blocks of message -1."""
    if message < 0:
        return f"note{block}"
    return f"m{message}-{block}" if block else f"m{message}"


def chunk_path(folder: Path, name: str) -> Path:
    return folder / f"text/{name}.js"


def chunk_data(passages: list[Passage]) -> bytes:
    """The field, message and block of each in JSON, then their texts."""
    places = json.dumps([passage[:-1] for passage in passages], separators=(",", ":"))
    return _BETWEEN.join([places.encode(), *(passage.text.encode() for passage in passages)])


def read_chunk(folder: Path, name: str) -> list[Passage]:
    places, *texts = unpack(chunk_path(folder, name)).split(_BETWEEN)
    return [
        Passage(field, message, block, text.decode())
        for (field, message, block), text in zip(json.loads(places), texts, strict=True)
    ]
