"""pi and its fork oh-my-pi: one JSON Lines file for each session, holding a tree of entries."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from exporter.model import Attachment, Block, Conversation, Text
from exporter.sources.common import anthropic
from exporter.sources.common.base import Item, Part, Snapshot, Source, items_by_key, memory_items
from exporter.sources.common.builder import linked
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import log_records, records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.pi.entries import EntryReader
from exporter.sources.common.pi.tree import marked
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp

_BLOB = "blob:sha256:"
_BLOBS = re.compile(rb"blob:sha256:([0-9a-f]{64})")
_SKILL = re.compile(r'<skill name="([^"]+)"[^>]*>\n(.*?)\n</skill>\s*', re.DOTALL)
_FILE = re.compile(r'<file name="([^"]+)">(.*?)</file>\s*', re.DOTALL)
_FORK_FOLDERS = {".omp", "omp"}


class Pi(Source):
    key = "pi"
    name = "pi"
    version = 2
    resume = "pi --session {id}"
    own_memories = (".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md", ".omp/AGENTS.md", ".omp/rules/*.md")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        profiles = Scan(home, Notes()).folders(home.path / ".omp/profiles")
        return [
            *home.named("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
            *(folder / "agent" for folder in (home.path / ".pi", home.path / ".omp", *profiles)),
            (home.variable("XDG_DATA_HOME") or home.path / ".local/share") / "omp",
        ]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        sessions: list[tuple[str, File]] = []
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md", "CLAUDE.md", "SYSTEM.md", "APPEND_SYSTEM.md")
            is_agents = root.name in ("agent", "omp") or os.path.isdir(root / "sessions")
            for file in scan.files(root / "sessions" if is_agents else root, ".jsonl", depth=6):
                id = scan.recall("id", file, _session_id, quiet=True)
                if id or file.name[:4].isdigit():  # sub-agents leave other logs beside their sessions
                    sessions.append((id or _id_in_name(file.name), file))
        items = {item.key: item for item in items_by_key(sessions)}
        by_folder = {Path(file.path).with_suffix(""): id for id, file in sessions}
        children: dict[str, dict[str, str]] = defaultdict(dict)
        for folder, id in by_folder.items():
            # A sub-agent lies in a folder that is named after its parent's file.
            if parent := next((by_folder[above] for above in folder.parents if above in by_folder), None):
                items[id].facts["parent"] = parent
                children[parent][folder.name] = id
        for id, own in children.items():
            items[id].facts["children"] = own
        yield from items.values()

    def snapshot(self, item: Item) -> Snapshot:
        """With the pictures that oh-my-pi keeps in one folder for all sessions."""
        snapshot = super().snapshot(item)
        for file in item.files:
            folder, label = (re.sub(r"(.*)[/\\]sessions[/\\].*", r"\1/blobs", path) for path in (file.path, file.label))
            if os.path.isdir(folder):
                for name in sorted({found.decode() for found in _BLOBS.findall(Part.of_file(file).read())}):
                    path = os.path.join(folder, name)
                    if os.path.isfile(path) and not os.path.islink(path):
                        snapshot.parts.append(Part.of_file(File(path, f"{label}/{name}", 0, 0)))
        return snapshot

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        facts, entries = snapshot.facts, marked(log_records(snapshot.parts, ".jsonl", notes), notes)
        header = _header(entry.data for entry in entries)
        started = timestamp(header.get("timestamp"))
        origin = "" if "parent" in facts else dig_text(header, "parentSession") or dig_text(header, "branchedFrom")
        reader = _PiReader(snapshot, notes, started if origin else None)
        reader.read(entries)
        is_fork = any(not _FORK_FOLDERS.isdisjoint(part.path.split("/")) for part in snapshot.parts)
        yield Conversation(
            self.key,
            facts["id"],
            reader.builder.said,
            title=reader.title or dig_text(header, "title"),
            cwd=dig_text(header, "cwd") or None,
            started=started,
            usage=reader.builder.usage,
            parent=linked(self.key, facts.get("parent")),
            forked_from=linked(self.key, _id_in_name(origin)),
            details={"agent": "oh-my-pi", "resume": f"omp --resume {shlex.quote(facts['id'])}"} if is_fork else {},
        )


class _PiReader(EntryReader):
    def __init__(self, snapshot: Snapshot, notes: Notes, copied_until: str | None) -> None:
        super().__init__(notes, copied_until)
        self._blobs = {_BLOB + part.name: part for part in snapshot.parts}
        self._children: dict[str, str] = snapshot.facts.get("children", {})
        self._awaits_task = "parent" in snapshot.facts

    def _prompt(self, message: Json) -> None:
        text, files = self._content(message)
        is_injected = message.get("synthetic") or message.get("attribution") == "agent"
        if is_injected and not self._awaits_task:
            self.builder.event("context", text, *files)
            return
        self._awaits_task = False
        context = []
        while attached := _FILE.match(text):  # `pi @notes.md "…"`
            context.append(f"{attached[1]}\n{attached[2].strip()}")
            text = text[attached.end() :]
        if skill := _SKILL.match(text):
            self.builder.event("command", f"/skill:{skill[1]} {text[skill.end() :]}", *files)
            context.append(skill[2])
        else:
            self.builder.prompt([*prose(Text, text), *files])
        self.builder.event("context", "\n\n".join(context))

    def _child(self, message: Json, text: str) -> str | None:
        names = (dig_text(result, "id") for result in dig_objects(message, "details", "results"))
        return linked(Pi.key, next(filter(None, map(self._children.get, names)), None))

    def _blocks(self, message: Json) -> list[Block]:
        blocks: list[Block] = []
        for part in anthropic.parts(message, self._notes):
            data, media_type = dig_text(part, "data"), dig_text(part, "mimeType")
            if data in self._blobs:
                blocks.append(self._notes.asset(self._blobs[data].read(), media_type))
            elif data.startswith(_BLOB):
                blocks.append(Attachment(None, media_type))
            else:
                blocks += anthropic.blocks([part], self._notes)
        return blocks


def _header(entries: Iterable[Json]) -> Json:
    """oh-my-pi puts a title before it."""
    return next((entry for entry in islice(entries, 5) if entry.get("type") == "session"), {})


def _session_id(file: File) -> str:
    return dig_text(_header(records(Part.of_file(file), Notes())), "id")


def _id_in_name(path: str) -> str:
    """Of `…/<time>_<id>.jsonl`. An id stays as it is."""
    return re.split(r"[/\\]", path)[-1].removesuffix(".jsonl").rpartition("Z_")[2]


SOURCE = Pi()
