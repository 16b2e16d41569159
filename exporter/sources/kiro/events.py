"""The folder of a session that the editor and the CLI share: a log of events, and a file that describes it."""

from exporter.model import Attachment, Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part
from exporter.sources.common.builder import ContentKeys, MessageBuilder, linked
from exporter.sources.common.dig import dig_text, first_text
from exporter.sources.common.jsonl import as_text, log_records, side_file, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp

LOG, ABOUT = "messages.jsonl", "session.json"

_QUIET = (
    "session_start", "session_metadata", "session_event", "turn_start", "turn_end", "usage_summary",
    "pending_interaction", "interaction_resolved", "steering_inclusion", "sub_agent_start", "sub_agent_complete",
    "ContextualHookInvoked", "tombstone",
)  # fmt: skip


def read(conversation: Conversation, parts: list[Part], notes: Notes) -> Conversation:
    about, builder, keys = side_file(parts, ABOUT, notes), MessageBuilder(), ContentKeys()
    for record in log_records(parts, LOG, notes):
        with notes.guard():
            builder.at(dig_text(record, "id") or keys.of(record), timestamp(record.get("timestamp")))
            _event(notes.mapping(record, "payload"), builder, notes)
    conversation.messages, conversation.title = builder.said, dig_text(about, "title")
    conversation.cwd = dig_text(about, "workspacePaths", 0) or None
    conversation.models = [model] if (model := dig_text(about, "modelId")) else []
    conversation.started = timestamp(about.get("createdAt"))
    conversation.forked_from = linked(conversation.source, dig_text(about, "parentSessionId"))
    return conversation


def _event(payload: Json, builder: MessageBuilder, notes: Notes) -> None:
    text, call = as_text(payload.get("content")), notes.text(payload, "toolCallId")
    match kind := payload.get("type"):
        case "user":
            files = [*notes.mappings(payload, "images"), *notes.mappings(payload, "documents")]
            builder.prompt([*prose(Text, text), *(_file(file, notes) for file in files)])
        case "assistant" if payload.get("operationType") == "Summary":
            builder.event("compaction", text)
        case "assistant":
            builder.extend_reply(prose(Thinking if payload.get("operationType") == "Reasoning" else Text, text))
        case "tool_call":
            builder.extend_reply([ToolCall(call, notes.text(payload, "toolName"), tool_input(payload.get("args")))])
        case "tool_result":
            builder.result(ToolResult(call, text, payload.get("success") is False))
        case _ if kind not in _QUIET:
            notes.unknown("event", kind)


def _file(file: Json, notes: Notes) -> Block:
    data, name = dig_text(file, "data"), first_text(file, "name", "uri")
    return notes.encoded_asset(data, dig_text(file, "mimeType"), name) if data else Attachment(None, name)
