"""A passage is a piece of one block's text. The index keeps them in chunks, for snippets and long outputs."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from exporter.search.numbered import Numbers
from exporter.search.packing import unpack
from exporter.search.words import composed

FIELDS = ("user", "assistant", "memory", "plan", "note", "thinking", "event", "tool", "title")
USER, ASSISTANT, MEMORY, PLAN, NOTE, THINKING, EVENT, TOOL, TITLE = range(len(FIELDS))
TALK = (USER, ASSISTANT, MEMORY, PLAN, NOTE)
"""A twentieth of the text, and where questions find their answers. So it has chunks and segments of its own."""
CHUNKS_OF_PAGE = 10_000
"""The chunks of each page are numbered from a multiple of this."""
TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_BETWEEN = b"\xff"  # no UTF-8 has it


class Passage(NamedTuple):
    field: int
    message: int
    block: int
    text: str
    overlap: int | None = None
    """Only for a piece of a long output, which keeps its colours, since its page fetches it from here. So many
    of its bytes repeat the end of the piece before it."""
    numbers: Numbers | None = None
    """Those that were taken off the lines of that output. A chunk does not hold them."""
    fate: str = ""
    """Of talk that no longer stands: "rewound", "no longer in the source", or for a plan "sent back"."""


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
    """The field, message, block and any overlap or fate of each in JSON, then their texts."""
    places = [_place_of(one) for one in passages]
    return _BETWEEN.join([json.dumps(places, separators=(",", ":")).encode(), *(one.text.encode() for one in passages)])


def _place_of(passage: Passage) -> list[int | str | None]:
    if passage.fate:
        return [*passage[:3], None, passage.fate]
    return [*passage[:3]] if passage.overlap is None else [*passage[:3], passage.overlap]


def read_chunk(folder: Path, name: str) -> list[Passage]:
    """With their texts as they are searched. `static/base.js` does the same."""
    places, *texts = unpack(chunk_path(folder, name)).split(_BETWEEN)
    passages = []
    for (field, message, block, *more), data in zip(json.loads(places), texts, strict=True):
        is_output, fate = len(more) == 1, "".join(more[1:])
        passages.append(
            Passage(field, message, block, searched(data.decode()) if is_output else data.decode(), fate=fate)
        )
    return passages


def searched(text: str) -> str:
    return composed(TERMINAL_CODES.sub("", text) if "\x1b" in text else text)
