"""A source that arrives as an export: each conversation is an item, whose raw copy is its own array element."""

import hashlib
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, convert

from exporter.model import Conversation, Memory
from exporter.sources.common.accounts.bundle import Bundle, open_bundle
from exporter.sources.common.accounts.elements import CutShortError, elements
from exporter.sources.common.accounts.members import DOWNLOAD_AGAIN, Member
from exporter.sources.common.base import Item, Part, Snapshot, Source
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import document, loads
from exporter.sources.common.notes import Json, Notes, Problem, SourceError
from exporter.sources.common.times import epoch

_MARKS = ("mapping", "chat_messages")
_SNIFFED = 100


class Outline(Struct, array_like=True):
    """What discovery keeps of a conversation."""

    id: str
    updated: str | None
    references: list[str]
    """The ids of what lies outside it: its files, or its project."""
    offset: int = 0
    size: int = 0
    digest: str = ""


class _Index(Struct, array_like=True):
    outlines: list[Outline]
    problems: list[Problem]


class ExportedChat(Struct):
    shard: Member
    outline: Outline
    files: list[Member] = []


class AccountSource(Source):
    mark: str
    """The field that only this service's conversations have."""

    @abstractmethod
    def outline(self, conversation: Json) -> Outline: ...

    @abstractmethod
    def items(self, bundle: Bundle, found: list[ExportedChat], notes: Notes) -> Iterable[Item]: ...

    @abstractmethod
    def read(self, conversation: Json, snapshot: Snapshot, notes: Notes) -> Conversation: ...

    def locations(self, home: Home) -> Iterable[Path]:
        return ()

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return (item for root in roots for item in self.discover_import(root, scan))

    def discover_import(self, path: Path, scan: Scan) -> Iterator[Item]:
        with scan.notes.guard(path):
            bundle = open_bundle(path, scan.notes)
            found: dict[str, ExportedChat] = {}
            for shard in bundle.shards:
                with scan.notes.guard(shard.path):
                    file = File(shard.file.path, "", shard.file.size, shard.file.mtime_ns)
                    index = convert(scan.remember(f"index:{shard.path}", [file], partial(self._index, shard)), _Index)
                    found |= {outline.digest: ExportedChat(shard, outline) for outline in index.outlines}
                    for problem in index.problems:
                        scan.notes.add(problem)
            yield from self.items(bundle, list(found.values()), scan.notes)

    def item(self, found: ExportedChat, facts: Json) -> Item:
        revision = ascii((found.outline.digest, [(file.name, file.size) for file in found.files]))
        return Item(found.outline.id, (), facts, revision, found, epoch(found.outline.updated))

    def snapshot(self, item: Item) -> Snapshot:
        found: ExportedChat = item.locator
        outline = found.outline
        data = found.shard.read(outline.offset, outline.size)
        if _digest(data) != outline.digest:
            raise SourceError(Problem(found.shard.path, None, "changed while it was read", "Build again."))
        # With a path for each state, an old export that is imported late does not pass for a later, shorter one.
        state = (outline.updated or "0").replace(":", "")
        folder = f"elsewhere/{self.key}/{file_name(outline.id)}"
        files = [Part(f"{folder}/files/{file_name(file.name)}", file.open) for file in found.files]
        return Snapshot([Part.of_bytes(f"{folder}/conversation-{state}.json", data), *files], item.facts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation | Memory]:
        for part in snapshot.parts:
            if part.path.count("/") == 3:
                with notes.guard():
                    yield self.read(document(part, notes), snapshot, notes)

    def _index(self, shard: Member) -> _Index:
        """Empty for a file that is not this service's."""
        index, ours = _Index([], []), False
        try:
            for number, (offset, data) in enumerate(elements(shard.chunks()), 1):
                try:
                    value = loads(data)
                except ValueError:
                    cause = f"conversation {number} is not valid JSON"
                    index.problems.append(Problem(shard.path, None, cause, "The others are archived.", "corrupt"))
                    continue
                if self.mark in value:
                    ours, outline = True, self.outline(value)
                    outline.offset, outline.size, outline.digest = offset, len(data), _digest(data)
                    if outline.id:
                        index.outlines.append(outline)
                    else:
                        cause = f"conversation {number} has no id"
                        index.problems.append(Problem(shard.path, None, cause, "The others are archived."))
                elif not ours and (number > _SNIFFED or any(mark in value for mark in _MARKS)):
                    return _Index([], [])
        except CutShortError as error:
            advice = f"The whole conversations before that are archived. {DOWNLOAD_AGAIN}"
            index.problems.append(Problem(shard.path, None, str(error), advice, "corrupt"))
        return index


def file_name(text: str) -> str:
    """An id or a name from an export, as one step of a path."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.|[. ]$', "_", text)
    if plain == text and 0 < len(text.encode(errors="replace")) <= 200:
        return text
    return f"{plain[:48]}-{_digest(text.encode(errors='replace'))[:8]}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
