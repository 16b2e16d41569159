"""What a source is: it discovers items, snapshots their bytes, and parses those bytes and nothing else."""

import io
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from exporter.files import long_path
from exporter.model import Conversation, Memory
from exporter.sources.common.home import MAX_DEPTH, File, Home, Scan
from exporter.sources.common.notes import Bookmark, Json, Notes, Problem, SourceError


class Item(Struct):
    """Whatever must be read together. It is read again when its files' sizes or times, `facts` or `revision` change."""

    key: str
    """Unique in the source, and the same when the item grows or moves: best the native id. No absolute path."""
    files: Sequence[File] = ()
    facts: Json = {}
    """What parsing needs from outside the item's own bytes, such as a title from an index. Kept with the raw copy."""
    revision: str = ""
    """For rows of a database: any text that changes when they do."""
    locator: Any = None
    """Plain data that tells the source's own `snapshot` where the rows are."""
    modified: float = 0
    """For rows: seconds since the epoch, not before the last message. 0 if not known."""
    memory: bool = False
    """A memory file, made by `memory_items`. The build parses these itself."""
    own_memory: bool = False
    """It holds one memory, which the source's own `parse` reads."""
    as_of: str | None = None
    """For a memory in an account export: the latest time in that export, or "". An older one never replaces it."""


class Part(Struct):
    """The bytes of one file, or of one conversation's rows."""

    path: str
    """The `File.label` of a file. For rows, a name beside their database that ends in `.jsonl`."""
    open: Callable[[], IO[bytes]]
    rewritten: bool = False
    """The agent rewrites it instead of appending, so a later copy that holds all its messages replaces it."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @classmethod
    def of_file(cls, file: File) -> "Part":
        return cls(file.label, lambda: open_regular(file.path), rewritten=file.label.endswith(".json"))

    @classmethod
    def of_bytes(cls, path: str, data: bytes, rewritten: bool = True) -> "Part":
        return cls(path, lambda: io.BytesIO(data), rewritten)


class Snapshot(Struct):
    """All that `parse` may see.

    `parts` has the latest copy of every path that the item ever had, sorted by path. So a side file that the
    agent deleted is still there, and a file that moved is there under both of its paths.
    """

    parts: list[Part]
    facts: Json = {}
    bookmark: Bookmark | None = None
    """Only for a source that left one in `Notes`, and only if nothing but that log grew. The source then gives its
    conversation from there on, or nothing if the new records change what came before."""


class ProjectFolder(Struct):
    """A working directory of an archived conversation, or the repository around one, that exists on this machine."""

    path: Path
    cwd: str
    """The same folder as the agents recorded it. It differs from `path` in a home that was copied."""
    sources: set[str]
    """The sources that worked there."""


class Source(ABC):
    key: str
    name: str
    version: int = 1
    """Raise it when `parse` gives another result: old conversations are then read again. Keep message keys."""
    lasting_facts: Sequence[str] = ()
    """Facts that come from other items' files. Once known, they are kept after the agent has deleted those files."""
    resume: str = ""
    """The command that continues a conversation, with `{id}` for its native id."""
    keeps_files: bool = True
    """False where it keeps sessions in a database: a raw copy can't be put back there, so no page shows `resume`."""
    note: str = ""
    """What `convexport sources` should tell every user of this agent."""

    owns_locations: bool = True
    """False where its locations are the user's code folders, which are too large and too busy to watch whole."""
    own_memories: Sequence[str] = ()
    """Patterns, as for `memory_items`, of the memory files that the agent keeps in a project."""
    shared_memories: Sequence[str] = ()
    """Those that other agents read too. They are this source's only in projects where it has worked."""

    @abstractmethod
    def locations(self, home: Home) -> Iterable[Path]:
        """Every folder where the history may be, on any system, whether or not it exists."""

    @abstractmethod
    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        """The items in `roots`: the locations that exist, and the folders from the settings. Must be cheap."""

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        """The items that the agent keeps inside a project, such as its memory files."""
        shared = self.shared_memories if self.key in folder.sources else ()
        return memory_items(scan, folder.path, *self.own_memories, *shared, cwd=folder.cwd)

    def discover_import(self, path: Path, scan: Scan) -> Iterable[Item]:
        """The items of an account export; none if the export is not this source's."""
        return ()

    def snapshot(self, item: Item) -> Snapshot:
        """The item's bytes. Runs in a worker, and only for an item that changed."""
        return Snapshot([Part.of_file(file) for file in item.files], item.facts)

    @abstractmethod
    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation | Memory]:
        """A pure function of the snapshot: no other file, no clock, no environment."""


def memory_items(scan: Scan, folder: Path, *patterns: str, cwd: str | None = None) -> Iterator[Item]:
    """The memory files in `folder`. A pattern is a relative path, `rules/*.md` or `rules/**/*.md`."""
    for pattern in patterns:
        if "*" in pattern:
            depth = MAX_DEPTH if "**" in pattern else 0
            files = list(scan.files(folder / pattern.partition("*")[0], pattern.rpartition("*")[2], depth))
        else:
            files = scan.named(folder, pattern)
        for file in files:
            # A cloned repository can hold a link named AGENTS.md that leads to a private key.
            target = os.path.basename(os.path.realpath(file.path))
            if target == os.path.basename(file.path) or target.endswith((".md", ".mdc", "rules")):
                yield Item(f"memory:{file.label}", [file], {"memory": True, "cwd": cwd}, memory=True)
            else:
                cause = "a link to something that is not a Markdown file"
                scan.notes.add(Problem(file.path, None, cause, "Replace the link with a copy to have it archived."))


def items_by_key(files: Iterable[tuple[str, File]]) -> list[Item]:
    """An item for each key, with all its files, and with the key as the fact `id`."""
    grouped: dict[str, list[File]] = {}
    for key, file in files:
        grouped.setdefault(key, []).append(file)
    return [Item(key, own, {"id": key}) for key, own in grouped.items()]


def open_regular(path: str | Path) -> IO[bytes]:
    """Open a file for reading without waiting on a FIFO that stands in its place."""
    descriptor = os.open(long_path(str(path)), os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise SourceError(Problem(str(path), None, "not a regular file", "Move it out of the agent's folder."))
    return os.fdopen(descriptor, "rb")
