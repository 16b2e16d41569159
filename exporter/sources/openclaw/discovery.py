"""Finds each session window in every agent's database and files, with its title and its relatives."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from exporter.sources.common.base import Item, Part, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig, dig_mapping, dig_text, first_text
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import File, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import tables
from exporter.sources.common.stores import Holdings, listed, session_index, session_rows
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.openclaw.transcripts import ARCHIVES, DATABASE, in_file

_MEMORIES = ("MEMORY.md", "memory/**/*.md", "USER.md", "AGENTS.md", "SOUL.md", "IDENTITY.md")
_TRANSCRIPT = re.compile(r"(.+?)\.jsonl(?:\.(?:reset\.|deleted\.|imported-).*|\.zst)?")
_NO_TRANSCRIPT = re.compile(r"\.(?:trajectory|checkpoint\.[\w-]+|acp-stream)\.jsonl")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINKS = ("session_key", "display_name", "spawned_by", "parent_session_key")
_WINDOW = ("session_id", "created_at", "reason", "previous_session_id", "transcript_updated_at", "channel", *_LINKS)


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    named = scan.home.variable("OPENCLAW_WORKSPACE_DIR")
    for root in roots:
        workspaces = [folder for folder in scan.folders(root) if folder.name.partition("-")[0] == "workspace"]
        for workspace in [root] if root == named else workspaces:
            yield from memory_items(scan, workspace, *_MEMORIES)
    holdings: dict[str, Holdings] = defaultdict(Holdings)
    windows: dict[str, Json] = defaultdict(dict)
    for root in (root for root in roots if root != named):
        found: dict[str, Json] = defaultdict(dict)
        for agent in [*scan.folders(root / "agents"), root]:  # the first versions had one agent, in the root
            _agent(agent, holdings, found, scan)
        _relate(found)  # a key is unique only within its state folder
        for id, window in found.items():
            windows[id] = window | windows[id]
    for id, held in holdings.items():
        facts = {name: windows[id].get(name) for name in ("title", "parent", "forked_from", "children", "channel")}
        copied_until = windows[id].get("started") if facts["forked_from"] else None
        yield held.item(id, facts | {"id": id, "copied_until": copied_until})


def rows_of(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    yield from session_rows(connection, "session_windows", "session_id", session, "session_id")
    for table in ARCHIVES:
        yield from session_rows(connection, table, "session_id", session, "archive_name")
    yield from session_rows(connection, "transcript_events", "session_id", session, "seq")


def _agent(agent: Path, holdings: dict[str, Holdings], windows: dict[str, Json], scan: Scan) -> None:
    named = recall_file(scan, "index", agent / "sessions/sessions.json", _file_index) or {}
    for folder in ("sessions", "sessions/cold", "session-sqlite-import-archive"):
        for file in scan.files(agent / folder):
            if (name := _TRANSCRIPT.fullmatch(file.name)) and not _NO_TRANSCRIPT.search(file.name):
                id, started = scan.recall("header", file, _header, quiet=True) or ("", "")
                id = id or [name[1].removeprefix("archive-tier."), *_UUID.findall(name[1])][-1]
                holdings[id].files.append(file)
                windows[id] |= {"started": started} | (named.get(id) or named.get(name[1]) or {})
    database = agent / "agent" / DATABASE
    for id, entry in session_index(scan, database, _index).items():
        holdings[id].add_rows(database, id, entry, scan)
        windows[id] |= {name: value for name, value in entry.items() if value}


def _relate(windows: dict[str, Json]) -> None:
    """A sub-agent names its parent by key. The parent is the window that this key had when the sub-agent began."""
    by_key: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for id, window in windows.items():
        by_key[window.get("key", "")].append((window.get("started") or "", id))
    for id, window in sorted(windows.items(), key=lambda pair: (pair[1].get("started") or "", pair[0])):
        if spawner := window.get("spawner"):
            earlier = [pair for pair in by_key[spawner] if pair[0] <= (window.get("started") or "~") and pair[1] != id]
            if earlier:
                window["parent"] = parent = max(earlier)[1]
                windows[parent].setdefault("children", {}).setdefault(window.get("key", ""), id)


def _header(file: File) -> list[str]:
    """The id and the start of the session. The file's name can say otherwise."""
    entries = islice(in_file(Part.of_file(file), Notes()), 5)
    header = next((entry for entry in entries if entry.get("type") == "session"), {})
    return [dig_text(header, "id"), timestamp(header.get("timestamp")) or ""]


def _file_index(index: object) -> dict[str, Json]:
    """By id, and by the name of the file."""
    windows: dict[str, Json] = {}
    for key, entry in dig_mapping(index).items():
        title = first_text(entry, "label", "displayName")
        name = re.split(r"[/\\]", dig_text(entry, "sessionFile"))[-1].removesuffix(".jsonl")
        window = {"key": key, "title": title, "spawner": dig_text(entry, "spawnedBy")}
        windows |= dict.fromkeys(filter(None, (dig_text(entry, "sessionId"), name)), window)
    return windows


def _index(connection: sqlite3.Connection) -> Json:
    present = tables(connection)
    states: dict[str, list[object]] = defaultdict(list)
    windows: dict[str, Json] = defaultdict(dict)
    for id, *sums in connection.execute("SELECT session_id, count(*), max(seq) FROM transcript_events GROUP BY 1"):
        states[str(id)].append(sums)
    for table in ARCHIVES:
        for row in listed(connection, table, "session_id", "session_key", "archive_name", "storage"):
            states[str(row.get("session_id"))].append(row)
            windows[str(row.get("session_id"))].setdefault("session_key", row.get("session_key"))
    for row in listed(connection, "session_windows" if "session_windows" in present else "sessions", *_WINDOW):
        windows[str(row.get("session_id"))] = row
    # A transcript that is rewritten in place keeps its numbers, and gets a new generation.
    marks = listed(connection, "transcript_rewrite_watermarks", "session_id", "generation")
    generations = {row.get("session_id"): row.get("generation") for row in marks}
    nodes = listed(connection, "session_nodes", "label", "fork_source_session_id", *_LINKS)
    by_key = {node.get("session_key"): node for node in nodes}
    return {
        id: _described(windows[id], by_key.get(windows[id].get("session_key"), {}))
        | {"revision": digest([state, windows[id], generations.get(id)])}
        for id, state in states.items()
    }


def _described(window: Json, node: Json) -> Json:
    def either(name: str) -> str:
        return dig_text(window, name) or dig_text(node, name)

    key, previous = dig_text(window, "session_key"), dig_text(window, "previous_session_id")
    if not previous:
        previous = dig_text(node, "fork_source_session_id")
    elif dig(window, "reason") not in ("rewind", "switch", "fork"):
        previous = ""
    return {
        "key": key,
        "title": dig_text(node, "label") or either("display_name"),
        "spawner": either("spawned_by") or (either("parent_session_key") if ":subagent:" in key else ""),
        "forked_from": previous,
        "channel": dig_text(window, "channel"),
        "started": timestamp(window.get("created_at")),
        "modified": epoch(timestamp(window.get("transcript_updated_at"))),
    }
