"""Trae and Trae CN: the chats that builds before the encrypted store left in `state.vscdb`."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from exporter.model import Block, Conversation, Message, Text, Thinking, ToolCall, ToolResult, first_prompt
from exporter.sources.common import editors
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.dig import dig, dig_objects, dig_text, first_text
from exporter.sources.common.editors import STATE, ChatList
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes, Problem
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp

APPS = ("Trae", "Trae CN", "TRAE SOLO", "TRAE SOLO CN")
SESSIONS = ChatList(field="list", id="sessionId", messages="messages", updated="updatedAt")
# Most keys end in the id of the account.
KEY_PREFIXES = (
    "memento/icube-ai-agent-storage",
    "memento/icube-ai-ng-chat-storage",
    "memento/icube-ai-chat-storage",
    "chatHistoryNeedToBeMigrated",
)
PASTE_FOLDERS = ("paste-files", "long-text")


class Trae(Source):
    key = "trae"
    name = "Trae"
    version = 2
    note = "Current builds encrypt their history. Only the chats that older builds left in state.vscdb can be read."
    own_memories = (".trae/rules/**/*.md",)
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        users = home.named("TRAE_DATA_DIR") or editors.user_folders(home, *APPS)
        return [*users, home.path / ".trae", home.path / ".trae-cn"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        copies: defaultdict[str, list[Json]] = defaultdict(list)
        for root in roots:
            yield from memory_items(scan, root, "user_rules.md", "user_rules/**/*.md", "memory/**/*.md")
            if (store := scan.file(root.parent / "ModularData/ai-agent/database.db")) and store.size:
                advice = "Its chats can't be archived. Those of older builds, in state.vscdb, are."
                scan.notes.add(Problem(store.path, None, "Trae encrypts this store", advice, "encrypted"))
            for storage in editors.storages(root, scan):
                database = storage.path / STATE
                places = list(
                    SESSIONS.located(editors.recall_state(scan, "sessions", database, _index), database, scan)
                )
                pasted = [f for name in PASTE_FOLDERS if places for f in scan.files(storage.path / name, depth=2)]
                for place in places:
                    copies[place["id"]].append(place | {"cwd": storage.cwd, "pasted": pasted})
        for session, places in copies.items():
            yield Item(
                session,
                facts={"id": session, "cwd": next((place["cwd"] for place in places if place["cwd"]), None)},
                revision=" ".join(place["revision"] for place in places),
                locator=places,
                modified=max(place["modified"] for place in places),
            )

    def snapshot(self, item: Item) -> Snapshot:
        parts: dict[str, Part] = {}
        for place in item.locator:
            part = SESSIONS.part(place)
            recorded, pasted = part.read().decode(), list[File](place["pasted"])
            parts |= {part.path: part} | {file.label: Part.of_file(file) for file in pasted if file.name in recorded}
        return Snapshot(list(parts.values()), item.facts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        pasted = [part for part in snapshot.parts if not part.name.startswith(STATE)]
        copies = [(editors.listed_chat(p, notes), p.path) for p in snapshot.parts if p.name.startswith(STATE)]
        session, path = max(copies, key=lambda c: (len(dig_objects(c[0], "messages")), _updated(c[0]) or ""))
        notes.at(path)
        messages = []
        if session.get("hasMore") is True:
            missing = Text("The start of this conversation is missing: Trae kept only its latest messages here.")
            messages.append(Message("event", [missing], key="earlier", kind="notification"))
        for record in _in_order(notes.mappings(session, "messages"), notes):
            with notes.guard():
                messages += _messages(record, pasted, notes)
        title = notes.text(session, "title") or notes.text(session, "name")
        yield Conversation(
            self.key,
            snapshot.facts["id"],
            messages,
            title="" if title.strip() == first_prompt(messages).strip() else title,
            cwd=snapshot.facts.get("cwd"),
            started=timestamp(session.get("createdAt")),
            updated=_updated(session),
        )


def _index(connection: sqlite3.Connection) -> list[Json]:
    keys = [key for prefix in KEY_PREFIXES for key in editors.state_keys(connection, prefix)]
    return SESSIONS.index(connection, [key for key in keys if "input-history" not in key])


def _updated(session: Json) -> str | None:
    return timestamp(session.get("updatedAt"))


def _in_order(records: list[Json], notes: Notes) -> list[Json]:
    """By turn, since a reply's time can lie before its prompt's. One with no turn stays behind its neighbour."""
    turns, turn = [], 0
    for record in records:
        turn = turn if record.get("turnIndex") is None else notes.count(record, "turnIndex")
        turns.append(turn)
    return [record for _, record in sorted(zip(turns, records, strict=True), key=lambda pair: pair[0])]


def _messages(record: Json, pasted: list[Part], notes: Notes) -> list[Message]:
    role = notes.text(record, "role")
    name = record.get("agentMessageId") or record.get("turnId") or record.get("turnIndex")
    key = f"{role}-{name}"
    if role == "assistant":
        messages = _Reply(key, notes).read(record)
    elif role == "user":
        text = notes.text(record, "content") or "".join(map(_query_piece, notes.items(record, "parsedQuery")))
        blocks = prose(Text, text)
        recorded = as_text(record) if pasted else ""
        blocks += [notes.asset(part.read(), _media(part), part.name) for part in pasted if part.name in recorded]
        messages = [Message("user", blocks, key=key)]
    elif role == "system":
        messages = [Message("event", prose(Text, notes.text(record, "content")), key=key, kind="context")]
    else:
        notes.unknown("role", role)
        return []
    model = notes.mapping(record, "modelInfo")
    for message in messages:
        message.rewound = record.get("status") == "deleted"
        if message.role == "assistant":
            message.model = notes.text(model, "display_model_name") or notes.text(model, "config_name") or None
    messages[0].time = timestamp(record.get("timestamp"))
    return messages


def _media(part: Part) -> str:
    return "text/plain" if "/long-text/" in part.path else ""


def _query_piece(piece: Any) -> str:
    if isinstance(piece, dict):
        return f"`{name}`" if (name := first_text(piece, "relatePath", "filePath", "path", "name", "text")) else ""
    return as_text(piece)


class _Reply:
    """One recorded reply as steps and their results. Its fields often repeat each other: equal text stands once."""

    def __init__(self, key: str, notes: Notes) -> None:
        self._key, self._notes = key, notes
        self._messages = [Message("assistant", [], key=key)]
        self._seen: set[tuple[type, str]] = set()

    def read(self, record: Json) -> list[Message]:
        notes = self._notes
        task = notes.mapping(record, "agentTaskContent")
        guideline = notes.mapping(task, "guideline")
        self._say(Thinking, notes.text(record, "reasoningContent"))
        self._say(Thinking, notes.text(task, "proposalReasoningContent"))
        self._say(Text, notes.text(task, "proposal"))
        self._say(Text, notes.text(guideline, "thought"))
        for number, step in enumerate(notes.mappings(guideline, "planItems"), 1):
            self._step(step, f"{self._key}.{number}")
        self._say(Text, notes.text(record, "content"))
        return self._messages

    def _step(self, step: Json, call_id: str) -> None:
        notes = self._notes
        self._say(Thinking, notes.text(step, "reasoningContent"))
        self._say(Text, notes.text(step, "thought"))
        name, result = notes.text(step, "toolName"), notes.mapping(step, "result")
        if name == "finish":
            self._say(Text, dig_text(step, "params", "summary"))
            self._say(Text, dig_text(result, "data", "summary"))
        elif name:
            self._messages[-1].blocks.append(ToolCall(call_id, name, tool_input(step.get("params"))))
            error = notes.text(result, "error_message")
            text = "\n".join(filter(None, (_output(result.get("data")), error)))
            blocks: list[Block] = [ToolResult(call_id, text, bool(error))] if result else []
            self._messages += [Message("tool", blocks, key=f"{call_id}.result"), Message("assistant", [], key=call_id)]

    def _say(self, kind: type[Text | Thinking], text: str) -> None:
        if (text := text.strip()) and (kind, text) not in self._seen:
            self._seen.add((kind, text))
            self._messages[-1].blocks.append(kind(text))


def _output(data: Any) -> str:
    pieces = [dig(data, field) for field in ("stdout", "stderr", "result", "file_tree")]
    pieces += [file.get("content") for file in dig_objects(data, "contents")]
    return "\n".join(as_text(piece) for piece in pieces if piece) or as_text(data or None)


SOURCE = Trae()
