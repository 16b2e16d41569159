"""The SDK's sessions: a manifest, the lead agent's messages, and a file for each sub-agent or teammate."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from exporter.model import Block, Conversation, Message, Text, ToolResult, Usage, conversation_id, total_usage
from exporter.sources.common import anthropic
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import as_text, json_object
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose, text_of
from exporter.sources.common.tasks import ui
from exporter.sources.common.tasks.replies import read_reply
from exporter.sources.common.tasks.task import tell
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import CAMEL_CASE, read_usage, without_cached
from exporter.sources.common.torn import read_list

MESSAGES = ".messages.json"

_LEGACY_WARNING = "Warning: this is a legacy conversation"
_INJECTED = {
    "[TASK RESUMPTION]": "resumption",
    "[SYSTEM]": "notification",
    "<hook_context": "hook",
    "The user approved switching to act mode.": "notification",
    _LEGACY_WARNING: "notification",
}
_MODE_NOTICE = re.compile(r"\A\s*(?:<mode_notice>.*?</mode_notice>\s*)+", re.DOTALL)
_WRAPPED = re.compile(r"<(user_input|user_command)\b([^>]*)>(.*)</\1>(.*)", re.DOTALL)


def session_files(folder: Path, scan: Scan) -> list[File]:
    found = [file for file in scan.files(folder, ".json") if is_session_file(file.name, folder.name)]
    return found if any(file.name.endswith(MESSAGES) for file in found) else []


def is_session_file(file: str, session: str) -> bool:
    """Not `<id>.compaction.json`, which is only the model's shortened context."""
    return file == f"{session}.json" or file.endswith(MESSAGES)


def read(task: Conversation, parts: list[Part], notes: Notes) -> Iterator[Conversation]:
    """The session and its sub-agents. `task` has the same id, and has messages if the session continues it."""
    name = task.native_id
    manifest: Json = {}
    copies: dict[str, tuple[Part, Json, list[Json]]] = {}
    for part in parts:
        with notes.guard(part.path):
            if not part.name.endswith(MESSAGES):
                manifest = json_object(part, notes)
                continue
            around, records = read_list(part, notes, "messages")
            stem = part.name.removesuffix(MESSAGES)
            own = name if stem == name else notes.text(around, "sessionId") or f"{name}__{stem}"
            own = f"{name}__{stem}" if own == name != stem and around.get("agent") != "lead" else own
            if own not in copies or len(records) >= len(copies[own][2]):
                copies[own] = (part, around, records)
    task.cwd = notes.text(manifest, "cwd") or task.cwd
    if name in copies:
        part, _, records = copies.pop(name)
        notes.at(part.path)
        _continue(task, manifest, records, notes)
    yield task
    earlier: dict[str, set[str]] = {}
    for own, (part, around, records) in sorted(copies.items(), key=lambda copy: (len(copy[1][2]), copy[0])):
        notes.at(part.path)
        agent = dig_text(around, "origin", "subagent") or own.rpartition("__")[0]
        if around.get("agent") == "teammate":  # each of its runs repeats the ones before
            seen = earlier.setdefault(agent, set())
            records = [record for record in records if dig_text(record, "id") not in seen]
            seen.update(filter(None, (dig_text(record, "id") for record in records)))
        parent = conversation_id("cline", dig_text(around, "origin", "parentThreadId") or name)
        details = {"agent_type": kind} if (kind := notes.text(around, "agent")) else {}
        yield Conversation("cline", own, _messages(records, notes), cwd=task.cwd, parent=parent, details=details)


def _continue(task: Conversation, manifest: Json, records: list[Json], notes: Notes) -> None:
    metadata = notes.mapping(manifest, "metadata")
    warning = next((at for at, record in enumerate(records) if _is_legacy_warning(record)), None)
    if warning is None and (metadata.get("legacyTask") or metadata.get("migratedFromLegacyTask")):
        # Early builds wrote no warning. Only what the SDK itself added has a time.
        warning = next((at for at, record in enumerate(records) if record.get("ts")), len(records))
        records = [*records[:warning], {}, *records[warning:]]
    if warning is not None:
        if not task.messages:
            copy = tell("cline", task.native_id, records[:warning], ui.rounds([], notes), {}, {}, notes)
            task.messages, task.cwd = copy.messages, task.cwd or copy.cwd
        records = records[warning + 1 :]
    elif len(records) >= len(task.messages):
        task.messages, task.usage = [], None
    else:
        records = []
    later = _messages(records, notes)
    if forked := timestamp(dig(metadata, "fork", "forkedAt") or (dig(metadata, "fork") and manifest.get("started_at"))):
        for message in later:
            if (message.time or "") < forked:  # a copy: its tokens were spent in the original
                message.usage = None
    task.usage = task.usage and task.usage + (total_usage(later) or Usage())
    task.messages += later
    task.title = notes.text(metadata, "title")
    task.started = timestamp(manifest.get("started_at"))
    task.git_branch = dig_text(metadata, "git", "branch") or None
    if (model := notes.text(manifest, "model")) and not any(message.model for message in task.messages):
        task.models = [model]
    if origin := dig_text(metadata, "fork", "forkedFromSessionId"):
        task.forked_from = conversation_id("cline", origin)


def _is_legacy_warning(record: Json) -> bool:
    text = dig_text(record, "content") or dig_text(record, "content", 0, "text")
    return record.get("role") == "user" and text.startswith(_LEGACY_WARNING)


def _messages(records: list[Json], notes: Notes) -> list[Message]:
    messages: list[Message] = []
    for record in records:
        with notes.guard():
            key, role = notes.text(record, "id"), record.get("role")
            if role == "assistant":
                found = _reply(record, key, notes)
            elif role in ("user", "tool", "system"):
                found = list(_input(record, key, notes))
            else:
                notes.unknown("role", role)
                continue
            for message in found:
                message.time = timestamp(record.get("ts"))
            messages += found
    return messages


def _reply(record: Json, key: str, notes: Notes) -> list[Message]:
    reply, metrics = read_reply(record, key, notes, xml=False), notes.mapping(record, "metrics")
    if kind := _event_kind(record):
        return [Message("event", reply.blocks, key=key, kind=kind)]
    usage = without_cached(read_usage(metrics, notes, *CAMEL_CASE))
    model = notes.text(notes.mapping(record, "modelInfo"), "id") or None
    events = [Message("event", [Text(text)], key=key and f"{key}.{kind}", kind=kind) for kind, text in reply.events]
    message = Message("assistant", reply.blocks, key=key, model=model, usage=usage if usage.total else None)
    message.provider = dig_text(record, "modelInfo", "provider") or None
    return [message, *events]


def _event_kind(record: Json) -> str | None:
    metadata = record.get("metadata")
    shown, kind = dig_text(metadata, "displayRole").strip().lower(), dig_text(metadata, "kind")
    if "compaction" in kind:
        return "compaction"
    injected = shown in ("system", "status") or dig(metadata, "userRunSpan") == 0 or record.get("role") == "system"
    return "error" if shown == "error" else "notification" if injected or re.search("reminder|notice", kind) else None


def _input(record: Json, key: str, notes: Notes) -> Iterator[Message]:
    said: list[Block] = []
    events: list[tuple[str, str]] = []
    for block in anthropic.parts(record, notes):
        kind = block.get("type")
        if kind == "tool_result":
            # A message of results gets a longer id each time that it is saved again.
            call_id = notes.text(block, "tool_use_id")
            yield Message("tool", _result(call_id, block, notes), key=call_id and f"{call_id}.result")
        elif kind == "text":
            words, rest = _unwrapped(notes.text(block, "text"))
            injected = next((kind for start, kind in _INJECTED.items() if words.startswith(start)), None)
            said += [] if injected else prose(Text, words)
            events += [(injected or "context", text) for text in (words if injected else "", rest) if text]
        elif kind == "image":
            said.append(anthropic.file(block, notes))
        elif kind == "file":
            events.append(
                ("context", f"Attached {notes.text(block, 'path')}:\n\n{fence(notes.text(block, 'content'))}")
            )
        else:
            notes.unknown("block", kind)
    is_command = any(dig_text(b, "text").lstrip().startswith("<user_command") for b in anthropic.parts(record, notes))
    event = _event_kind(record) or ("command" if is_command and text_of(said).startswith("/") else None)
    yield Message("event" if event else "user", said, key=key, kind=event)
    for number, (event, text) in enumerate(events, 1):
        yield Message("event", [Text(text)], key=key and f"{key}.{number}", kind=event)


def _unwrapped(text: str) -> tuple[str, str]:
    """The words of a prompt, and what was attached after its wrapper."""
    text = _MODE_NOTICE.sub("", text).strip()
    if not (wrapped := _WRAPPED.match(text)):
        return text, ""
    slash = re.search(r'slash="([^"]*)"', wrapped[2])
    words = _MODE_NOTICE.sub("", wrapped[3]).strip()
    return f"/{slash[1]} {words}".strip() if slash else words, wrapped[4].strip()


def _result(call_id: str, block: Json, notes: Notes) -> list[Block]:
    content = block.get("content")
    value = embedded(content) if isinstance(content, str) and '"query"' in content else content
    pieces = dig_objects(value if isinstance(value, list) else [value])
    if not pieces or not all("result" in piece or "query" in piece or "type" in piece for piece in pieces):
        return [ToolResult(call_id, as_text(content), block.get("is_error") is True)]
    inner = [nested for piece in pieces for nested in [piece, *dig_objects(piece, "result")]]
    pictures = [anthropic.file(piece, notes) for piece in inner if piece.get("type") == "image"]
    texts = [
        f"{piece['query']}\n{_piece_text(piece)}" if len(pieces) > 1 and "query" in piece else _piece_text(piece)
        for piece in pieces
    ]
    failed = block.get("is_error") is True or any(piece.get("success") is False for piece in pieces)
    return [ToolResult(call_id, "\n\n".join(filter(None, texts)), failed), *pictures]


def _piece_text(piece: Any) -> str:
    if piece.get("type") in ("text", "image", "file"):
        return dig_text(piece, "text") or dig_text(piece, "content")
    result = piece.get("result")
    nested = dig_objects(result)
    text = "\n".join(filter(None, map(_piece_text, nested))) if nested and "type" in nested[0] else as_text(result)
    return "\n".join(filter(None, (text, as_text(piece.get("error"))))) or as_text(None if "query" in piece else piece)
