"""The CLI's log and its older database. Keys count from the prompt, as moving to the log gives prompts new ids."""

from typing import Any

from exporter.model import Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part
from exporter.sources.common.builder import MessageBuilder, linked, rewind
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_objects, dig_text, first_text
from exporter.sources.common.jsonl import as_text, loads, log_records, side_file, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage

_CLICKS = ("I deny this tool request. Ask a follow up question", "The user interrupted the tool execution.")
_MADE_UP_REPLIES = (
    "Tool uses were interrupted, waiting for the next user prompt",
    "Response was interrupted by the user",
)
_COUNTS = ("uncached_input_tokens", "output_tokens", "cache_read_input_tokens", "cache_write_input_tokens")


def from_log(conversation: Conversation, parts: list[Part], notes: Notes) -> Conversation:
    about, builder = side_file(parts, ".json", notes), MessageBuilder()
    state = dig_mapping(about, "session_state")
    turns = dig_objects(state, "conversation_metadata", "user_turn_metadatas")
    ended = {dig_text(turn, "message_ids", -1): timestamp(turn.get("end_timestamp")) for turn in turns}
    sizes: list[int] = []
    for record in log_records(parts, ".jsonl", notes):
        with notes.guard():
            data = notes.mapping(record, "data")
            time = timestamp(dig(data, "meta", "timestamp")) or ended.get(dig_text(data, "message_id"))
            if record.get("kind") == "ResetTo":
                kept = sizes[: notes.count(data, "target_index")]
                rewind(builder.messages[max(kept, default=0) :])
            else:
                _entry(notes.text(record, "kind"), data, time, builder, notes)
        sizes.append(len(builder.messages))
    for turn in turns:
        builder.charge(read_usage(turn, notes, "input_token_count", "output_token_count"))
    model = dig_text(state, "rts_model_state", "model_info", "model_id")
    conversation.messages, conversation.usage, conversation.models = (
        builder.said,
        builder.usage,
        [model] if model else [],
    )
    conversation.title, conversation.cwd = dig_text(about, "title"), dig_text(about, "cwd") or None
    conversation.started, conversation.updated = timestamp(about.get("created_at")), timestamp(about.get("updated_at"))
    # Ordinary sessions give "subagent" as their reason too, but name no parent.
    origin = linked(conversation.source, dig_text(about, "parent_session_id"))
    if about.get("session_created_reason") == "subagent":
        conversation.parent = origin
    else:
        conversation.forked_from = origin
    return conversation


def _entry(kind: str, data: Json, time: str | None, builder: MessageBuilder, notes: Notes) -> None:
    content = notes.mappings(data, "content")
    match kind:
        case "Prompt" | "ToolResults":
            results = [notes.mapping(part, "data") for part in content if part.get("kind") == "toolResult"]
            typed = _blocks([part for part in content if part.get("kind") != "toolResult"], notes)
            _from_person(results, typed, time, builder, notes)
        case "AssistantMessage":
            _reply(_blocks(content, notes), {}, time, builder, notes)
        case "Compaction":
            builder.event("compaction", notes.text(data, "summary"))
        case "CancelledPrompt":
            builder.event("interruption", "Interrupted")
        case "Clear":
            builder.event("command", "/clear")
        case _:
            notes.unknown("entry", kind)


def from_rows(conversation: Conversation, parts: list[Part], notes: Notes) -> Conversation:
    found = [row for part in parts for _, row in rows(part, notes)]
    row = max(found, key=lambda row: notes.count(row, "updated_at"), default={"value": "{}"})
    value, builder = loads(row["value"]), MessageBuilder()
    builder.event("compaction", dig_text(value, "latest_summary", 0) or dig_text(value, "latest_summary"))
    for pair in dig_list(value, "history"):
        with notes.guard():
            user, assistant = pair if isinstance(pair, list) else (pair["user"], pair["assistant"])
            sent, request = _variant(user.get("content")), dig_mapping(pair, "request_metadata")
            typed = prose(Text, notes.text(sent, "prompt")) + [_image(one, notes) for one in dig_list(user, "images")]
            time = timestamp(user.get("timestamp")) or timestamp(request.get("request_start_timestamp_ms"))
            _from_person(notes.mappings(sent, "tool_use_results"), typed, time, builder, notes)
            reply = _variant(assistant)
            blocks = prose(Thinking, dig_text(reply, "thinking", "text")) + prose(Text, notes.text(reply, "content"))
            for call in notes.mappings(reply, "tool_uses"):
                blocks.append(ToolCall(notes.text(call, "id"), notes.text(call, "name"), tool_input(call.get("args"))))
            _reply(blocks, request, timestamp(request.get("stream_end_timestamp_ms")), builder, notes)
    conversation.messages, conversation.cwd = builder.said, dig_text(row, "key") or None
    conversation.started = timestamp(row.get("created_at"))
    return conversation


def _from_person(
    results: list[Json], typed: list[Block], time: str | None, builder: MessageBuilder, notes: Notes
) -> None:
    """Words that come with results were typed instead of allowing the calls."""
    for result in results:
        content = notes.mappings(result, "content")
        blocks = _blocks(content, notes)
        exits = (dig_text(_tagged(part)[1], "exit_status").rpartition(" ")[2] for part in content)
        failed = dig_text(result, "status").lower() == "error" or any(code not in ("", "0") for code in exits)
        id = first_text(result, "toolUseId", "tool_use_id")
        builder.result(ToolResult(id, text_of(blocks), failed), *files_of(blocks), time=time)
    if text_of(typed).startswith(_CLICKS):
        builder.event("interruption", text_of(typed), time=time)
    else:
        builder.prompt(typed, time).kind = "refusal" if results else None


def _reply(blocks: list[Block], request: Json, time: str | None, builder: MessageBuilder, notes: Notes) -> None:
    if text_of(blocks) in _MADE_UP_REPLIES:
        builder.event("interruption", text_of(blocks), time=time)
    else:
        builder.reply(blocks, notes.text(request, "model_id"), read_usage(request, notes, *_COUNTS), time)


def _blocks(content: list[Json], notes: Notes) -> list[Block]:
    blocks: list[Block] = []
    for kind, data in map(_tagged, content):
        if kind == "text":
            blocks += prose(Text, as_text(data))
        elif kind == "json":
            blocks += prose(Text, _output(data))
        elif kind == "thinking":
            blocks += prose(Thinking, dig_text(data, "text") or dig_text(data))
        elif kind == "tooluse":
            blocks.append(ToolCall(dig_text(data, "toolUseId"), dig_text(data, "name"), tool_input(dig(data, "input"))))
        elif kind == "image":
            blocks.append(_image(data, notes))
        else:
            notes.unknown("block", kind)
    return blocks


def _tagged(part: Json) -> tuple[str, Any]:
    """The log writes `{"kind": "text", "data": …}`, and the database `{"Text": …}`."""
    kind, data = (part["kind"], part.get("data")) if "kind" in part else next(iter(part.items()), ("", None))
    return str(kind).lower(), data


def _variant(value: Any) -> Json:
    return dig_mapping(_tagged(dig_mapping(value))[1])


def _output(data: Any) -> str:
    if not (status := dig_text(data, "exit_status")):
        return as_text(data)
    failure = "" if status.rpartition(" ")[2] == "0" else f"exit status: {status.removeprefix('exit status: ')}"
    return "\n".join(filter(None, (dig_text(data, "stdout").rstrip(), dig_text(data, "stderr").rstrip(), failure)))


def _image(image: Any, notes: Notes) -> Block:
    data = _tagged(dig_mapping(image, "source"))[1]
    return notes.encoded_asset(data) if isinstance(data, str) else notes.asset(bytes(dig_list(data)))
