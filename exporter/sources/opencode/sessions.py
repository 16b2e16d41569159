"""Joins what every store holds of one session, message by message."""

import re
from collections import defaultdict
from typing import Any

from exporter.model import Conversation, conversation_id
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.dig import dig, dig_text, embedded
from exporter.sources.common.jsonl import document
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp
from exporter.sources.opencode.messages import OpenCodeReader, StoredPiece

SESSION_TABLES = ("session", "session_v2")

# For a message held twice. The move to 2.x clears old tool output and drops attachments, so 1.x rows come first.
_OLDER_TREE, _TREE, _V2, _V1 = range(4)
_PLACEHOLDER = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z")


def place_in_tree(path: str) -> tuple[str, int]:
    """Whether a file is a session, a message or a part, and of which tree."""
    names = ["", "", "", *path.split("/")]
    if names[-3] == "message":
        return "message", _OLDER_TREE if names[-4] == "session" else _TREE
    if "part" in names[-4:-2]:
        return "part", _OLDER_TREE if names[-4] == "part" else _TREE
    return "session", _OLDER_TREE if names[-2] == "info" else _TREE


def parse(source: str, snapshot: Snapshot, notes: Notes) -> Conversation:
    stores = _Stores(notes)
    for part in snapshot.parts:
        with notes.guard(part.path):
            stores.read(part)
    session, reader, rewound = stores.session(), OpenCodeReader(source, notes), False
    created, undone = _number(session.get("time_created")), dig_text(embedded(session.get("revert")), "messageID")
    records = stores.records()
    for record in records:
        rewound = rewound or record.id == undone
        notes.at(record.path, record.line)
        with notes.guard():
            # A fork copies its history with the old times. Those tokens were spent in the original.
            reader.read(record, rewound=rewound, inherited=0 < record.created < created)
    folders = (
        dig_text(data, "path", "cwd") for r in records for data in (r.data, dig(r.data, "metadata", "assistant"))
    )
    title, parent, origin = (dig_text(session, name) for name in ("title", "parent_id", "fork_session_id"))
    return Conversation(
        source,
        snapshot.facts.get("id") or dig_text(session, "id"),
        reader.builder.messages
        if any(m.role != "event" or m.kind == "command" for m in reader.builder.messages)
        else [],
        title="" if _PLACEHOLDER.fullmatch(title) else title,
        cwd=dig_text(session, "directory") or next(filter(None, folders), None),
        started=timestamp(created),
        usage=reader.builder.usage,
        parent=conversation_id(source, parent) if parent else None,
        forked_from=conversation_id(source, origin) if origin else None,
        details={"agent_version": version} if (version := dig_text(session, "version")) else {},
    )


class _Stores:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._sessions: list[tuple[bool, float, Json]] = []
        self._messages: list[tuple[int, float, StoredPiece]] = []
        self._parts: dict[str, list[tuple[int, float, StoredPiece]]] = defaultdict(list)
        self._upgraded = False

    def read(self, part: Part) -> None:
        if part.path.endswith(".json"):
            self._file(part)
        else:
            for table, row in rows(part, self._notes):
                self._row(table, row)

    def session(self) -> Json:
        """Its latest form, with what only earlier ones have. An undo that the latest does not know of is over."""
        forms = [form for *_, form in sorted(self._sessions, key=lambda entry: entry[:2])]
        known = {name: value for form in forms for name, value in form.items() if value}
        return known | {"revert": forms[-1].get("revert")} if forms else {}

    def records(self) -> list[StoredPiece]:
        chosen = _best(self._without_twins())
        for id, parts in self._parts.items():
            found = [part for _, part in sorted(_best(parts).items())]
            if id not in chosen:  # the message's own file is empty or damaged
                roles = {"assistant" for part in found if part.type in ("step-start", "tool", "reasoning")}
                chosen[id] = StoredPiece(id, min(roles, default="unknown"), found[0].created, {}, found[0].path, None)
            chosen[id].parts = found
        latest = 0.0
        order = {id: (record.created, -1.0, id) for id, record in chosen.items()}
        for record in sorted((r for r in chosen.values() if r.seq is not None), key=lambda r: r.seq or 0):
            latest = max(latest, record.created)
            order[record.id] = (latest, record.seq or 0, record.id)
        # A message with no time of its own follows the one before it by id, which holds but for the ids' wrap.
        latest = 0.0
        for id in sorted(chosen):
            latest = order[id][0] or latest
            order[id] = (latest, *order[id][1:])
        summarised = {id for id, record in chosen.items() if record.type == "compaction"}
        kept = (r for r in chosen.values() if not (r.is_summary and dig_text(r.data, "parentID") in summarised))
        return sorted(kept, key=lambda record: order[record.id])

    def _without_twins(self) -> list[tuple[int, float, StoredPiece]]:
        """Without the 2.x rows that repeat a 1.x message under another id."""
        older = [(updated, record) for rank, updated, record in self._messages if rank == _V1]
        times = {record.created for _, record in older}
        end = max((max(updated, record.created) for updated, record in older), default=-1)

        def is_twin(record: StoredPiece) -> bool:
            # The migration gives the injected parts of a prompt a row of their own. Late 1.x can write both tables.
            return record.type == "synthetic" and record.created in times if self._upgraded else record.created <= end

        return [entry for entry in self._messages if entry[0] != _V2 or not is_twin(entry[2])]

    def _file(self, part: Part) -> None:
        kind, rank = place_in_tree(part.path)
        data = document(part, self._notes)
        if not isinstance(data, dict):
            self._notes.problem(f"the file holds no {kind}", "The rest of the session is archived.", "corrupt")
            return
        id, times = part.name.removesuffix(".json"), data.get("time") or dig(data, "metadata", "time")
        created = _number(dig(times, "created") or dig(times, "start"))
        if kind == "session":
            form = data | {"parent_id": data.get("parentID"), "time_created": created}
            self._sessions.append((False, _number(dig(times, "updated")) + rank, form))
        elif kind == "message":
            self._messages.append((rank, 0, StoredPiece(id, dig_text(data, "role"), created, data, part.path, None)))
        else:
            record = StoredPiece(id, dig_text(data, "type"), created, data, part.path, None)
            self._parts[part.path.split("/")[-2]].append((rank, 0, record))

    def _row(self, table: str, row: Json) -> None:
        notes, updated = self._notes, _number(row.get("time_updated"))
        if table in SESSION_TABLES:
            self._upgraded = self._upgraded or table == "session_v2"
            self._sessions.append((True, updated, row))
            return
        if not isinstance(data := embedded(row.get("data")), dict):
            notes.problem(f"the data of {table} {row.get('id')} is not a JSON object")
            return
        created = _number(dig(data, "time", "created")) or _number(row.get("time_created"))
        kind = dig_text(row, "type") or dig_text(data, "role" if table == "message" else "type")
        record = StoredPiece(str(row.get("id")), kind, created, data, notes.file, notes.line)
        if table == "part":
            self._parts[str(row.get("message_id"))].append((_V1, updated, record))
        elif table == "message":
            self._messages.append((_V1, updated, record))
        else:
            record.seq = _number(row.get("seq"))
            self._messages.append((_V2, updated, record))


def _best(forms: list[tuple[int, float, StoredPiece]]) -> dict[str, StoredPiece]:
    return {record.id: record for *_, record in sorted(forms, key=lambda entry: entry[:2])}


def _number(value: Any) -> float:
    return value if isinstance(value, int | float) and abs(value) < 2**53 else 0
