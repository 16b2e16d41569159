"""`state.json`: which chunks each document has, and each segment."""

from collections.abc import Container
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter.search.chunks import Chunk

FORMAT = 1
"""Raise it when words, passages or segments are made differently."""


class Segment(Struct):
    name: str
    chunks: list[Chunk]
    firsts: list[str]
    """Where each shard begins: its terms sort from here up to where the next begins."""
    alone: list[int]
    """The shards that hold one frequent term and nothing else. A search for its neighbour skips them."""

    def files(self) -> list[str]:
        return ["spans.js", *(f"{number}.js" for number in range(len(self.firsts)))]

    def dead(self, live: Container[str]) -> list[str]:
        """The names of its chunks that are no longer current."""
        return [chunk.name for chunk in self.chunks if chunk.name not in live]


class Indexed(Struct, array_like=True, gc=False):
    digest: str
    chunks: list[Chunk]


class State(Struct):
    format: int = FORMAT
    documents: dict[str, Indexed] = {}
    segments: list[Segment] = []


def read_state(folder: Path) -> State:
    try:
        state = msgspec.json.decode((folder / "state.json").read_bytes(), type=State)
    except (OSError, msgspec.DecodeError):
        return State()
    return state if state.format == FORMAT else State()
