"""The CLI's `store.db`: messages as blobs named by their hash, and a protobuf blob that lists them in order."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from exporter.model import Block, Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common import anthropic
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.home import File
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, text_of
from exporter.sources.common.sqlite import read_database, rows, rows_part, select, tables
from exporter.sources.common.times import timestamp
from exporter.sources.cursor import prompts

STORE = "store.db"
META = "meta.json"


def has_messages(connection: sqlite3.Connection) -> bool:
    return bool(tables(connection) and connection.execute("SELECT 1 FROM blobs, meta LIMIT 1").fetchone())


def store_part(file: File) -> Part:
    def every_row(connection: sqlite3.Connection) -> list[Json]:
        meta = select(connection, "meta", "SELECT key, value FROM meta ORDER BY key")
        return [*meta, *select(connection, "blobs", "SELECT id, data FROM blobs ORDER BY rowid")]

    return rows_part(f"{file.label}.jsonl", read_database(file.path, every_row))


def read(name: str, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    parts = {part.path: part for part in snapshot.parts}
    for part in snapshot.parts:
        if part.name == f"{STORE}.jsonl":
            with notes.guard(part.path):
                beside = parts.get(part.path.removesuffix(part.name) + META)
                yield _chat(name, part, embedded(beside.read()) if beside else None, notes)


def _chat(name: str, part: Part, beside: Any, notes: Notes) -> Conversation:
    meta, blobs = None, {}
    for table, row in rows(part, notes):
        if table == "blobs":
            data = row.get("data")
            blobs[str(row.get("id"))] = data.encode() if isinstance(data, str) else data or b""
        elif str(row.get("key")) == "0":
            meta = _meta(notes.text(row, "value"))
    notes.at(part.path)
    builder = MessageBuilder()
    if (root := blobs.get(dig_text(meta, "latestRootBlobId"))) is None:
        notes.problem("the list of the chat's messages is missing", kind="corrupt")
    for blob in _with_summarized(_listed(root or b"", notes), blobs):
        if isinstance(message := embedded(blobs.get(blob)), dict):
            with notes.guard():
                _add(builder, message, notes)
        elif blob in blobs:
            notes.problem("a message is not JSON, and may be encrypted", kind="encrypted")
        else:
            notes.problem("a message is listed, but Cursor no longer has its text", "The rest is archived.")
    title, model = dig_text(beside, "title") or dig_text(meta, "name"), dig_text(meta, "lastUsedModel")
    return Conversation(
        "cursor",
        name,
        builder.messages,
        title="" if title == "New Agent" else title,
        cwd=dig_text(beside, "cwd") or None,
        started=timestamp(dig(meta, "createdAt") or dig(beside, "createdAtMs")),
        updated=timestamp(dig(beside, "updatedAtMs")),
        models=[model] if model not in ("", "default") and not any(m.model for m in builder.messages) else [],
    )


def _meta(value: str) -> Any:
    with suppress(ValueError):
        return embedded(bytes.fromhex(value))
    return embedded(value)


def _with_summarized(listed: list[str], blobs: dict[str, bytes]) -> list[str]:
    """A summary takes the place of earlier messages in the list, but the last root before it still names them."""
    lists = [found for data in blobs.values() if data.startswith(b"\x0a\x20") and (found := _listed(data, Notes()))]
    summaries = {name for name, data in blobs.items() if data.startswith(b"{") and _is_summary(embedded(data))}
    later = summaries.intersection(listed)
    for earlier in reversed(lists):
        if later and not later.intersection(earlier) and all(name in blobs for name in earlier):
            known = set(earlier)
            listed = earlier + [name for name in listed if name not in known]
            later = summaries.intersection(earlier)
    return listed


def _is_summary(message: Any) -> bool:
    text = dig_text(message, "content") or dig_text(message, "content", 0, "text")
    return dig(message, "role") == "user" and prompts.is_summary(text)


def _listed(root: bytes, notes: Notes) -> list[str]:
    """The hashes in the repeated field 1."""
    found, at = [], 0
    try:
        while at < len(root):
            tag, at = _varint(root, at)
            if tag & 7 == 0:
                _, at = _varint(root, at)
            elif tag & 7 == 2:
                size, at = _varint(root, at)
                if tag >> 3 == 1 and size == 32:
                    found.append(root[at : at + size].hex())
                at += size
            else:
                at += {1: 8, 5: 4}[tag & 7]
    except LookupError:
        notes.problem("the list of the chat's messages is damaged", kind="corrupt")
    return found


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        value |= (data[at + length] & 0x7F) << 7 * length
        if data[at + length] < 0x80:
            return value, at + length + 1
    raise IndexError(at)


def _add(builder: MessageBuilder, message: Json, notes: Notes) -> None:
    role, parts = message.get("role"), anthropic.parts(message, notes)
    blocks = [block for part in parts if (block := _block(part, notes))]
    if role == "user":
        prompts.add_prompt(builder, text_of(blocks), files_of(blocks))
    elif role == "assistant":
        models = (dig_text(holder, "providerOptions", "cursor", "modelName") for holder in (message, *parts))
        builder.reply(blocks, next(filter(None, models), None))
    elif role == "tool":
        builder.add(Message("tool", blocks))
    elif role != "system":
        notes.unknown("role", role)


def _block(part: Json, notes: Notes) -> Block | None:
    match part.get("type"):
        case "text" | "reasoning" as kind:
            text = notes.text(part, "text")
            return (Text if kind == "text" else Thinking)(text) if text.strip() else None
        case "tool-call":
            arguments = tool_input(part.get("args", part.get("input")))
            return ToolCall(notes.text(part, "toolCallId"), notes.text(part, "toolName"), arguments)
        case "tool-result":
            result = part.get("result", dig(part, "output", "value"))
            texts = [dig_text(piece, "text") for piece in dig_objects(result)]
            text = "\n".join(texts) if texts and all(texts) else as_text(result)
            return ToolResult(notes.text(part, "toolCallId"), text, part.get("isError") is True)
        case "image":
            if hexadecimal := dig_text(part, "image", "hex"):
                return notes.asset(bytes.fromhex(hexadecimal))
            return notes.encoded_asset(notes.text(part, "image"), dig_text(part, "mimeType") or "image")
        case "redacted-reasoning":
            return None
        case unknown:
            notes.unknown("block", unknown)
            return None
