"""Reads the Markdown files of one conversation or memory back into the model."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from exporter.activity.derived import Derived
from exporter.activity.work import Work
from exporter.archive import names
from exporter.archive.assets import ASSET
from exporter.archive.entry import Entry, PartFact
from exporter.archive.hashes import short_hash
from exporter.archive.markdown.reader import is_note, read_messages, title_line
from exporter.archive.markdown.syntax import MARKER, NOTE, encode
from exporter.archive.markdown.writer import write_title
from exporter.archive.stretches import Part, Stretches
from exporter.archive.summary import add_activity, entry_of_files, work_of
from exporter.archive.version import FORMAT, too_new
from exporter.errors import NOT_UTF_8, ConvexportError
from exporter.model import Conversation, Memory, Message, Text
from exporter.redact.marks import BEFORE_FORMAT_3, MARK, joined_makers
from exporter.settings import Settings

Header = dict[str, Any]

_PROJECT_KEYS = ("project", "detected_project", "joined_project", "joined_by")
# A file that goes on in a later part has only the settled keys, so that growth leaves it alone.
SETTLED_KEYS = (
    *("source", "native_id", "title", "own_title", *_PROJECT_KEYS, "cwd", "git_remote"),
    *("parent", "parent_call", "forked_from", "started"),
)
RUNNING_KEYS = ("updated", "git_branch", "models", "usage", "usage_by_model", "details", "hidden_by", "parser")
MEMORY_KEYS = ("source", "origin", "machine", *_PROJECT_KEYS, "cwd", "hidden_by")
_FACT_KEYS = ("commits", "pull_requests")
"""Derived from the messages, and written only so that grep finds them."""
_BOOKKEEPING = ("format", "id", "kind", "part", "last_message", "body_hash", "body_size")
_COUNT_KEYS = ("usage", "usage_by_model")
_TEXT_KEYS = {"id", "body_hash", *SETTLED_KEYS, *RUNNING_KEYS} - {"own_title", "hidden_by", "parser", *_COUNT_KEYS}
_MARK = re.compile(MARK.pattern.encode())
_ASSET = re.compile(ASSET.pattern.encode())


class DamagedFileError(ConvexportError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class StoredPart(Struct):
    path: str
    content_hash: str
    size: int
    keys: list[str]
    """Of the messages that it holds."""
    written: tuple[str, int]
    """The hash and the size of the body as convexport wrote it."""
    added: Header
    """Front matter that the user added."""
    body: bytes
    edited: bool
    """The body no longer has the hash that it was written with."""
    assets: list[str]
    redactions: dict[str, int]
    broken: str | None = None
    """What is wrong with it that no edit explains."""
    cut_short: bool = False
    outdated: bool = False
    length: int = 0
    """How many messages it holds, with the user's notes among them."""

    @property
    def body_hash(self) -> str:
        return short_hash(self.body) if self.edited else self.written[0]

    def fact(self) -> PartFact:
        return PartFact(self.content_hash, self.body_hash, self.size, self.length, self.assets, self.redactions)


class Stored(Struct):
    document: Conversation | Memory
    parts: list[StoredPart]
    last_message: str = ""
    """`<key> <number of blocks>`: how far the conversation was written, whatever the user has cut since."""
    missing_part: str | None = None
    derived: Derived | None = None
    """Of the document, where writing it has needed them."""
    earlier: dict[str, PartFact] = {}
    """By path, the files before `parts`, where this holds only the end of a conversation."""
    summed_up: tuple[Stretches, Work] | None = None
    """Of the whole conversation, where writing it has needed them."""

    @property
    def conversation(self) -> Conversation:
        assert isinstance(self.document, Conversation)
        return self.document

    @property
    def edited(self) -> bool:
        return any(part.edited for part in self.parts)

    @property
    def bodies(self) -> list[str]:
        return [part.body.decode(errors="replace") for part in self.parts]

    def set_bodies(self, bodies: list[str]) -> None:
        """For `save_edited`. The messages stay as they were read."""
        for part, old, new in zip(self.parts, self.bodies, bodies, strict=True):
            if new != old:
                part.body, part.edited = encode(new), True

    def retitle(self, old_title: str) -> None:
        """Make the headings follow the document's title."""
        title, bodies = self.document.title, enumerate(self.bodies, 1)
        self.set_bodies([body.replace(write_title(old_title, n), write_title(title, n), 1) for n, body in bodies])

    @property
    def keys(self) -> list[str]:
        return [key for part in self.parts for key in part.keys]

    @property
    def outdated(self) -> bool:
        """Damaged files wait until they are mended."""
        return any(part.outdated for part in self.parts) and not self.damage

    @property
    def damage(self) -> tuple[str, str] | None:
        faults = ((part.path, part.broken or "it is cut short") for part in self.parts if part.broken or part.cut_short)
        return next(faults, (self.missing_part, "this part is missing") if self.missing_part else None)

    def entry(self, settings: Settings, root: Path | None = None) -> Entry:
        """With the archive's `root`, what is derived for a long conversation is kept there."""
        entry = entry_of_files(self.document, self.earlier | {part.path: part.fact() for part in self.parts})
        entry.tags = _tags(self.parts[0].added.get("tags"))
        entry.edited, entry.damage, entry.outdated = self.edited, self.damage, self.outdated
        if self.summed_up:
            add_activity(entry, *self.summed_up, settings)
        elif isinstance(self.document, Conversation):
            shapes = [(part.body_hash, part.length) for part in self.parts]
            stretches = Stretches(root, self.document, parts_of(self.document.messages, shapes))
            add_activity(entry, stretches, work_of(stretches), settings)
        return entry


def parts_of(messages: list[Message], shapes: list[tuple[str, int]]) -> list[Part]:
    """`shapes` has the hash of each file's body, and how many of the messages it holds."""
    parts, start = [], 0
    for body_hash, length in shapes:
        parts.append(Part(body_hash, length, messages[start : start + length].copy))
        start += length
    return parts


def _tags(given: object) -> list[str]:
    """A list, or words in one text, as Obsidian takes them."""
    tags = re.split(r"[,\s]+", given) if isinstance(given, str) else given if isinstance(given, list) else []
    return list(dict.fromkeys(filter(None, (str(tag).strip().lstrip("#") for tag in tags if tag is not None))))


def load(root: Path, paths: Iterable[str], staged: dict[str, str] | None = None) -> Stored:
    """`staged` maps a path to the file that is about to replace it. Raises DamagedFileError."""
    return read_files((path, (root / (staged or {}).get(path, path)).read_bytes) for path in paths)


class ReadPart(Struct):
    header: Header
    messages: list[Message]
    part: StoredPart


def read_files(files: Iterable[tuple[str, Callable[[], bytes]]]) -> Stored:
    return joined([read_part(path, read) for path, read in files])


def read_part(path: str, read: Callable[[], bytes]) -> ReadPart:
    try:
        return ReadPart(*_read_part(path, read()))
    except (OSError, ValueError) as error:
        raise DamagedFileError(path, getattr(error, "strerror", None) or str(error)) from None


def joined(files: list[ReadPart]) -> Stored:
    fields: Header = {}
    for file in files:
        if file.header:
            fields = file.header | {key: fields[key] for key in ("id", *SETTLED_KEYS) if key in fields}
    parts, messages = [file.part for file in files], [message for file in files for message in file.messages]
    if not fields:
        raise DamagedFileError(parts[0].path, parts[0].broken or "it is empty")
    try:
        document = _document(fields, messages)
    except msgspec.ValidationError as error:
        raise DamagedFileError(parts[0].path, f"its front matter is wrong ({error})") from None
    if fields.get("id") != document.id and re.fullmatch("[0-9a-f]{16}", str(fields.get("id"))):
        document.pinned_id = fields["id"]
    for file in files:
        if file.header.get("format") in (1, 2):
            kinds = [*file.part.redactions, *MARK.findall(str(file.header))]
            document.hidden_by = joined_makers(document.hidden_by, {kind: [BEFORE_FORMAT_3] for kind in kinds})
    count = len(parts) + ("part" in fields and "last_message" not in fields)
    expected = (names.part_path(names.first_path(parts[0].path), number) for number in range(1, count + 1))
    missing = next((path for path in expected if path not in {part.path for part in parts}), None)
    return Stored(document, parts, str(fields.get("last_message", "")), missing)


def describe(
    path: str, data: bytes, body: bytes, keys: list[str], written: tuple[str, int], added: Header, edited: bool
) -> StoredPart:
    """For a file with these bytes, which end in `body`."""
    marks = Counter(kind.decode() for kind in _MARK.findall(body, max(0, body.find(b"\n<!-- cx:"))))
    assets = sorted({found.decode() for found in _ASSET.findall(body)}) if b"assets/" in body else []
    part = StoredPart(path, short_hash(data), len(data), keys, written, added, body, edited, assets, dict(marks))
    if edited:
        part.cut_short = len(body) < written[1] and not body.endswith(b"\n")
        part.broken = (
            "it holds bytes that are not text"
            if b"\0" in body or body.decode(errors="replace").encode() != body
            else None
        )
    return part


def is_edited(body: bytes, written_hash: str) -> bool:
    """Editors add and remove line ends at the end of a file."""
    return written_hash != short_hash(body) and written_hash != short_hash(body.rstrip(b"\n") + b"\n")


def _with_last_note_marked(body: bytes, written: tuple[str, int]) -> bytes:
    """If the messages are as they were written, what follows them was added. Unmarked, it would go on the last one."""
    title, start = encode(f"\n{title_line(body)}\n"), body.find(f"\n{MARKER}".encode())
    end = start + written[1] - len(title)
    added = body[end:].lstrip(b"\n")
    if added and not added.startswith(MARKER.encode()) and short_hash(title + body[start:end]) == written[0]:
        return body[:end] + NOTE.encode() + added
    return body


def is_saved_in_another_encoding(data: bytes) -> bool:
    """An editor did that, so the file may hold edits. A crash leaves NUL bytes, and no byte order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return b"\0" not in data and error.end < len(data)  # a file may be cut short inside a character
    return False


def is_wreck(data: bytes) -> bool:
    """Nothing of a conversation is left in it, or its front matter is no longer text."""
    marker = data.find(b"\n<!-- cx:")
    head = data if marker < 0 else data[:marker]
    if is_saved_in_another_encoding(head):
        return False
    return b"\0" in head or (marker < 0 and b"\n---\n" not in _as_written(head))


def _split(data: bytes) -> tuple[Header, bytes]:
    from exporter.archive.markdown import front_matter  # slow to import

    return front_matter.read(data, _TEXT_KEYS)


def _as_written(data: bytes) -> bytes:
    """The writer leaves no byte order mark and no carriage return, so any here came from git or an editor."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def read_body(body: bytes, written: tuple[str, int]) -> tuple[bytes, list[Message], bool]:
    """The body as it is to be saved again, its messages, and whether it is edited. `written` is as in `StoredPart`."""
    edited = False
    if short_hash(body) != written[0]:
        edited = is_edited(body, written[0])
        body = _with_last_note_marked(body, written) if edited else body.rstrip(b"\n") + b"\n"
    return body, read_messages(body, edited), edited


def _read_part(path: str, data: bytes) -> tuple[Header, list[Message], StoredPart]:
    data = _as_written(data)
    if is_saved_in_another_encoding(data[: data.find(b"\n<!-- cx:")]):
        raise ValueError(NOT_UTF_8)
    if is_wreck(data):
        part = describe(path, data, b"", [], ("", 0), {}, edited=True)
        part.broken = "its text is gone or garbled"
        return {}, [], part
    header, body = _split(data)
    if isinstance(header.get("format"), int) and header["format"] > FORMAT:
        raise ValueError(too_new(header["format"]))
    own = (*_BOOKKEEPING, *(MEMORY_KEYS if header.get("kind") == "memory" else SETTLED_KEYS + RUNNING_KEYS))
    if header.get("format") != 1:
        own += _FACT_KEYS
    size = header.get("body_size")
    written = (str(header.get("body_hash", "")), size if isinstance(size, int) else 0)
    added = {key: value for key, value in header.items() if key not in own}
    body, messages, edited = read_body(body, written)
    if edited and is_saved_in_another_encoding(data):
        raise ValueError(NOT_UTF_8)
    part = describe(path, data, body, [m.key for m in messages if not is_note(m)], written, added, edited)
    part.outdated, part.length = header.get("format") != FORMAT, len(messages)
    if isinstance(title := header.get("title"), str) and not part.broken and not part.cut_short:
        # The heading has the title as it was written. A formatter may have changed its escapes.
        headings = (title_line(body), write_title(title, names.part_number(path)))
        header["own_title"] = header.get("own_title") or len({re.sub(r"[\s\\]", "", text) for text in headings}) > 1
    return header, messages, part


def _document(fields: Header, messages: list[Message]) -> Conversation | Memory:
    if fields.get("kind") == "memory":
        text = "\n\n".join(b.text for m in messages for b in m.blocks if isinstance(b, Text))
        return msgspec.convert({key: fields[key] for key in MEMORY_KEYS if key in fields} | {"text": text}, Memory)
    known = {key: fields[key] for key in SETTLED_KEYS + RUNNING_KEYS if fields.get(key) is not None}
    conversation = msgspec.convert(known | {"messages": []}, Conversation)
    conversation.messages = messages
    return conversation
