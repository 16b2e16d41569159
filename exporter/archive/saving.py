"""Lays a conversation or memory out over its Markdown files, and stages those that differ from what is there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from exporter.archive import names
from exporter.archive.loading import MEMORY_KEYS, RUNNING_KEYS, SETTLED_KEYS, Stored, StoredPart
from exporter.archive.markdown.header import Header, encode, short_hash, write_header
from exporter.archive.markdown.writer import MessageWriter, write_next, write_prose, write_title
from exporter.archive.staging import Staged
from exporter.archive.version import FORMAT
from exporter.model import Conversation, Memory, Message

PART_SIZE = 900_000
"""In bytes. A part is closed before the message that would take it past this; GitHub renders less than 1 MB."""


def save(root: Path, document: Conversation | Memory, path: str, before: Stored | None, staged: Staged) -> Stored:
    """Write the whole document at `path`. A message stays in the part that it is in."""
    old = before.parts if before else []
    bodies: Iterator[tuple[bytes, list[str], bool]]
    if isinstance(document, Memory):
        bodies = iter([(encode(f"{write_title(document.title)}\n{write_prose(document.text)}\n"), [], True)])
        end = ""
    else:
        placed = {key: number for number, part in enumerate(old, 1) for key in part.keys}
        bodies = _bodies(document, document.messages, path, placed)
        end = end_of(document.messages)
    parts = [
        _stage(root, document, path, number, body, keys, last and end, last, old, staged)
        for number, (body, keys, last) in enumerate(bodies, 1)
    ]
    return _finish(Stored(document, parts, end), old, staged)


def save_edited(
    root: Path, stored: Stored, more: list[Message], path: str, bodies: list[str], staged: Staged
) -> Stored:
    """Keep the `bodies` that the user edited, under new front matter, and append `more`."""
    document, old = stored.document, stored.parts
    laid = [(encode(body), part.keys, False) for body, part in zip(bodies, old, strict=True)]
    tail, keys, _ = laid.pop()
    if isinstance(document, Conversation):
        tail += b"\n" * (bool(more) and not tail.endswith(b"\n"))
        laid += _bodies(document, more, path, {}, len(old), (tail, keys))
    else:
        laid.append((tail, keys, True))
    parts = [
        _stage(root, document, path, number, body, keys, last and stored.last_message, last, old, staged, True)
        for number, (body, keys, last) in enumerate(laid, 1)
    ]
    return _finish(Stored(document, parts, stored.last_message), old, staged)


def end_of(messages: list[Message]) -> str:
    return f"{messages[-1].key} {len(messages[-1].blocks)}" if messages else ""


def _bodies(
    conversation: Conversation,
    messages: list[Message],
    path: str,
    placed: dict[str, int],
    number: int = 1,
    start: tuple[bytes, list[str]] | None = None,
) -> Iterator[tuple[bytes, list[str], bool]]:
    """Each part's body, the keys in it, and whether it is the last."""
    root, last_placed = names.way_to_root(path), max(placed.values(), default=0)
    writer = MessageWriter(root)
    body = bytearray(start[0] if start else encode(write_title(conversation.title)))
    keys = list(start[1]) if start else []
    for message in messages:
        text = encode(writer.write(message))
        full = number >= last_placed and message.key not in placed and len(body) + len(text) > PART_SIZE
        if keys and (full or placed.get(message.key, 0) > number):
            number += 1
            yield (
                bytes(body + encode(write_next(names.part_path(path, number).rpartition("/")[2], number))),
                keys,
                False,
            )
            writer, body, keys = MessageWriter(root), bytearray(encode(write_title(conversation.title, number))), []
            text = encode(writer.write(message))
        body += text
        keys.append(message.key)
    yield bytes(body), keys, True


def _stage(
    root: Path,
    document: Conversation | Memory,
    first: str,
    number: int,
    body: bytes,
    keys: list[str],
    end: str | bool,
    last: bool,
    old: list[StoredPart],
    staged: Staged,
    keep_edits: bool = False,
) -> StoredPart:
    before = old[number - 1] if number <= len(old) else None
    edited = before.edited_body if before and keep_edits else None
    body_hash = before.body_hash if before and edited is not None else short_hash(body)
    added = before.added if before else {}
    header = _header(document, last) | {"part": number if number > 1 or not last else None, "last_message": end or None}
    header = {key: value for key, value in header.items() if value not in (None, [], {})}
    data = encode(write_header(header | {"body_hash": body_hash} | added)) + body
    part = StoredPart(names.part_path(first, number), short_hash(data), len(data), keys, body_hash, added, edited)
    if not before or (before.path, before.digest) != (part.path, part.digest):
        staged.write(root, part.path, data)
    return part


def _header(document: Conversation | Memory, last: bool) -> Header:
    header: dict[str, Any] = {"format": FORMAT, "id": document.id}
    if isinstance(document, Memory):
        return header | {"kind": "memory"} | {key: getattr(document, key) for key in MEMORY_KEYS}
    return header | {key: to_builtins(getattr(document, key)) for key in SETTLED_KEYS + RUNNING_KEYS * last}


def _finish(stored: Stored, old: list[StoredPart], staged: Staged) -> Stored:
    kept = {part.path for part in stored.parts}
    staged.removals += [part.path for part in reversed(old) if part.path not in kept]
    return stored
