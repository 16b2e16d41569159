"""Version 3. `CURRENT` names a generation, whose manifest names chunks of the history and a journal of changes."""

from pathlib import Path
from typing import Any

from msgspec import json

from exporter.model import Attachment, Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.builder import MessageBuilder, linked
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_objects, dig_text, first_text
from exporter.sources.common.home import Scan
from exporter.sources.common.jsonl import as_text, document, json_object, records, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage, without_cached
from exporter.sources.mistral_vibe.logs import SOURCE_KEY, image

FOLDER = "unified"


def locate(store: Path, scan: Scan) -> Json | None:
    """What `current_state` needs, and a revision. None for a store that is not yet written."""
    if not (pointer := scan.file(store / "CURRENT")):
        return None
    files = [pointer, *scan.files(store / "journal", ".jsonl")]
    return {
        "folder": str(store),
        "label": f"{scan.home.label(store)}.json",
        "at": " ".join(f"{file.size} {file.mtime_ns}" for file in files),
        "modified": max(file.mtime_ns for file in files) / 1e9,
        "about": scan.recall("about", pointer, lambda _: _about(store), quiet=True) or {},
    }


def current_state(store: Path, about: Json) -> bytes:
    """The session and its entries as one document: the store's own files are replaced with every turn."""
    generation, manifest = _generation(store)
    state = dig_mapping(_document(generation, dig_text(manifest, "projection_state", "path")), "snapshot")
    entries = dig_objects(state, "history", "entries")
    for chunk in dig_list(manifest, "projection_state", "chunks"):
        entries += dig_objects(document(_part(store / "chunks", f"{chunk}.json"), Notes()))
    journal = _part(store / "journal", dig_text(manifest, "recovery_journal_segment", "path"))
    if Path(journal.path).is_file():
        for record in records(journal, Notes()):
            state, entries = _replayed(record, state, entries)
    return json.encode({"about": about, "session": state.get("session"), "entries": entries})


def _replayed(record: Json, state: Json, entries: list[Json]) -> tuple[Json, list[Json]]:
    if record.get("type") == "projection_advanced":
        state = dig_mapping(record, "payload", "snapshot")
        return state, dig_objects(state, "history", "entries")
    for change in dig_objects(record, "payload", "delta"):
        match change.get("op"):
            case "append_entry":
                entries.append(change["entry"])
            case "replace_entry":
                entries = [change["entry"] if entry.get("id") == change["id"] else entry for entry in entries]
            case "remove_entry":
                entries = [entry for entry in entries if entry.get("id") != change["id"]]
            case "set_history_entries":
                entries = dig_objects(change, "entries")
            case "set_envelope":
                state = dig_mapping(change, "state")
    return state, entries


def _about(store: Path) -> Json:
    """Only these fields: the runtime's state also holds its settings."""
    generation, manifest = _generation(store)
    runtime = _document(generation, dig_text(manifest, "runtime_state", "path"))
    origin = dig_mapping(runtime, "import_provenance", "source")
    return {
        "cwd": dig_text(runtime, "session_metadata", "cwd"),
        "model": dig_text(runtime, "session_metadata", "active_model"),
        "kind": dig_text(runtime, "identity", "kind"),
        "parent": dig_text(runtime, "identity", "parent_session_id"),
        "imported": dig_text(origin, "session_id") if origin.get("backend") == "legacy" else "",
    }


def _generation(store: Path) -> tuple[Path, Json]:
    folder = store / "generations" / Path(dig_text(_document(store, "CURRENT"), "generation")).name
    return folder, _document(folder, "manifest.json")


def _document(folder: Path, name: str) -> Json:
    return json_object(_part(folder, name), Notes())


def _part(folder: Path, name: str) -> Part:
    """A name in a manifest never leads out of its folder."""
    path = folder / Path(name).name
    return Part(str(path), lambda: open_regular(path))


def read(state: Json, conversation: Conversation, builder: MessageBuilder, notes: Notes) -> None:
    """Continues what `builder` has of the older session that this one was imported from."""
    about, session = dig_mapping(state, "about"), dig_mapping(state, "session")
    has_original = bool(builder.messages)
    for entry in notes.mappings(state, "entries"):
        if not (has_original and dig_text(entry, "id").startswith("imported-")):
            with notes.guard():
                _entry(entry, builder, notes)
    counts = notes.mapping(session, "tokenUsage")
    builder.charge(without_cached(read_usage(counts, notes, "inputTokens", "outputTokens", "cachedInputTokens")))
    conversation.title = dig_text(session, "title") or conversation.title
    conversation.cwd = dig_text(about, "cwd") or conversation.cwd
    conversation.started = conversation.started or timestamp(session.get("createdAt"))
    conversation.models = list(dict.fromkeys(filter(None, [*conversation.models, dig_text(about, "model")])))
    if about.get("kind") == "subagent":
        conversation.parent = linked(SOURCE_KEY, dig_text(about, "parent"))
    elif about.get("kind") == "fork":
        conversation.forked_from = linked(SOURCE_KEY, dig_text(about, "parent"))


def _entry(entry: Json, builder: MessageBuilder, notes: Notes) -> None:
    time = None if dig_text(entry, "id").startswith("imported-") else timestamp(entry.get("createdAt"))
    if dig(entry, "outcome", "type") == "discarded":  # the request was made again
        return
    match kind := entry.get("type"):
        case "message":
            blocks = [block for part in notes.mappings(entry, "content") for block in _blocks(part, notes)]
            if entry.get("role") == "assistant":
                builder.extend_reply(blocks, time)
            elif entry.get("role") == "user":
                builder.prompt(blocks, time)
            else:
                builder.event("context", text_of(blocks), *files_of(blocks), time=time)
        case "reasoning":
            thought = notes.text(entry, "text") or "\n\n".join(map(as_text, notes.items(entry, "summary")))
            builder.extend_reply(prose(Thinking, thought), time)
        case "effect":
            _effect(entry, time, builder)
        case "checkpoint" if entry.get("kind") == "compaction":
            builder.event("compaction", dig_text(entry, "details", "summary") or dig_text(entry, "message"), time=time)
        case "checkpoint" | "notice":
            level = "error" if entry.get("level") == "error" else "notification"
            builder.event(level, dig_text(entry, "message"), time=time)
        case _ if kind != "callback":
            notes.unknown("entry", kind)


def _effect(entry: Json, time: str | None, builder: MessageBuilder) -> None:
    """A call and its result."""
    id, detail, state = dig_text(entry, "id"), dig_mapping(entry, "detail"), dig_mapping(entry, "state")
    builder.extend_reply([ToolCall(id, dig_text(detail, "toolName"), tool_input(detail.get("input")))], time)
    if (status := state.get("status")) in ("completed", "failed", "cancelled", "skipped"):
        text = (
            first_text(state, "outputText", "reason")
            or dig_text(state, "error", "message")
            or _output(state.get("output"))
        )
        child = linked(SOURCE_KEY, dig_text(detail, "childSessionId"))
        builder.result(ToolResult(id, text, status != "completed", child), time=timestamp(entry.get("updatedAt")))


def _output(output: Any) -> str:
    return as_text(dig(output, "structured_content") or dig(output, "structuredContent") or output)


def _blocks(part: Json, notes: Notes) -> list[Block]:
    match kind := part.get("type"):
        case "text":
            return prose(Text, notes.text(part, "text"))
        case "image":
            return [image(notes.mapping(part, "attachment"), {}, notes)]
        case "resource":
            return [Attachment(None, first_text(part.get("resource"), "name", "uri"))]
    notes.unknown("block", kind)
    return []
