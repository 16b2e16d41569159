"""The history that a fork builds on. From 0.147 it is not copied: `history_base` points into the origin's file."""

import io
from functools import partial

from msgspec import Struct

from exporter.sources.codex.header import Cut, read_header
from exporter.sources.codex.rollout import ids_in_name, lines
from exporter.sources.common.base import Item, Part, Snapshot
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import MAX_DOCUMENT, unpacked
from exporter.sources.common.notes import Notes

_MARK = ".base-"
"""In the name of the raw copy, before its distance from the fork. No agent reads a file of that name."""


class Base(Struct):
    file: File
    cut: Cut


def bases(files: list[File], rollouts: dict[str, File], scan: Scan) -> list[Base]:
    """Of a thread's files, nearest first. The origin can be split into segments, or be a fork itself."""
    file = next((file for file in files if len(set(ids_in_name(file.name))) == 1), None)
    found: dict[str, Base] = {}
    while pointer := scan.recall("base", file, _pointer, quiet=True):
        cut = Cut(*pointer)
        if cut.rollout in found or (file := rollouts.get(cut.rollout)) is None or file in files:
            break
        found[cut.rollout] = Base(file, cut)
    return list(found.values())


def snapshot(item: Item) -> Snapshot:
    """Of the origin, only what the fork took: the rest may be excluded or forgotten, and goes on growing."""
    parts = [Part.of_file(file) for file in item.files]
    for distance, base in enumerate(item.locator or (), 1):
        parts.append(Part(f"{parts[0].path}{_MARK}{distance}", partial(_up_to_cut, base)))
    return Snapshot(parts, item.facts)


def is_base(part: Part) -> bool:
    return _MARK in part.name


def oldest_first(parts: list[Part]) -> list[Part]:
    by_distance = {int(part.name.rpartition(_MARK)[2]): part for part in parts if is_base(part)}
    return [by_distance[distance] for distance in sorted(by_distance, reverse=True)]


def _pointer(file: File) -> tuple[str, int | None, int | None] | None:
    header = read_header(Part.of_file(file), Notes())
    cut = header.base
    return (cut.rollout, cut.offset, cut.ordinal) if cut and not header.is_agent else None


def _up_to_cut(base: Base) -> io.BytesIO:
    part, cut = Part.of_file(base.file), base.cut
    with unpacked(part) as stream:
        data = stream.read(min(cut.offset or 0, MAX_DOCUMENT))
    if not data.endswith(b"\n") and cut.ordinal is not None:  # the origin was rewritten since
        later = (line.offset for line in lines(part, Notes()) if (line.ordinal or 0) >= (cut.ordinal or 0))
        with unpacked(part) as stream:
            data = stream.read(next(later, -1))
    return io.BytesIO(data)
