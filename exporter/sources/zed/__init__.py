"""Zed's own agent: one row for each thread, which holds it as JSON, most often compressed."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation, Expense
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.builder import digest, linked
from exporter.sources.common.dig import dig, dig_mapping, dig_text, first_text
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.jsonl import json_object
from exporter.sources.common.notes import Json, Notes, Problem
from exporter.sources.common.sqlite import rows
from exporter.sources.common.stores import Holdings, session_index, session_rows, snapshot_of
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.tokens import read_usage
from exporter.sources.zed import threads

_DATABASE = "threads/threads.db"
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Zed(Source):
    key = threads.SOURCE_KEY
    name = "Zed"
    version = 2
    note = "Threads of external agents, such as Claude Code in Zed, are archived from those agents' own folders."
    own_memories = (".rules",)
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        linux = [*home.named("FLATPAK_XDG_DATA_HOME"), home.variable("XDG_DATA_HOME") or home.path / ".local/share"]
        linux += [home.path / ".var/app/dev.zed.Zed/data", home.variable("XDG_CONFIG_HOME") or home.path / ".config"]
        others = [
            home.path / "Library/Application Support",
            home.variable("LOCALAPPDATA") or home.path / "AppData/Local",
        ]
        others += [home.variable("APPDATA") or home.path / "AppData/Roaming"]
        return [*(folder / "zed" for folder in linux), *(folder / "Zed" for folder in others)]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        holdings: dict[str, Holdings] = defaultdict(Holdings)
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md")
            for id, entry in session_index(scan, root / _DATABASE, _index).items():
                holdings[id].add_rows(root / _DATABASE, id, entry, scan)
            for folder in scan.folders(root / "threads"):
                if folder.suffix == ".mdb":
                    cause = "the earliest threads are in an LMDB store, which is not read"
                    advice = "Zed moves them to threads.db; those that its panel shows are archived."
                    scan.notes.add(Problem(str(folder), None, cause, advice, "unknown version"))
        for id, held in holdings.items():
            yield held.item(id, {"id": id})

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, lambda connection, id: session_rows(connection, "threads", "id", id, "id"))

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        found = [(part.path, row) for part in snapshot.parts for _, row in rows(part, notes)]
        if not found:
            return
        path, row = max(found, key=lambda pair: dig_text(pair[1], "updated_at"))
        data = row["data"].encode() if isinstance(row["data"], str) else row["data"]
        thread = json_object(Part.of_bytes(f"{path}.zst" if row.get("data_type") == "zstd" else path, data), notes)
        worktree = dig_mapping(thread, "initial_project_snapshot", "worktree_snapshots", 0)
        usage = read_usage(notes.mapping(thread, "cumulative_token_usage"), notes, *_COUNTS)
        if not usage.total:  # some versions count only the last request of each turn
            usage = sum((read_usage(request, notes, *_COUNTS) for request in threads.requests(thread)), usage)
        title = first_text(thread, "title", "summary") or dig_text(row, "summary")
        parent = dig_text(row, "parent_id") or dig_text(thread, "subagent_context", "parent_thread_id")
        yield Conversation(
            self.key,
            snapshot.facts["id"],
            threads.messages(thread, notes),
            title="" if title == "New Thread" else title,
            cwd=_first_folder(row) or dig_text(worktree, "worktree_path") or None,
            git_branch=dig_text(worktree, "git_state", "current_branch") or None,
            git_remote=dig_text(worktree, "git_state", "remote_url") or None,
            started=timestamp(dig(thread, "initial_project_snapshot", "timestamp") or row.get("created_at")),
            updated=timestamp(row.get("updated_at")),
            models=[model] if (model := dig_text(thread, "model", "model")) else [],
            usage_by_model=[Expense(usage, model, dig_text(thread, "model", "provider"))] if usage.total else [],
            usage=usage if usage.total else None,
            parent=linked(self.key, parent),
        )


def _index(connection: sqlite3.Connection) -> Json:
    return {
        str(id): {"revision": digest([updated, rest]), "modified": epoch(timestamp(updated))}
        for id, updated, *rest in connection.execute("SELECT id, updated_at, summary, length(data) FROM threads")
    }


SOURCE = Zed()


def _first_folder(row: Json) -> str:
    """Zed sorts a project's folders by name, and gives the place of each in a column of its own."""
    folders, places = dig_text(row, "folder_paths").split("\n"), dig_text(row, "folder_paths_order").split(",")
    return folders[places.index("0")] if len(places) == len(folders) and "0" in places else folders[0]
