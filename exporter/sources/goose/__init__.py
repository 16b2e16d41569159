"""Goose: one database since 1.10, and before that a JSON Lines file for each session, which the migration leaves."""

import re
import shlex
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation, Expense, Usage
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.builder import digest, linked
from exporter.sources.common.dig import dig_text, embedded, first_text
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows
from exporter.sources.common.stores import Holdings, listed, named_rows, session_index, session_rows, snapshot_of
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.tokens import assign, read_usage, without_cached_if_included
from exporter.sources.goose import messages

_DATABASE = "sessions.db"
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_TOTALS = tuple(f"accumulated_{name}" for name in _COUNTS)
_ABOUT = ("id", "name", "description", "working_dir", "session_type", "parent_session_id", "created_at", "updated_at")
_COUNTED_ID, _TIMED_ID = re.compile(r"\d{8}_\d{1,5}"), re.compile(r"\d{8}_\d{6}")
_PLACEHOLDERS = ("CLI Session", "New Chat", "New session", "ACP Session")


class Goose(Source):
    key = "goose"
    name = "Goose"
    version = 2
    own_memories = (".goosehints", ".goose/memory/*.txt")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        windows = (home.variable("APPDATA") or home.path / "AppData/Roaming") / "Block/goose"
        return [
            (home.variable("XDG_DATA_HOME") or home.path / ".local/share") / "goose",
            (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / "goose",
            home.path / "Library/Application Support/Block/goose",
            *(root / name for root in (*home.named("GOOSE_PATH_ROOT"), windows) for name in ("data", "config")),
        ]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        holdings: dict[str, Holdings] = defaultdict(Holdings)
        facts: dict[str, Json] = {}
        for root in roots:
            yield from memory_items(scan, root, ".goosehints", "AGENTS.md", "memory/*.txt")
            for folder in [root] if root.name == "sessions" else [root / "sessions", root / "data/sessions"]:
                for file in scan.files(folder, ".jsonl"):
                    id = file.name.removesuffix(".jsonl")
                    holdings[id].files.append(file)
                    facts.setdefault(id, {"id": id})
                index = session_index(scan, folder / _DATABASE, _index)
                for id, entry in index.items():
                    holdings[entry["key"]].add_rows(folder / _DATABASE, id, entry, scan)
                    facts[entry["key"]] = {
                        "id": id,
                        "key": entry["key"],
                        "parent": dig_text(index, entry["parent"], "key"),
                    }
        for key, held in holdings.items():
            yield held.item(key, facts[key])

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, _rows)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        copies = []
        for part in snapshot.parts:
            with notes.guard(part.path):
                copies.append(_from_rows(part, notes) if part.name.startswith(_DATABASE) else _from_file(part, notes))
        about, recorded, ledger = max(copies, key=lambda copy: len(copy[1]), default=(Json(), [], []))
        id, said = snapshot.facts["id"], messages.read(recorded, notes)
        native_id = snapshot.facts.get("key") or id
        if said and not (_COUNTED_ID.fullmatch(id) or _TIMED_ID.fullmatch(id)):  # the person chose the name
            native_id = _identity(id, said[0].time)
        provider = dig_text(about, "provider_name")
        spent = [_request(row, provider, notes) for row in ledger]
        replies = [message for message in said if message.role == "assistant"]
        for reply in replies:
            reply.provider = provider or None
        assign([request for request in spent if request.usage.total], replies)
        total = without_cached_if_included(read_usage(about, notes, *_TOTALS))
        usage = max(sum((request.usage for request in spent), Usage()), total, key=lambda usage: usage.total)
        models = [*(dig_text(row, "model") for row in ledger), dig_text(about, "model")]
        title, origin = first_text(about, "name", "description"), linked(self.key, snapshot.facts.get("parent"))
        is_agent = about.get("session_type") in ("sub_agent", "subagent")
        yield Conversation(
            self.key,
            native_id,
            said,
            title="" if title in _PLACEHOLDERS else title,
            cwd=dig_text(about, "working_dir") or None,
            models=list(dict.fromkeys(filter(None, models))),
            usage=usage if usage.total else None,
            parent=origin if is_agent else None,
            forked_from=None if is_agent else origin,
            details={"resume": f"goose session --resume --session-id {shlex.quote(id)}"},
        )


def _request(row: Json, provider: str, notes: Notes) -> Expense:
    usage = without_cached_if_included(read_usage(row, notes, *_COUNTS))
    return Expense(usage, dig_text(row, "model"), provider, timestamp(row.get("created_timestamp")) or "")


def _identity(id: str, started: object) -> str:
    """Every machine calls its first session of a day `20251028_1`."""
    return f"{id}-{re.sub('[^0-9]', '', timestamp(started) or '')}".removesuffix("-")


def _index(connection: sqlite3.Connection) -> Json:
    sessions = {row.get("id"): row for row in listed(connection, "sessions", *_ABOUT, *_TOTALS)}
    query = "SELECT session_id, max(created_timestamp), max(id), count(*) FROM messages GROUP BY 1"
    found = {}
    for id, latest, *sums in connection.execute(query):
        session = sessions.get(id, {})
        found[str(id)] = {
            "key": _identity(id, session.get("created_at")) if _COUNTED_ID.fullmatch(str(id)) else str(id),
            "parent": dig_text(session, "parent_session_id"),
            "revision": digest([session, sums]),
            "modified": epoch(timestamp(latest)),
        }
    return found


def _rows(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    """The session's other columns hold the settings of its extensions and its provider, with their keys."""
    for found in named_rows(
        connection, "sessions", "id", session, *_ABOUT, *_TOTALS, "provider_name", "model_config_json"
    ):
        found["row"]["model"] = dig_text(embedded(found["row"].pop("model_config_json", None)), "model_name")
        yield found
    yield from session_rows(connection, "usage_ledger", "session_id", session, "rowid")
    yield from session_rows(connection, "messages", "session_id", session, "rowid")


def _from_rows(part: Part, notes: Notes) -> tuple[Json, list[Json], list[Json]]:
    """The session, its messages in the form that the files have, and what each request spent."""
    about, recorded, ledger = Json(), [], []
    for table, row in rows(part, notes):
        if table == "sessions":
            about = row
        elif table == "usage_ledger":
            ledger.append(row)
        elif (content := embedded(row.get("content_json"))) is None:
            notes.problem(f"the content of message {row.get('id')} is not JSON")
        else:
            metadata = embedded(row.get("metadata_json"))
            recorded.append(row | {"content": content, "created": row.get("created_timestamp"), "metadata": metadata})
    return about, recorded, ledger


def _from_file(part: Part, notes: Notes) -> tuple[Json, list[Json], list[Json]]:
    lines = list(records(part, notes))
    return next((line for line in lines if "role" not in line), {}), [line for line in lines if "role" in line], []


SOURCE = Goose()
