"""What the last build knew of each item, so that an unchanged one is never opened."""

import os
from pathlib import Path

from msgspec import Struct, json

from exporter.archive.markdown.header import short_hash
from exporter.ingest.discovery import Remembered
from exporter.sources.common.base import Item
from exporter.sources.common.notes import Problem


class ItemState(Struct, array_like=True):
    fingerprint: str
    parser: int
    documents: dict[str, str | None]
    """The digest of each one's Markdown; None if it has none."""
    raw_files: list[str]
    raw_sizes: list[int]
    problems: list[Problem]
    unknown_kinds: dict[str, int]


class State(Struct):
    items: dict[str, ItemState] = {}
    remembered: Remembered = {}
    rules: str = ""
    """A hash of the rules that the whole archive was last cleaned by."""


def fingerprint(item: Item | None) -> str:
    if item is None:
        return ""
    stamps = [(file.path, file.size, file.mtime_ns) for file in item.files]
    return short_hash(ascii((stamps, item.revision)).encode() + json.encode(item.facts, order="sorted"))


def sizes(root: Path, paths: list[str]) -> list[int]:
    found = []
    for path in paths:
        try:
            found.append(os.stat(os.path.join(root, path)).st_size)
        except OSError:
            found.append(-1)
    return found
