"""Lays a conversation or memory out over its Markdown files, and stages those that differ from what is there."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from exporter.activity.derived import derive
from exporter.activity.work import Work
from exporter.archive import names
from exporter.archive.hashes import short_hash
from exporter.archive.markdown.syntax import encode, marker
from exporter.archive.markdown.writer import MessageWriter, write_next, write_prose, write_title
from exporter.archive.staging import Staged
from exporter.archive.stored import (
    MEMORY_KEYS,
    RUNNING_KEYS,
    SETTLED_KEYS,
    Header,
    Stored,
    StoredPart,
    describe,
    is_edited,
    parts_of,
    read_body,
    read_part,
)
from exporter.archive.stretches import Part, Stretches
from exporter.archive.summary import work_of
from exporter.archive.version import FORMAT
from exporter.model import Conversation, Memory, Message

PART_SIZE = 900_000
"""In bytes. A part is closed before the message that would take it past this; GitHub renders less than 1 MB."""


Body = tuple[bytes, list[str], bool]
"""Of one part: its bytes, the keys of its messages, and whether it is the last."""
_Laid = tuple[bytes, tuple[str, int], int]
"""Of one part: its bytes, the hash and size that its front matter gives, and how many keys it has."""


def save(root: Path, document: Conversation | Memory, path: str, before: Stored | None, staged: Staged) -> Stored:
    """Write the whole document at `path`. A message stays in the part that it is in."""
    old = before.parts if before else []
    if isinstance(document, Memory):
        body = encode(as_written(document, Stored(document, old))[0])
        return _stage(root, Stored(document, old), path, [(body, [""], True)], staged)
    stored = Stored(document, old, end_of(document.messages), derived=derive(document))
    bodies = _bodies(stored, document.messages, path, {} if before and before.damage else _placed(old))
    return _stage(root, stored, path, bodies, staged)


def save_end(root: Path, end: Stored, staged: Staged) -> Stored:
    """Write a conversation again from a prompt on. `end` has its messages from there, and the parts that hold them."""
    first, prompt = end.parts[0], end.conversation.messages[0]
    opening = marker("user", key=prompt.key, time=prompt.time).removesuffix("-->")
    kept = first.body[: first.body.index(encode(f"\n{opening}"))], first.keys[: first.keys.index(prompt.key)]
    path, number = names.first_path(first.path), names.part_number(first.path)
    bodies = _bodies(end, end.conversation.messages, path, _placed(end.parts, number), number, kept)
    return _stage(root, end, path, bodies, staged, is_end=True)


def save_edited(root: Path, stored: Stored, more: list[Message], path: str, staged: Staged) -> Stored:
    """Keep the bodies that the user edited, under new front matter, and append `more`."""
    laid: list[Body] = []
    for number, (text, part) in enumerate(zip(stored.bodies, stored.parts, strict=True), 2):
        text = re.sub(r"\n<!-- cx:next -->\n+.*\n", _next(path, number), text)  # the file may have moved
        laid.append((encode(text.removesuffix("\n") + "\n"), part.keys, False))
    tail, keys, _ = laid.pop()
    if isinstance(stored.document, Conversation):
        laid += _bodies(stored, more, path, {}, len(stored.parts), (tail, keys))
    else:
        laid.append((tail, keys, True))
    return _stage(root, stored, path, laid, staged, keep_edits=True)


def as_written(document: Conversation | Memory, like: Stored) -> list[str]:
    """The bodies that `document` would have, with its messages in the parts in which `like` has them."""
    if isinstance(document, Memory):
        return [f"{write_title(document.title)}\n{write_prose(document.text)}\n"]
    titled = Stored(replace(document, title=like.document.title), [])
    path = names.first_path(like.parts[0].path)
    return [body.decode() for body, _, _ in _bodies(titled, document.messages, path, _placed(like.parts))]


def end_of(messages: list[Message]) -> str:
    return f"{messages[-1].key} {len(messages[-1].blocks)}" if messages else ""


def _placed(parts: list[StoredPart], start: int = 1) -> dict[str, int]:
    return {key: number for number, part in enumerate(parts, start) for key in part.keys}


def _bodies(
    stored: Stored,
    messages: list[Message],
    path: str,
    placed: dict[str, int],
    number: int = 1,
    start: tuple[bytes, list[str]] | None = None,
) -> Iterator[Body]:
    root, last_placed = names.way_to_root(path), max(placed.values(), default=0)
    conversation = stored.conversation
    writer = MessageWriter(root, conversation, stored.derived)
    body = bytearray(start[0] if start else encode(write_title(conversation.title)))
    keys = list(start[1]) if start else []
    for message in messages:
        text = encode(writer.write(message))
        full = number >= last_placed and message.key not in placed and len(body) + len(text) > PART_SIZE
        if keys and (full or placed.get(message.key, 0) > number):
            number += 1
            yield bytes(body + encode(_next(path, number))), keys, False
            body, keys = bytearray(encode(write_title(conversation.title, number))), []
            writer.start_file()
            text = encode(writer.write(message))
        body += text
        keys.append(message.key)
    yield bytes(body), keys, True


def _next(first: str, number: int) -> str:
    return write_next(names.part_path(first, number).rpartition("/")[2], number)


def _stage(
    root: Path,
    stored: Stored,
    first: str,
    bodies: Iterable[Body],
    staged: Staged,
    *,
    keep_edits: bool = False,
    is_end: bool = False,
) -> Stored:
    """`stored` has the new document and the old parts. With `is_end`, as for `save_end`."""
    from exporter.archive.markdown import front_matter  # slow to import

    old, parts = {names.part_number(part.path): part for part in stored.parts}, []
    laid: list[_Laid] = []
    summed_up = None
    for number, (body, keys, last) in enumerate(bodies, len(stored.earlier) + 1):
        before = old.get(number)
        edited = before is not None and keep_edits and before.edited
        written = before.written if before and edited else (short_hash(body), len(body))
        added = before.added if before else {}
        header = _header(stored.document, last)
        laid.append((body, written, len(keys)))
        if last and isinstance(stored.document, Conversation):
            in_model = not (keep_edits or is_end)
            lying = _in_model(stored, laid) if in_model else _in_files(root, stored, laid)
            stretches = Stretches(root, stored.document, lying, stored.derived if in_model else None)
            summed_up = stretches, work_of(stretches)
            header |= _fact_keys(summed_up[1])
        header |= {
            "part": number if number > 1 or not last else None,
            "last_message": stored.last_message or None if last else None,
            "body_hash": written[0],
            "body_size": written[1],
        }
        filled = {key: value for key, value in header.items() if value not in (None, [], {}) and value is not False}
        data = encode(front_matter.write(filled | added)) + body
        part = describe(
            names.part_path(first, number), data, body, keys, written, added, edited and is_edited(body, written[0])
        )
        if not before or (before.path, before.content_hash) != (part.path, part.content_hash):
            staged.write(root, part.path, data)
        parts.append(part)
    if summed_up:
        for part, source in zip(parts, lying[len(stored.earlier) :], strict=True):
            part.length = source.length
    kept = {part.path for part in parts}
    for part in reversed(stored.parts):
        if part.path not in kept:
            staged.remove(root, part.path)
    return Stored(stored.document, parts, stored.last_message, None, stored.derived, stored.earlier, summed_up)


def _header(document: Conversation | Memory, last: bool) -> Header:
    header: Header = {"format": FORMAT, "id": document.id}
    if isinstance(document, Memory):
        return header | {"kind": "memory"} | {key: getattr(document, key) for key in MEMORY_KEYS}
    keys = SETTLED_KEYS + RUNNING_KEYS if last else SETTLED_KEYS
    return header | {key: to_builtins(getattr(document, key)) for key in keys}


def _in_model(stored: Stored, laid: list[_Laid]) -> list[Part]:
    return parts_of(stored.conversation.messages, [(written[0], length) for _, written, length in laid])


def _in_files(root: Path, stored: Stored, laid: list[_Laid]) -> list[Part]:
    """For a model that does not hold all that the files do: it has only the end, or the text is edited."""
    parts = [
        Part(fact.body_hash, fact.messages, partial(_messages_at, root, path)) for path, fact in stored.earlier.items()
    ]
    for body, written, _ in laid:
        body, messages, _ = read_body(body, written)
        parts.append(Part(short_hash(body), len(messages), messages.copy))
    return parts


def _messages_at(root: Path, path: str) -> list[Message]:
    return read_part(path, (root / path).read_bytes).messages


def _fact_keys(work: Work) -> Header:
    commits = [f"{commit.hash} {commit.subject}".strip() for commit in work.commits]
    return {"commits": commits, "pull_requests": [one.url for one in work.pull_requests]}
