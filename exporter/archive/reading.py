"""A conversation whose Markdown files are read as they are asked for, so that the end of a long one costs little."""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

from msgspec.structs import replace

from exporter.archive.entry import Entry
from exporter.archive.hashes import hash_of_parts
from exporter.archive.notes import read_notes
from exporter.archive.stored import ReadPart, joined, read_part
from exporter.model import Conversation, Memory, Message, messages_of


class Reading:
    """Each file is read once. Raises DamagedFileError."""

    def __init__(self, root: Path, entry: Entry) -> None:
        self._root, self._entry = root, entry
        self._read: dict[str, ReadPart] = {}
        self._starts = [0, *accumulate(part.messages for part in entry.parts)]
        self.count = entry.message_count
        self.settled = self._starts[-2] if entry.parts else 0
        """How many messages stand in files that growth leaves alone."""

    def stamp(self, count: int) -> str:
        """While it stays the same, so do the first `count` messages."""
        if count > self.settled:
            return self._entry.content_hash
        holding = self._entry.parts[: bisect_left(self._starts, count)]
        return hash_of_parts(part.content_hash for part in holding)

    def messages(self, start: int, stop: int) -> list[Message]:
        if not self._entry.parts:
            return messages_of(self.whole())[start:stop]
        found = []
        for path, (first, end) in zip(self._entry.paths, pairwise(self._starts), strict=True):
            if first < stop and start < end:
                found += self._part(path).messages[max(start - first, 0) : stop - first]
        return found

    @cached_property
    def head(self) -> Conversation | Memory:
        """Without its messages. It takes the first file and the last."""
        paths = self._entry.paths
        document = self._document([paths[0], paths[-1]] if self._entry.parts else paths)
        return replace(document, messages=[]) if isinstance(document, Conversation) else document

    def whole(self) -> Conversation | Memory:
        return self._whole

    @cached_property
    def _whole(self) -> Conversation | Memory:
        return self._document(self._entry.paths)

    def _document(self, paths: list[str]) -> Conversation | Memory:
        document = joined([self._part(path) for path in paths]).document
        if isinstance(document, Conversation):
            document.tags, document.notes = list(self._entry.tags), read_notes(self._root, self._entry.notes)
        return document

    def _part(self, path: str) -> ReadPart:
        if path not in self._read:
            self._read[path] = read_part(path, (self._root / path).read_bytes)
            self._read[path].part.body = b""
        return self._read[path]
