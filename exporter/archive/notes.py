"""Notes: Markdown files of their own under `notes/`, whose folder or name starts with a conversation's id."""

import re
from pathlib import Path

from exporter import files
from exporter.activity.talk import talk
from exporter.archive.hashes import short_hash
from exporter.archive.location import NOTES, markdown_files
from exporter.model import Conversation, Note

_PATH = re.compile(rf"{NOTES}/([0-9a-f]{{16}})(?![0-9a-f]).*\.md", re.DOTALL)
_KEYS = ("message", "by", "covers")


def owner_of(path: str) -> str | None:
    """The id of the conversation that a note at this path belongs to."""
    found = _PATH.fullmatch(path)
    return found[1] if found else None


def note_paths(root: Path) -> dict[str, list[str]]:
    """By conversation, each in the order of their names."""
    paths = (f"{folder}/{name}" for folder, found in markdown_files(root, [NOTES]) for name, _, _ in found)
    owned: dict[str, list[str]] = {}
    for path in sorted(paths):
        if owner := owner_of(path):
            owned.setdefault(owner, []).append(path)
    return owned


def notes_hash(root: Path, paths: list[str]) -> str:
    return short_hash(b"\0".join((root / path).read_bytes() for path in paths))


def read_notes(root: Path, paths: list[str]) -> list[Note]:
    """Without those that were emptied, or are not UTF-8."""
    notes = (_read(root, path) for path in paths)
    return [note for note in notes if note.text]


def note_text(file: Path) -> str | None:
    """None if it is not UTF-8. Redaction could not see into such a note, so nothing shows or commits it."""
    try:
        return files.read_text(file).replace("\r\n", "\n")
    except ValueError:
        return None


def _read(root: Path, path: str) -> Note:
    from exporter.archive.markdown import front_matter  # slow to import

    data = (note_text(root / path) or "").encode()
    try:
        header, body = front_matter.read(data, _KEYS)
    except ValueError:  # a note needs no front matter
        header, body = {}, data
    facts = {key: str(header[key]) for key in _KEYS if header.get(key)}
    return Note(body.decode().strip(), path=path, **facts)


def write_note(root: Path, id: str, note: Note) -> str:
    """Returns its path. A new note is numbered for the order, and named by its text so that no two machines clash."""
    from exporter.archive.markdown import front_matter

    number = len(note_paths(root).get(id, [])) + 1
    path = note.path or f"{NOTES}/{id}/{number:03}-{short_hash(note.text.encode(errors='replace'))[:8]}.md"
    header = {"conversation": id} | {key: getattr(note, key) for key in _KEYS if getattr(note, key)}
    files.write(root / path, f"{front_matter.write(header)}\n{note.text}\n".encode(errors="replace"))
    return path


def reach_of(conversation: Conversation) -> str:
    """How far its talk goes: what a note that a program writes now covers."""
    said = talk(conversation.messages)
    return f"{conversation.messages[said[-1].place.message].key} {said[-1].place.block}" if said else ""


def is_stale(note: Note, conversation: Conversation) -> bool:
    return bool(note.covers) and note.covers != reach_of(conversation)


def message_of(note: Note, conversation: Conversation) -> int | None:
    return next((n for n, message in enumerate(conversation.messages) if note.message == message.key), None)


def caption(note: Note, conversation: Conversation) -> str:
    """As in "Note by llm, on message 12"."""
    number = message_of(note, conversation)
    parts = [f"Note by {note.by}" if note.by else "Note"]
    if number is not None:
        parts.append(f"on message {number}")
    if is_stale(note, conversation):
        parts.append("stale: the conversation has gone on since")
    return ", ".join(parts)
