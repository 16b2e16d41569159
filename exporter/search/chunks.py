"""Cuts a document's passages into chunks. Each page has its own, so they stay the same when later ones are added."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.activity.derived import Window
from exporter.archive.page_breaks import by_page, page_ranges
from exporter.archive.reading import Reading
from exporter.archive.results import key_of
from exporter.model import Memory
from exporter.search import searchable
from exporter.search.contents import Chunk, Indexed
from exporter.search.numbered import Numbers
from exporter.search.packing import DamagedIndexError, pack
from exporter.search.passages import (
    CHUNKS_OF_PAGE,
    PLAN,
    TALK,
    TITLE,
    USER,
    Passage,
    anchor,
    chunk_data,
    chunk_path,
    read_chunk,
)

_TALK_CHUNK, _CHUNK = 48_000, 256_000
"""In characters. Most snippets load one of talk. The others are larger, which makes for fewer files."""


class LongOutput(Struct, array_like=True):
    """One of which its page has only the start."""

    chunks: list[str]
    """Those that hold it whole."""
    numbers: Numbers | None


class StretchText(Struct):
    """What the index has of one stretch of a conversation."""

    chunks: list[Chunk] = []
    lengths: list[int] = []
    """The bytes of text in each field."""
    outputs: dict[str, LongOutput] = {}
    """By their anchors."""


def write_chunks(folder: Path, id: str, reading: Reading) -> list[StretchText]:
    """Writes those that `folder` lacks."""
    head = searchable.of_head(reading.head)
    if isinstance(reading.head, Memory):
        return [_written(folder, id, {1: head})]
    stretches, texts = reading.stretches, []
    results = stretches.results("text", StretchText)
    for stretch in stretches.all:
        own_head = [] if stretch.carry.start else head
        text = results.get(key := key_of(stretch.key, own_head))
        if text is None or not all(chunk_path(folder, chunk.name).exists() for chunk in text.chunks):
            text = results.put(key, _written(folder, id, _by_page(stretches.window(stretch), own_head)))
        texts.append(text)
    results.save()
    return texts


def indexed(content_hash: str, texts: list[StretchText]) -> Indexed:
    lengths = [sum(field) for field in zip(*(text.lengths for text in texts), strict=True)]
    return Indexed(content_hash, [chunk for text in texts for chunk in text.chunks], lengths)


def _by_page(window: Window, head: list[Passage]) -> dict[int, list[Passage]]:
    messages, start = window.conversation.messages, window.carry.start
    passages = searchable.of_messages(messages, window.derived.said, start)
    pages = by_page(page_ranges(messages), passages, lambda passage: [passage.message - start])
    pages[0][:0] = head
    return dict(enumerate(pages, window.carry.page))


def _written(folder: Path, id: str, pages: dict[int, list[Passage]]) -> StretchText:
    text = StretchText(lengths=[0] * TITLE)
    for page, passages in pages.items():
        for is_talk in (True, False):
            own = [passage for passage in passages if (passage.field in TALK) == is_talk]
            for number, group in enumerate(_cut(own, _TALK_CHUNK if is_talk else _CHUNK), page * CHUNKS_OF_PAGE):
                data = chunk_data(group)
                name = hashlib.sha256(f"{id} {number} ".encode() + data).hexdigest()[:16]
                if not (path := chunk_path(folder, name)).exists():
                    files.write(path, pack(data))
                text.chunks.append(Chunk(name, id, number, len(data), is_talk))
                pieces = {anchor(one.message, one.block): one.numbers for one in group if one.overlap is not None}
                for place, numbers in pieces.items():
                    text.outputs.setdefault(place, LongOutput([], numbers)).chunks.append(name)
        for passage in passages:
            text.lengths[passage.field] += len(passage.text) if passage.text.isascii() else len(passage.text.encode())
    text.lengths[USER] = text.lengths[PLAN] = text.lengths[USER] + text.lengths[PLAN]  # a plan stands for prompts
    return text


def _cut(passages: list[Passage], limit: int) -> Iterator[list[Passage]]:
    group: list[Passage] = []
    size = 0
    for passage in passages:
        if group and size + len(passage.text) > limit:
            yield group
            group, size = [], 0
        group.append(passage)
        size += len(passage.text)
    if group:
        yield group


def only_grew(folder: Path, before: list[Chunk], after: list[Chunk]) -> bool:
    """Whether all the earlier text is still there, so that the index need not be rid of it."""
    now = {(chunk.talk, chunk.number): chunk for chunk in after}
    return all(_continues(folder, chunk, now.get((chunk.talk, chunk.number))) for chunk in before)


def _continues(folder: Path, before: Chunk, after: Chunk | None) -> bool:
    if after is None or before == after:
        return before == after
    with suppress(DamagedIndexError):
        old, new = ([one._replace(fate="") for one in read_chunk(folder, chunk.name)] for chunk in (before, after))
        return old == new[: len(old)]
    return False
