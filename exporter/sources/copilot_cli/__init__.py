"""GitHub Copilot CLI: an event log for each session, in a folder or flat, and the chat files of autumn 2025."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.dig import dig_mapping
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.stores import Holdings, session_index, snapshot_of
from exporter.sources.copilot_cli import legacy, session, usage

_LOG, _WORKSPACE = "events.jsonl", "workspace.yaml"
_FOLDERS = ("session-state", "history-session-state")


class CopilotCLI(Source):
    key = session.SOURCE_KEY
    name = "GitHub Copilot CLI"
    version = 3
    resume = "copilot --resume {id}"
    note = "Rewinding deletes from Copilot CLI's log: only what a build saw before that is kept."
    shared_memories = (".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md", "AGENTS.md")

    def locations(self, home: Home) -> Iterable[Path]:
        return [home.variable("COPILOT_HOME") or home.path / ".copilot"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        for root in roots:
            root = root.parent if root.name in _FOLDERS else root
            yield from memory_items(scan, root, "copilot-instructions.md", "instructions/**/*.instructions.md")
            sessions: dict[str, list[File]] = defaultdict(list)
            for folder in scan.folders(root / _FOLDERS[0]):
                if log := scan.file(folder / _LOG):
                    sessions[folder.name] += [log, *scan.named(folder, _WORKSPACE, "plan.md")]
            for file in (*scan.files(root / _FOLDERS[0], ".jsonl"), *scan.files(root / _FOLDERS[1], ".json")):
                sessions[_id(file.label)].append(file)
            stored = session_index(scan, root / usage.STORE, usage.store_index)
            for id, files in sessions.items():
                held = Holdings(files)
                if id in stored:
                    held.add_rows(root / usage.STORE, id, stored[id], scan)
                yield held.item(id, {})

    def snapshot(self, item: Item) -> Snapshot:
        snapshot = snapshot_of(item, usage.store_rows)
        for part in snapshot.parts:
            part.rewritten = part.rewritten or not part.name.endswith(".jsonl")
        return snapshot

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        """Each layout was made from the one before, so the newest that has messages is the whole session."""
        workspace = next((_workspace(part, notes) for part in snapshot.parts if part.name == _WORKSPACE), {})
        logs, stored = [], {}
        for part in snapshot.parts:
            if part.name.startswith(usage.STORE):
                with notes.guard(part.path):
                    stored = usage.stored_requests(part, notes)
            elif part.name.endswith((".jsonl", ".json")):
                logs.append(part)
        for part in sorted(
            logs, key=lambda part: (part.name == _LOG, part.name.endswith("l"), part.name), reverse=True
        ):
            with notes.guard():
                id, is_legacy = _id(part.path), part.name.endswith(".json")
                found = legacy.read(id, part, notes) if is_legacy else session.read(id, part, stored, notes)
                found[0].title = workspace.get("name") or workspace.get("summary", "")
                for each in found:
                    each.cwd = each.cwd or workspace.get("cwd")
                    each.git_branch = each.git_branch or workspace.get("branch")
                if any(each.messages for each in found):
                    return found
        return ()


def _id(path: str) -> str:
    *_, folder, name = path.split("/")
    return folder if name == _LOG else re.sub(r"^session_|(?:_\d+)?\.jsonl?$", "", name)


def _workspace(part: Part, notes: Notes) -> Json:
    import yaml  # slow to import, and a build with nothing new does not need it

    notes.at(part.path)
    try:
        # BaseLoader, so that a session named 2026 or "no" keeps its name.
        fields = yaml.load(decode_text(part.read()), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        notes.problem("not valid YAML", "The session is archived without its title.")
        return {}
    pairs = dig_mapping(fields).items()
    return {name: value.strip() for name, value in pairs if isinstance(value, str) and value not in ("", "null", "~")}


SOURCE = CopilotCLI()
