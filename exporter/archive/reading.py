"""A conversation whose Markdown files are read as they are asked for, so that the end of a long one costs little."""

from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from exporter.archive.entry import Entry
from exporter.archive.notes import read_notes
from exporter.archive.stored import ReadPart, joined, read_part
from exporter.archive.stretches import Part, Stretches
from exporter.model import Conversation, Memory, Message


class Reading:
    """Each file is read once. Raises DamagedFileError."""

    def __init__(self, root: Path, entry: Entry) -> None:
        self._root, self._entry = root, entry
        self._read: dict[str, ReadPart] = {}

    @cached_property
    def head(self) -> Conversation | Memory:
        """A conversation comes without its messages. That takes its first file and its last."""
        paths = self._entry.paths
        document = self._document(paths if self._entry.damage else list(dict.fromkeys([paths[0], paths[-1]])))
        return replace(document, messages=[]) if isinstance(document, Conversation) else document

    @cached_property
    def stretches(self) -> Stretches:
        """Of a conversation."""
        assert isinstance(self.head, Conversation)
        facts = zip(self._entry.paths, self._entry.parts, strict=True)
        parts = [Part(fact.body_hash, fact.messages, partial(self._messages, path)) for path, fact in facts]
        return Stretches(self._root, self.head, parts)

    def with_messages_for_notes(self) -> Conversation:
        """The conversation, with its messages only if the place or the caption of a note takes them."""
        assert isinstance(self.head, Conversation)
        document = self.whole() if any(note.message or note.covers for note in self.head.notes) else self.head
        assert isinstance(document, Conversation)
        return document

    def whole(self) -> Conversation | Memory:
        return self._document(self._entry.paths)

    def _document(self, paths: list[str]) -> Conversation | Memory:
        document = joined([self._part(path) for path in paths]).document
        if isinstance(document, Conversation):
            document.tags, document.notes = list(self._entry.tags), read_notes(self._root, self._entry.notes)
        return document

    def _messages(self, path: str) -> list[Message]:
        return self._part(path).messages

    def _part(self, path: str) -> ReadPart:
        if path not in self._read:
            self._read[path] = read_part(path, (self._root / path).read_bytes)
            self._read[path].part.body = b""
        return self._read[path]
