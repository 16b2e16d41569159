"""Finds the sessions of every profile, and tells a continuation from a branch and from a sub-agent."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from exporter.sources.common.base import Item, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig_text, embedded
from exporter.sources.common.home import File, Scan
from exporter.sources.common.notes import Json
from exporter.sources.common.stores import Holdings, columns, listed, session_index, session_rows
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.hermes.sessions import TOKENS, id_in_name

_SESSION_COLUMNS = (
    "id", "source", "title", "model", "model_config", "parent_session_id", "ended_at", "started_at", "end_reason",
    "cwd", "git_branch", *TOKENS,
)  # fmt: skip


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    stored: list[tuple[Path, str, Json]] = []
    files: list[File] = []
    for home in dict.fromkeys(home for root in roots for home in (root, *scan.folders(root / "profiles"))):
        yield from memory_items(scan, home, "memories/MEMORY.md", "memories/USER.md", "SOUL.md")
        database = home / "state.db"
        stored += [(database, id, entry) for id, entry in session_index(scan, database, _index).items()]
        for file in scan.files(home / "sessions", (".jsonl", ".json")):
            if file.name.startswith("session_") or file.name.endswith(".jsonl"):
                files.append(file)

    links = {id: entry["link"] for _, id, entry in stored if entry["link"]}
    chats: dict[str, Holdings] = defaultdict(Holdings)
    for database, id, entry in stored:
        chats[_first(id, links)].add_rows(database, id, entry, scan)
    for file in files:
        chats[_first(id_in_name(file.name), links)].files.append(file)
    for id, holdings in chats.items():
        relation, other = links.get(id, ("", ""))
        yield holdings.item(id, {"id": id, relation: other and _first(other, links)})


def rows_of(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    yield from session_rows(connection, "sessions", "id", session, "id")
    yield from session_rows(connection, "session_model_usage", "session_id", session, "model")
    yield from session_rows(connection, "messages", "session_id", session, "id")


def _first(id: str, links: dict[str, list[str]]) -> str:
    """The session that began the chat. Older compaction ended a session and went on in a new one."""
    seen = set()
    while id not in seen and links.get(id, [""])[0] == "continues":
        seen.add(id)
        id = links[id][1]
    return id


def _index(connection: sqlite3.Connection) -> Json:
    sessions = {str(row.get("id")): row for row in listed(connection, "sessions", *_SESSION_COLUMNS)}
    # A retry inserts all rows anew, and a rewind changes only their flags.
    flags = "".join(
        f", total({name} * id)" for name in ("active", "compacted") if name in columns(connection, "messages")
    )
    size = "total(length(CAST(content AS BLOB)))"
    query = f"SELECT session_id, max(timestamp), count(*), max(id), {size}{flags} FROM messages GROUP BY 1"
    sums = {str(id): rest for id, *rest in connection.execute(query)}
    return {
        id: {
            "revision": digest([sessions.get(id), sums.get(id)]),
            "modified": epoch(timestamp(sums.get(id, [None])[0])),
            "link": _link(sessions.get(id, {}), sessions),
        }
        for id in sorted({*sessions, *sums})
    }


def _link(session: Json, sessions: dict[str, Json]) -> tuple[str, str] | None:
    """What `parent_session_id` means here, and the session that it names."""
    settings = embedded(session.get("model_config"))
    branched, delegated = dig_text(settings, "_branched_from"), dig_text(settings, "_delegate_from")
    if not (id := dig_text(session, "parent_session_id") or branched or delegated):
        return None
    parent = sessions.get(id, {})
    is_agent = delegated == id or session.get("source") == "subagent" != parent.get("source")
    if branched == id:
        return "forked_from", id
    started, ended = (epoch(timestamp(time)) for time in (session.get("started_at"), parent.get("ended_at")))
    # A sub-agent starts while its parent is still running, and a continuation when it has ended.
    if not is_agent and parent.get("end_reason") == "compression" and started >= ended - 1:
        return "continues", id
    return "forked_from" if not is_agent and parent.get("end_reason") == "branched" else "parent", id
