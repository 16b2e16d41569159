"""Chooses what to export, and writes each session that the root does not have."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from exporter.archive.entry import Entry
from exporter.archive.stored import DamagedFileError
from exporter.model import GLOBAL_PROJECT, Conversation, Message, Text
from exporter.resume import instructions
from exporter.resume.dsh.check import InvalidLogError, check
from exporter.resume.dsh.format0 import rows
from exporter.resume.dsh.root import Root
from exporter.resume.session import Session
from exporter.resume.steps import Losses, Step, steps
from exporter.share.gate import Gate
from exporter.sources.common.times import epoch
from exporter.sources.dsh.layout import EXPORTED, SOURCE_KEY

Status = Literal["written", "unchanged", "grown", "native", "empty", "failed"]


class Exported(Struct):
    session: str
    conversation: str | None
    """None for the session that holds a project's memories."""
    source: str
    title: str
    status: Status
    """`native` is a conversation that DSH itself recorded in this root."""
    path: str | None = None
    cause: str | None = None


class Summary(Struct):
    root: str
    compression: Literal["zstd", "none"]
    dry_run: bool
    items: list[Exported] = []
    not_held: dict[str, int] = {}
    """Counted in the sessions that were written, as are the two below."""
    given_a_folder: int = 0
    folder_missing: int = 0
    counts: dict[str, int] = {}


def export(gate: Gate, entries: list[Entry], root: Root, home: Path, limit: int | None, dry_run: bool) -> Summary:
    """A session with no folder on this system gets `home`, since DSH's web interface lists none without."""
    run = _Export(gate, root, home, dry_run)
    for entry, parent, depth in _families(entries, limit):
        item = Exported(EXPORTED + entry.id, entry.id, entry.source, f"[{entry.source}] {entry.title}", "native")
        if entry.source == SOURCE_KEY and (log := root.log_of(entry.native_id)):
            item.session, item.path = entry.native_id, str(log)
            run.summary.items.append(item)
        else:
            run.write(item, partial(run.conversation, entry, parent, depth))
    memories = defaultdict(list)
    for entry in entries:
        if entry.kind == "memory":
            memories[entry.project].append(entry)
    for project, own in sorted(memories.items()):
        id = f"{EXPORTED}memory-{hashlib.sha256(project.encode()).hexdigest()[:16]}"
        title = "Imported memory" if project == GLOBAL_PROJECT else f"Imported memory: {project}"
        run.write(Exported(id, None, "memory", title, "written"), partial(run.memories, own))
    run.summary.counts = dict(Counter(item.status for item in run.summary.items))
    return run.summary


def _families(entries: list[Entry], limit: int | None) -> Iterator[tuple[Entry, Entry | None, int]]:
    """Each conversation with its parent and depth, parents first. A sub-agent does not count against the limit."""
    by_id = {entry.id: entry for entry in entries if entry.kind == "conversation"}
    children = defaultdict(list)
    for entry in by_id.values():
        children[entry.parent if entry.parent in by_id and entry.parent != entry.id else None].append(entry)
    taken: Counter[str] = Counter()
    for top in children[None]:
        taken[top.source] += 1
        family: list[tuple[Entry, Entry | None, int]] = [(top, None, 0)]
        while family and (limit is None or taken[top.source] <= limit):
            yield (member := family.pop())
            family += ((child, member[0], member[2] + 1) for child in children[member[0].id])


class _Export:
    def __init__(self, gate: Gate, root: Root, home: Path, dry_run: bool) -> None:
        self._gate, self._root, self._home = gate, root, str(home)
        self._present: set[str] = set()
        self.summary = Summary(str(root.path), "zstd" if root.compressed else "none", dry_run)

    def conversation(self, entry: Entry, parent: Entry | None, depth: int, item: Exported, losses: Losses) -> Session:
        document = self._gate.load(entry)
        assert isinstance(document, Conversation)
        created = epoch(document.started) or self._modified(entry)
        model = document.models[0] if document.models else ""
        session = Session(
            item.session, item.title, entry.cwd or "", entry.source, created, steps(document.messages, losses), model
        )
        if parent and parent.source == SOURCE_KEY and self._root.log_of(parent.native_id):
            session.parent, session.depth = parent.native_id, depth
        elif parent and EXPORTED + parent.id in self._present:
            session.parent, session.depth = EXPORTED + parent.id, depth
        return session

    def memories(self, entries: list[Entry], item: Exported, losses: Losses) -> Session:
        memories = instructions.load(self._gate, entries)
        told = [Step(Message("event", [Text(instructions.section(memory))])) for memory in memories]
        cwd = min((memory.cwd for memory in memories if memory.cwd), key=lambda cwd: (len(cwd), cwd), default="")
        return Session(item.session, item.title, cwd, item.source, max(map(self._modified, entries)), told)

    def write(self, item: Exported, make: Callable[[Exported, Losses], Session]) -> None:
        self.summary.items.append(item)
        try:
            losses = Losses()
            item.status = self._write(item, make(item, losses), losses)
        except FileExistsError:
            if not item.path or not os.path.lexists(item.path):
                raise
            item.status = "unchanged"  # another export was quicker
        except (InvalidLogError, DamagedFileError) as error:
            item.status, item.path, item.cause = "failed", None, str(error)
        if item.path:
            self._present.add(item.session)

    def _write(self, item: Exported, session: Session, losses: Losses) -> Status:
        summary, root = self.summary, self._root
        if not session.steps:
            return "empty"
        is_foreign = (
            not os.path.isabs(session.cwd) or "\0" in session.cwd or (os.name == "nt" and session.cwd[0] == "/")
        )
        session.cwd = self._home if is_foreign else session.cwd
        log = rows(session)
        if existing := root.log_of(session.id):
            item.path = str(existing)
            return "unchanged" if root.holds(session.id, log) else "grown"
        item.path = str(root.place(log[0]))
        if summary.dry_run:
            check(log)
        else:
            root.publish(log)
        summary.not_held = dict(Counter(summary.not_held) + Counter(asdict(losses)))
        summary.given_a_folder += is_foreign
        summary.folder_missing += not os.path.isdir(session.cwd)
        return "written"

    def _modified(self, entry: Entry) -> float:
        """DSH wants a time for everything. For what has none, this is when it was archived."""
        return (self._gate.archive.root / entry.paths[0]).stat().st_mtime
