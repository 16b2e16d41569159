"""A passage is a piece of one block's text. The index keeps them in chunks, to cut snippets from."""

import json
from pathlib import Path
from typing import NamedTuple

from exporter.search.packing import unpack

FIELDS = ("user", "assistant", "memory", "thinking", "event", "tool", "title")
USER, ASSISTANT, MEMORY, THINKING, EVENT, TOOL, TITLE = range(len(FIELDS))


class Passage(NamedTuple):
    field: int
    message: int
    block: int
    text: str


def anchor(message: int, block: int = 0) -> str:
    """The id of a block's element in a page."""
    return f"m{message}-{block}" if block else f"m{message}"


def chunk_path(folder: Path, name: str) -> Path:
    return folder / "text" / f"{name}.js"


def read_chunk(folder: Path, name: str) -> list[Passage]:
    return list(map(Passage._make, json.loads(unpack(chunk_path(folder, name)))))
