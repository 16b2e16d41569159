"""Grok Build: a folder for each session, with a log of all that the screen showed."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import astuple

from exporter.model import Conversation, Usage
from exporter.sources.common.base import Item, Part, Snapshot, Source, items_by_key, memory_items
from exporter.sources.common.builder import linked
from exporter.sources.common.dig import dig, dig_mapping, dig_text, first_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import file_text, log_records, records, side_file
from exporter.sources.common.notes import Notes
from exporter.sources.common.times import timestamp
from exporter.sources.grok import history, updates

_UPDATES, _HISTORY, _SUMMARY = "updates.jsonl", "chat_history.jsonl", "summary.json"


class Grok(Source):
    key = updates.SOURCE_KEY
    name = "Grok Build"
    version = 2
    resume = "grok --resume {id}"
    note = "Grok Build deletes sessions after 30 days. Build more often than that, or raise storage.cleanup_ttl_days."
    own_memories = (".grok/rules/*.md",)
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return [home.variable("GROK_HOME") or home.path / ".grok"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        files: list[tuple[str, File]] = []
        folders: dict[str, str] = {}
        parents: dict[str, str] = {}
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md", "rules/*.md", "memory/MEMORY.md")
            for project in scan.folders(root / "memory"):
                yield from memory_items(scan, project, "MEMORY.md")
            for project in scan.folders(root / "sessions"):
                # A path that is too long for a name gets a hash, and stands in a file.
                cwd = scan.recall("cwd", scan.file(project / ".cwd"), file_text) or unquote(project.name)
                for session in scan.folders(project):
                    logs = [file for file in scan.named(session, _UPDATES, _HISTORY) if file.size][:1]
                    if logs:
                        files += ((session.name, file) for file in logs + scan.named(session, _SUMMARY))
                        folders[session.name] = cwd.strip() if "/" in cwd or "\\" in cwd else ""
                    parents |= {child.name: session.name for child in scan.folders(session / "subagents")}
        items = {item.key: item for item in items_by_key(files)}
        for id, item in items.items():
            item.facts["cwd"] = folders[id]
            if id in parents:
                item.facts["parent"] = parents[id]
            if parents.get(id) in items:
                spent = scan.recall("usage", item.files[0], _spent, quiet=True)
                items[parents[id]].facts.setdefault("children", {})[id] = spent or []
        yield from items.values()

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        facts, parts = snapshot.facts, snapshot.parts
        summary = side_file(parts, _SUMMARY, notes)
        origin, model = dig_text(summary, "parent_session_id"), dig_text(summary, "current_model_id")
        parent = facts.get("parent") or (origin if dig_text(summary, "session_kind").startswith("subagent") else None)
        if any(part.name == _UPDATES for part in parts):
            copied_until = timestamp(summary.get("forked_at")) or ""
            reader = updates.UpdateReader(facts.get("children", {}), copied_until, notes)
            builder = reader.read(log_records(parts, _UPDATES, notes))
        else:
            builder = history.read(log_records(parts, _HISTORY, notes), notes)
        yield Conversation(
            self.key,
            facts["id"],
            builder.said,
            title=first_text(summary, "generated_title", "session_summary"),
            cwd=dig_text(summary, "info", "cwd") or facts["cwd"] or None,
            git_branch=dig_text(summary, "head_branch") or None,
            git_remote=dig_text(summary, "git_remotes", 0) or None,
            started=timestamp(summary.get("created_at")),
            models=[model] if model and not any(message.model for message in builder.messages) else [],
            usage=builder.usage,
            parent=linked(self.key, parent),
            forked_from=None if parent else linked(self.key, origin),
        )


def _spent(file: File) -> tuple[int, ...]:
    notes, total = Notes(), Usage()
    for record in records(Part.of_file(file), notes):
        if dig(record, "params", "update", "sessionUpdate") == "turn_completed":
            total += updates.usage(dig_mapping(record, "params", "update"), notes)
    return astuple(total)


SOURCE = Grok()
