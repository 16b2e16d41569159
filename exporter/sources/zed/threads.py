"""A thread's messages, in either layout. Keys count from the prompt, as upgrading a thread gives it new ids."""

import re
from typing import Any

from exporter.model import Block, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.builder import MessageBuilder, linked
from exporter.sources.common.dig import dig_mapping, dig_objects, dig_text, first_text
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of

SOURCE_KEY = "zed"


def requests(thread: Json) -> list[Json]:
    return dig_objects(_values(thread.get("request_token_usage")))


def messages(thread: Json, notes: Notes) -> list[Message]:
    builder = MessageBuilder()
    for message in notes.items(thread, "messages"):
        with notes.guard():
            kind, body = ("older", message) if dig_text(message, "role") else _variant(message)
            match kind:
                case "user":
                    _prompt(notes.items(body, "content"), builder, notes)
                case "agent":
                    builder.reply(_blocks(notes.items(body, "content"), notes))
                    _results(body, builder, notes)
                case "older":
                    _older(body, builder, notes)
                case "compaction":
                    builder.event("compaction", dig_text(body, "Summary") or "The context was compacted.")
                case "resume":
                    builder.event("notification", "Resumed")
                case _:
                    notes.unknown("message", kind)
    return builder.said


def _prompt(content: list[Any], builder: MessageBuilder, notes: Notes) -> None:
    """A mention stands between the pieces of a sentence, with all that it attached."""
    words, attached, files = "", [], list[Block]()
    for piece in content:
        kind, body = _variant(piece)
        if kind == "text":
            words += dig_text(body)
        elif kind == "mention":
            target = _variant(dig_mapping(body, "uri") or dig_text(body, "uri"))[1]
            path = first_text(target, "abs_path", "path")
            name = first_text(target, "name", "url") or re.split(r"[/\\]", path.rstrip("/\\"))[-1] or "selection"
            words += f"@{name}"
            attached.append(f"{path or name}\n{dig_text(body, 'content')}")
        else:
            files += _blocks([piece], notes)
    builder.prompt([*prose(Text, words), *files])
    builder.event("context", "\n\n".join(attached))


def _older(message: Json, builder: MessageBuilder, notes: Notes) -> None:
    """Before 0.3.0. In 0.1.0, results stand on the next message of the person's."""
    blocks = prose(Text, notes.text(message, "text"))
    for segment in notes.mappings(message, "segments"):
        blocks += prose(Thinking if segment.get("type") == "thinking" else Text, dig_text(segment, "text"))
    if message["role"] == "assistant":
        builder.reply(blocks + [_call(call, notes) for call in notes.mappings(message, "tool_uses")])
    _results(message, builder, notes)
    if message["role"] == "user" and not message.get("tool_results"):
        if message.get("is_hidden"):
            builder.event("notification", text_of(blocks))
        else:
            builder.prompt(blocks)
            builder.event("context", notes.text(message, "context"))


def _results(message: Json, builder: MessageBuilder, notes: Notes) -> None:
    for result in dig_objects(_values(message.get("tool_results"))):
        content = result.get("content")
        listed = content if isinstance(content, list) else [content]
        blocks = _blocks([{"Text": piece} if isinstance(piece, str) else piece for piece in listed if piece], notes)
        child = dig_text(result, "output", "session_id") if result.get("tool_name") == "spawn_agent" else ""
        id, failed = notes.text(result, "tool_use_id"), bool(result.get("is_error"))
        builder.result(ToolResult(id, text_of(blocks), failed, linked(SOURCE_KEY, child)), *files_of(blocks))


def _blocks(content: list[Any], notes: Notes) -> list[Block]:
    blocks: list[Block] = []
    for kind, body in map(_variant, content):
        if kind == "text":
            blocks += prose(Text, dig_text(body))
        elif kind == "thinking":
            blocks += prose(Thinking, dig_text(body, "text"))
        elif kind == "tooluse":
            blocks.append(_call(body, notes))
        elif kind == "image":
            blocks.append(notes.encoded_asset(dig_text(body, "source")))
        elif kind != "redactedthinking":
            notes.unknown("block", kind)
    return blocks


def _call(call: Json, notes: Notes) -> ToolCall:
    given = call.get("input")
    if isinstance(given, dict) and given.keys() == {"type", "value"} and given["type"] in ("json", "text"):
        given = given["value"]
    return ToolCall(notes.text(call, "id"), notes.text(call, "name"), tool_input(given))


def _variant(value: Any) -> tuple[str, Any]:
    """Rust writes an enum as `{"Name": body}`, or with no body as `"Name"`."""
    name, body = next(iter(value.items()), ("", None)) if isinstance(value, dict) else (value, None)
    return str(name).lower(), body


def _values(value: Any) -> Any:
    """What was a list before 0.3.0 is a map since."""
    return list(value.values()) if isinstance(value, dict) else value
