"""Reads the Markdown files of one conversation or memory back into the model."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter.archive.entry import Entry, summarize
from exporter.archive.markdown.header import Header, read_header, short_hash, split
from exporter.archive.markdown.reader import read_messages
from exporter.archive.version import FORMAT, too_new
from exporter.errors import ConvexportError
from exporter.model import Conversation, Memory, Message, Text

# A file that goes on in a later part has only the settled keys, so that growth leaves it alone.
SETTLED_KEYS = (
    *("source", "native_id", "title", "project", "detected_project", "cwd", "git_remote"),
    *("parent", "parent_call", "forked_from", "started"),
)
RUNNING_KEYS = ("updated", "git_branch", "models", "usage", "details", "parser")
MEMORY_KEYS = ("source", "origin", "machine", "project", "detected_project", "cwd")
_BOOKKEEPING = ("format", "id", "kind", "part", "last_message", "body_hash")


class DamagedFileError(ConvexportError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class StoredPart(Struct):
    path: str
    digest: str
    size: int
    keys: list[str]
    """Of the messages that it holds."""
    body_hash: str
    added: Header
    """Front matter that the user added."""
    edited_body: str | None
    """The body, where it no longer has the hash that it was written with."""


class Stored(Struct):
    document: Conversation | Memory
    parts: list[StoredPart]
    last_message: str = ""
    """`<key> <number of blocks>`: how far the conversation was written, whatever the user has cut since."""

    @property
    def edited(self) -> bool:
        return any(part.edited_body is not None for part in self.parts)

    def entry(self) -> Entry:
        digest = short_hash("".join(part.digest for part in self.parts).encode())
        paths = [part.path for part in self.parts]
        return summarize(self.document, paths, digest, sum(part.size for part in self.parts))


def load(root: Path, paths: Iterable[str], staged: dict[str, str] | None = None) -> Stored:
    """`staged` maps a path to the file that is about to replace it. Raises DamagedFileError."""
    fields: Header = {}
    messages: list[Message] = []
    parts: list[StoredPart] = []
    for path in paths:
        try:
            data = (root / (staged or {}).get(path, path)).read_bytes()
            header, found, part = _read_part(path, data)
        except (OSError, ValueError) as error:
            raise DamagedFileError(path, getattr(error, "strerror", None) or str(error)) from None
        fields = header | {key: fields[key] for key in SETTLED_KEYS if key in fields}
        messages += found
        parts.append(part)
    try:
        document = _document(fields, messages)
    except msgspec.ValidationError as error:
        raise DamagedFileError(parts[0].path, f"its front matter is wrong ({error})") from None
    return Stored(document, parts, str(fields.get("last_message", "")))


def read_body(file: Path) -> str:
    return split(_as_written(file.read_bytes()).decode(errors="replace"))[1]


def _as_written(data: bytes) -> bytes:
    """The writer leaves no byte order mark and no carriage return, so any here came from git or an editor."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _read_part(path: str, data: bytes) -> tuple[Header, list[Message], StoredPart]:
    data = _as_written(data)
    front, body = split(data.decode(errors="replace"))
    header = read_header(front)
    if isinstance(header.get("format"), int) and header["format"] > FORMAT:
        raise ValueError(too_new(header["format"]))
    messages = read_messages(body)
    own = (*_BOOKKEEPING, *(MEMORY_KEYS if header.get("kind") == "memory" else SETTLED_KEYS + RUNNING_KEYS))
    body_hash = str(header.get("body_hash", ""))
    part = StoredPart(
        path,
        short_hash(data),
        len(data),
        [message.key for message in messages],
        body_hash,
        {key: value for key, value in header.items() if key not in own},
        None if short_hash(body.encode()) == body_hash else body,
    )
    return header, messages, part


def _document(fields: Header, messages: list[Message]) -> Conversation | Memory:
    if fields.get("kind") == "memory":
        text = "\n\n".join(b.text for m in messages for b in m.blocks if isinstance(b, Text))
        return msgspec.convert({key: fields[key] for key in MEMORY_KEYS if key in fields} | {"text": text}, Memory)
    known = {key: fields[key] for key in SETTLED_KEYS + RUNNING_KEYS if fields.get(key) is not None}
    conversation = msgspec.convert(known | {"messages": []}, Conversation)
    conversation.messages = messages
    return conversation
