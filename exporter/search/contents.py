"""An index's table of contents, `state.json`: which chunks each document has, and each segment."""

from collections.abc import Container
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter.release import code_number


class Chunk(Struct, array_like=True, frozen=True, gc=False):
    """A file of passages, named by its content."""

    name: str
    document: str
    number: int
    size: int
    talk: bool


class Segment(Struct):
    name: str
    talk: bool
    chunks: list[Chunk]
    firsts: list[str]
    """Where each shard begins: its terms sort from here up to where the next begins."""
    alone: list[int]
    """The shards that hold one frequent term and nothing else. A search for its neighbour skips them."""

    def files(self) -> list[str]:
        tables = ["spans.js", "words.js"] if self.talk else ["spans.js"]
        return [*tables, *(f"{number}.js" for number in range(len(self.firsts)))]

    def dead(self, live: Container[str]) -> list[str]:
        """The names of its chunks that are no longer current."""
        return [chunk.name for chunk in self.chunks if chunk.name not in live]


class Indexed(Struct, array_like=True, gc=False):
    content_hash: str
    chunks: list[Chunk]
    lengths: list[int]
    """The bytes of text in each field."""


class Contents(Struct):
    format: int
    """The number of the code that wrote it. No other code trusts it."""
    documents: dict[str, Indexed] = {}
    segments: list[Segment] = []


def read_contents(folder: Path) -> Contents:
    try:
        contents = msgspec.json.decode((folder / "state.json").read_bytes(), type=Contents)
    except (OSError, msgspec.DecodeError):
        return Contents(code_number())
    return contents if contents.format == code_number() else Contents(code_number())


def grouped(chunks: list[Chunk], limit: int) -> list[list[Chunk]]:
    """Each group but the last has at least `limit` bytes."""
    groups: list[list[Chunk]] = []
    size = limit
    for chunk in chunks:
        if size >= limit:
            groups.append([])
            size = 0
        groups[-1].append(chunk)
        size += chunk.size
    return groups
