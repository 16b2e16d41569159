"""Cuts a document's passages into chunks that stay the same when it grows."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from exporter import files
from exporter.archive.entry import Entry
from exporter.archive.reading import Reading
from exporter.model import messages_of
from exporter.search import checkpoints, searchable
from exporter.search.contents import Checkpoint, Chunk, Indexed
from exporter.search.packing import DamagedIndexError, pack
from exporter.search.passages import PLAN, TALK, TITLE, USER, Passage, chunk_data, chunk_path, read_chunk

_TALK_CHUNK, _CHUNK = 48_000, 256_000
"""In characters. Most snippets load one of talk. The others are larger, which makes for fewer files."""


def write_chunks(folder: Path, entry: Entry, reading: Reading, before: Indexed) -> Indexed:
    if before.checkpoint and checkpoints.holds(before.checkpoint, reading):
        with suppress(DamagedIndexError):
            return _carried_on(folder, entry, reading, before, before.checkpoint)
    document = reading.whole()
    passages = searchable.of_head(document) + searchable.of_messages(messages_of(document), 0)
    chunks = _written(folder, entry.id, [], passages)
    return Indexed(entry.content_hash, chunks, _lengths(passages), checkpoints.advanced(None, reading))


def _carried_on(folder: Path, entry: Entry, reading: Reading, before: Indexed, checkpoint: Checkpoint) -> Indexed:
    """The chunks that reach the checkpoint are cut again, and the earlier ones stay."""
    kept: list[Chunk] = []
    reopened: list[Passage] = []
    for is_talk in (True, False):
        own = [chunk for chunk in before.chunks if chunk.talk == is_talk]
        passages: list[Passage] = []
        while own and (not passages or passages[0].message >= checkpoint.message):
            passages = read_chunk(folder, own.pop().name) + passages
        kept += own
        reopened += passages
    passages = [passage for passage in reopened if passage.message < checkpoint.message]
    passages += searchable.of_messages(reading.messages(checkpoint.message, reading.count), checkpoint.message)
    sizes = zip(before.lengths, _lengths(reopened), _lengths(passages), strict=True)
    lengths = [earlier - gone + new for earlier, gone, new in sizes]
    chunks = _written(folder, entry.id, kept, passages)
    return Indexed(entry.content_hash, chunks, lengths, checkpoints.advanced(checkpoint, reading))


def _written(folder: Path, id: str, kept: list[Chunk], passages: list[Passage]) -> list[Chunk]:
    """All the chunks of a document whose `passages` follow those of `kept`."""
    chunks = []
    for is_talk in (True, False):
        own = [chunk for chunk in kept if chunk.talk == is_talk]
        following = [passage for passage in passages if (passage.field in TALK) == is_talk]
        for group in _cut(following, _TALK_CHUNK if is_talk else _CHUNK):
            data = chunk_data(group)
            name = hashlib.sha256(f"{id} {len(own)} ".encode() + data).hexdigest()[:16]
            if not (path := chunk_path(folder, name)).exists():
                files.write(path, pack(data))
            own.append(Chunk(name, id, len(own), len(data), is_talk))
        chunks += own
    return chunks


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


def _lengths(passages: list[Passage]) -> list[int]:
    lengths = [0] * TITLE
    for field, _, _, text in passages:
        lengths[field] += len(text) if text.isascii() else len(text.encode())
    lengths[USER] = lengths[PLAN] = lengths[USER] + lengths[PLAN]  # a plan takes the place of prompts
    return lengths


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
        old, new = read_chunk(folder, before[-1].name), read_chunk(folder, after[len(before) - 1].name)
    except DamagedIndexError:
        return False
    return old == new[: len(old)]
