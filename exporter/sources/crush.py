"""Crush: a database in each project, and one list of those projects."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from exporter.model import Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Item, Snapshot, Source, memory_items
from exporter.sources.common.builder import MessageBuilder, digest, linked
from exporter.sources.common.dig import dig_objects, dig_text, embedded
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.sqlite import rows
from exporter.sources.common.stores import Holdings, listed, session_index, session_rows, snapshot_of
from exporter.sources.common.times import epoch, timestamp

_FOLDER, _DATABASE = ".crush", "crush.db"
_SET_UP = re.compile(r"`?(?:Please analyze this codebase and create a|Analyze this codebase and create/update)")
_CONTINUATION = "The previous session was interrupted because it got too long"
_EXIT = re.compile(r"^Exit code [1-9]\d*\s*(?:<cwd>.*</cwd>\s*)?\Z", re.MULTILINE)
_PLACEHOLDERS = ("New Session", "Untitled Session", "New Agent Session")


class Crush(Source):
    key = "crush"
    name = "Crush"
    resume = "crush --session {id}"
    keeps_files = False
    note = "Crush keeps its history in each project. Name those that are not found under [folders] in site.toml."
    own_memories = ("CRUSH.md", "CRUSH.local.md")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        data = [home.variable("XDG_DATA_HOME") or home.path / ".local/share"]
        data += [home.variable("LOCALAPPDATA") or home.path / "AppData/Local"]
        config = home.variable("XDG_CONFIG_HOME") or home.path / ".config"
        return [*home.named("CRUSH_GLOBAL_DATA"), *(folder / "crush" for folder in (*data, config))]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        for root in roots:
            yield from memory_items(scan, root, "CRUSH.md")
        holdings: dict[str, Holdings] = defaultdict(Holdings)
        folders: dict[str, str] = {}
        seen = set()
        for folder, cwd in _data_folders(roots, set(self.locations(scan.home)), scan):
            if (real := os.path.realpath(folder)) not in seen:
                seen.add(real)
                for id, entry in session_index(scan, folder / _DATABASE, _index).items():
                    holdings[id].add_rows(folder / _DATABASE, id, entry, scan)
                    folders.setdefault(id, cwd)
        for id, held in holdings.items():
            yield held.item(id, {"id": id, "cwd": folders[id]})

    def snapshot(self, item: Item) -> Snapshot:
        return snapshot_of(item, _rows)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        builder, session, seen = MessageBuilder(), Json(), set()
        for part in snapshot.parts:  # a project that was copied has the session twice
            for table, row in rows(part, notes):
                if table == "sessions":
                    session = row
                elif row.get("id") not in seen:
                    seen.add(row.get("id"))
                    with notes.guard():
                        _message(row, builder, notes)
        id, title, parent = snapshot.facts["id"], dig_text(session, "title"), dig_text(session, "parent_session_id")
        # The session's token counts are those of its last request alone. Only the cost is a total.
        cost = session.get("cost")
        yield Conversation(
            self.key,
            id,
            builder.said,
            title="" if title in _PLACEHOLDERS else title,
            cwd=snapshot.facts.get("cwd"),
            started=timestamp(session.get("created_at")),
            parent=linked(self.key, parent),
            parent_call=id.rpartition("$$")[2] if parent else None,
            details={"recorded_cost": f"${cost:.4f}"} if cost and isinstance(cost, float) else {},
        )


def _data_folders(roots: list[Path], usual: set[Path], scan: Scan) -> Iterator[tuple[Path, str]]:
    """Each with its project: first those that Crush lists, then those that a search finds."""
    for root in roots:
        for project, data in recall_file(scan, "projects", root / "projects.json", _projects) or ():
            is_absolute = re.match(r"[/\\]|\w:", data)
            if folder := scan.home.located(data if is_absolute else f"{project}/{data or _FOLDER}"):
                yield folder, project
    named = [root for root in roots if root not in usual]
    for root in named:
        yield root, str(root.parent) if root.name == _FOLDER else ""
    for root in (scan.home.path, *named):
        yield from ((Path(project, _FOLDER), project) for project, names in scan.code_folders(root) if _FOLDER in names)


def _projects(value: Any) -> list[tuple[str, str]]:
    return [(dig_text(project, "path"), dig_text(project, "data_dir")) for project in dig_objects(value, "projects")]


def _index(connection: sqlite3.Connection) -> Json:
    """Times are seconds, and a reply grows in place, so its length counts too."""
    sessions = {row.get("id"): row for row in listed(connection, "sessions", "id", "title", "cost")}
    query = "SELECT session_id, max(updated_at), count(*), total(length(parts)) FROM messages GROUP BY 1"
    return {
        str(id): {"revision": digest([sessions.get(id), latest, sums]), "modified": epoch(timestamp(latest))}
        for id, latest, *sums in connection.execute(query)
        if not str(id).startswith("title-")
    }


def _rows(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    yield from session_rows(connection, "sessions", "id", session, "id")
    yield from session_rows(connection, "messages", "session_id", session, "rowid")


def _message(row: Json, builder: MessageBuilder, notes: Notes) -> None:
    builder.at(str(row.get("id")), timestamp(row.get("created_at")))
    if not isinstance(parts := embedded(row.get("parts")), list):
        notes.problem(f"the parts of message {row.get('id')} are not a JSON list")
    blocks: list[Block] = []
    finish: Json = {}
    for part in dig_objects(parts):
        data = notes.mapping(part, "data")
        match kind := part.get("type"):
            case "text":
                blocks += prose(Text, notes.text(data, "text").strip())
            case "reasoning":
                blocks += prose(Thinking, notes.text(data, "thinking").strip())
            case "tool_call":
                blocks.append(ToolCall(notes.text(data, "id"), notes.text(data, "name"), tool_input(data.get("input"))))
            case "binary":
                name = re.split(r"[/\\]", notes.text(data, "Path"))[-1]
                blocks.append(notes.encoded_asset(notes.text(data, "Data"), notes.text(data, "MIMEType"), name))
            case "image_url":
                blocks.append(notes.encoded_asset(notes.text(data, "url")))
            case "tool_result":
                _result(data, builder, notes)
            case "shell_command":
                builder.event("command", "!" + notes.text(data, "command"))
                builder.event("output", notes.text(data, "output"))
            case "finish":
                finish = data
            case _:
                notes.unknown("part", kind)
    _said(row, blocks, builder)
    told = "\n".join(filter(None, (dig_text(finish, "message"), dig_text(finish, "details"))))
    if finish.get("reason") == "canceled":
        builder.event("interruption", told or "Interrupted")
    elif finish.get("reason") == "error":
        builder.event("error", told or "The request failed.")


def _said(row: Json, blocks: list[Block], builder: MessageBuilder) -> None:
    text = text_of(blocks)
    if row.get("is_summary_message"):
        builder.event("compaction", text)
    elif row.get("role") == "assistant":
        builder.reply(blocks, dig_text(row, "model"))
    elif row.get("role") != "user" or text.startswith(_CONTINUATION):
        builder.event("context", text, *files_of(blocks))
    elif _SET_UP.match(text):
        builder.event("command", "Initialize project")
        builder.event("context", text)
    else:
        builder.prompt(blocks)


def _result(data: Json, builder: MessageBuilder, notes: Notes) -> None:
    text, media = notes.text(data, "content"), notes.text(data, "data")
    failed = data.get("is_error") or (data.get("name") in ("bash", "") and _EXIT.search(text))
    files = [notes.encoded_asset(media, notes.text(data, "mime_type"))] if media else []
    builder.result(ToolResult(notes.text(data, "tool_call_id"), text, bool(failed)), *files)


SOURCE = Crush()
