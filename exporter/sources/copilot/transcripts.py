"""The extension's own thinner log, which serves where VS Code's file is missing or empty."""

from exporter.model import Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.jsonl import as_text, records, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp


def read(name: str, part: Part, notes: Notes) -> Conversation:
    conversation = Conversation("copilot", name, [])
    calls: set[str] = set()
    for record in records(part, notes):
        with notes.guard():
            kind, data = notes.text(record, "type"), notes.mapping(record, "data")
            if kind == "session.start":
                conversation.cwd = dig_text(data, "context", "cwd") or None
            elif message := _message(kind, data, calls, notes):
                message.key, message.time = notes.text(record, "id"), timestamp(record.get("timestamp"))
                conversation.messages.append(message)
    return conversation


def _message(kind: str, data: Json, calls: set[str], notes: Notes) -> Message | None:
    if kind == "user.message":
        return Message("user", prose(Text, notes.text(data, "content")))
    if kind in ("assistant.message", "tool.execution_start"):
        blocks = prose(Thinking, notes.text(data, "reasoningText")) + prose(Text, notes.text(data, "content"))
        for call in notes.mappings(data, "toolRequests") if kind == "assistant.message" else [data]:
            if (call_id := _call_id(call, notes)) not in calls:
                calls.add(call_id)
                name = notes.text(call, "name") or notes.text(call, "toolName")
                blocks.append(ToolCall(call_id, name, tool_input(call.get("arguments"))))
        return Message("assistant", blocks)
    if kind == "tool.execution_complete":
        text, failed = as_text(dig(data, "result", "content") or data.get("result")), data.get("success") is False
        return Message("tool", [ToolResult(_call_id(data, notes), text, failed)]) if text or failed else None
    if kind not in ("assistant.turn_start", "assistant.turn_end"):
        notes.unknown("record", kind)
    return None


def _call_id(data: Json, notes: Notes) -> str:
    return notes.text(data, "toolCallId").partition("__vscode")[0]
