"""Joins a chat's rows, transcripts and snapshots into one conversation."""

from collections import defaultdict

from exporter.model import Conversation, Expense, ToolCall, ToolResult, Usage, conversation_id
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.builder import ContentKeys, MessageBuilder
from exporter.sources.common.dig import dig_text
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage
from exporter.sources.common.torn import read_list
from exporter.sources.hermes.copies import originals
from exporter.sources.hermes.entries import StoredMessage, entries_of

SOURCE_KEY = "hermes"
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

_USAGE_KEY = ("session_id", "model", "billing_provider", "billing_base_url", "billing_mode", "task")
_DATABASE, _TRANSCRIPT, _SNAPSHOT = range(3)


def id_in_name(name: str) -> str:
    return name.removesuffix(".jsonl") if name.endswith(".jsonl") else name[:-5].removeprefix("session_")


def parse(snapshot: Snapshot, notes: Notes) -> Conversation:
    chat = _Chat(notes)
    for part in sorted(snapshot.parts, key=_store):
        with notes.guard(part.path):
            chat.read(part)
    sessions = sorted(chat.sessions.values(), key=lambda session: timestamp(session.get("started_at")) or "")
    totals = [_expense(session, notes) for session in sessions]
    by_model = [_expense(row, notes) for row in chat.model_usage.values()]
    # The rows for each model also count side tasks, such as compression. Older sessions have none.
    sums = [sum((one.usage for one in expenses), Usage()) for expenses in (totals, by_model)]
    usage = sums[0] + (sums[1] - sums[0])

    def first(name: str) -> str | None:
        return next(filter(None, (dig_text(session, name) for session in sessions)), None)

    facts, platform = snapshot.facts, first("source") or chat.platform
    builder = _built(chat.entries([str(session.get("id")) for session in sessions]))
    return Conversation(
        SOURCE_KEY,
        facts.get("id") or first("id") or id_in_name(snapshot.parts[0].name),
        builder.messages,
        title=first("title") or "",
        cwd=first("cwd") or first("git_repo_root"),
        git_branch=first("git_branch"),
        started=timestamp(sessions[0].get("started_at")) if sessions else chat.started,
        models=list(dict.fromkeys(filter(None, chat.models))),
        usage=usage if usage.total else None,
        usage_by_model=[one for one in by_model or totals if one.usage.total],
        parent=conversation_id(SOURCE_KEY, facts["parent"]) if "parent" in facts else None,
        forked_from=conversation_id(SOURCE_KEY, facts["forked_from"]) if "forked_from" in facts else None,
        details={"platform": platform} if platform else {},
    )


def _expense(row: Json, notes: Notes) -> Expense:
    return Expense(read_usage(row, notes, *TOKENS), dig_text(row, "model"), dig_text(row, "billing_provider"))


def _store(part: Part) -> int:
    if part.name.startswith("state.db."):
        return _DATABASE
    return _TRANSCRIPT if part.name.endswith(".jsonl") else _SNAPSHOT


class _Chat:
    def __init__(self, notes: Notes) -> None:
        self.sessions: dict[str, Json] = {}
        self.models: list[str] = []
        self.model_usage: dict[str, Json] = {}
        self.platform = ""
        self.started: str | None = None
        self._notes = notes
        self._is_group = False
        self._accounts: dict[str, dict[str, list[StoredMessage]]] = defaultdict(dict)
        """For each session, what each of its parts holds. The database comes first."""

    def read(self, part: Part) -> None:
        notes = self._notes
        if _store(part) == _DATABASE:
            for table, row in rows(part, notes):
                self._row(table, row, part)
        elif _store(part) == _TRANSCRIPT:
            for record in records(part, notes):
                self._message(id_in_name(part.name), record, part)
        else:
            about, messages = read_list(part, notes, "messages")
            self._about(about, "session_start")
            for record in messages:
                self._message(id_in_name(part.name), record, part)

    def entries(self, order: list[str]) -> list[StoredMessage]:
        joined: list[StoredMessage] = []
        for session in dict.fromkeys([*order, *sorted(self._accounts)]):
            own: list[StoredMessage] = []
            for account in self._accounts[session].values():
                own = _completed(own, originals(account))
            for entry in joined:
                entry.retired = True
            joined = originals(joined + own) if joined else own
        return joined

    def _row(self, table: str, row: Json, part: Part) -> None:
        if table == "messages":
            self._message(str(row.get("session_id")), row, part)
            return
        self.models.append(self._notes.text(row, "model"))
        if table == "session_model_usage":
            self.model_usage[str([row.get(column) for column in _USAGE_KEY])] = row
        elif table == "sessions":
            self.sessions[str(row.get("id"))] = row
            self._is_group = row.get("chat_type") not in (None, "", "dm") or ":group:" in dig_text(row, "session_key")

    def _about(self, about: Json, time: str) -> None:
        self.models.append(self._notes.text(about, "model"))
        self.platform = self.platform or self._notes.text(about, "platform")
        self.started = self.started or timestamp(about.get(time), local=True)

    def _message(self, session: str, record: Json, part: Part) -> None:
        if record.get("role") == "session_meta":
            self._about(record, "timestamp")
            return
        with self._notes.guard():
            self._accounts[session].setdefault(part.path, []).extend(entries_of(record, self._is_group, self._notes))


def _keys(entries: list[StoredMessage]) -> list[str]:
    """From the content: a retry gives every row a new id, and the files have none."""
    keys = ContentKeys()
    return [keys.of(entry.gist) for entry in entries]


def _completed(entries: list[StoredMessage], other: list[StoredMessage]) -> list[StoredMessage]:
    """With what only the `other` account has, each after the last message that both have."""
    places = {key: place for place, key in enumerate(_keys(entries))}
    keys, after = _keys(other), defaultdict[int, list[StoredMessage]](list)
    place = next((places[key] for key in keys if key in places), len(entries)) - 1
    for key, entry in zip(keys, other, strict=True):
        if key in places:
            place = max(place, places[key])
        else:
            after[place].append(entry)
    return [*after[-1], *(each for place, entry in enumerate(entries) for each in (entry, *after.get(place, ())))]


def _built(entries: list[StoredMessage]) -> MessageBuilder:
    builder, waiting, named = MessageBuilder(), list[str](), set[str]()
    for key, entry in zip(_keys(entries), entries, strict=True):
        builder.at(key, entry.time, entry.rewound)
        for kind, text in entry.events:
            builder.event(kind, text)
        if entry.role == "user":
            builder.prompt(entry.blocks)
        elif entry.role == "assistant":
            calls = [block for block in entry.blocks if isinstance(block, ToolCall)]
            named.update(call.call_id for call in calls if call.call_id)
            for number, call in enumerate(calls):
                call.call_id = call.call_id or f"{key}.{number}"
            waiting = [call.call_id for call in calls]
            builder.reply(entry.blocks)
        elif entry.blocks and isinstance(result := entry.blocks[0], ToolResult):
            if result.call_id in waiting:
                waiting.remove(result.call_id)
            elif waiting and result.call_id not in named and (not result.call_id or waiting[0] not in named):
                result.call_id = waiting.pop(0)  # without ids, calls are answered in order
            builder.result(result, *entry.blocks[1:])
    return builder
