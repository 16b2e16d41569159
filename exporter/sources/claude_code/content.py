"""Turns the content blocks of Anthropic's API into the model's."""

import re
from collections.abc import Mapping

from exporter.model import Attachment, Block, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.claude_code.wrappers import without_reminders
from exporter.sources.common.base import Part
from exporter.sources.common.jsonl import as_text, decode_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import text_of

_SAVED_TO = re.compile(r"saved to:? (.+)")
_PERSON_SPEAKS = ("The user doesn't want to ", "User has answered ")


def message_of(record: Json, notes: Notes) -> Json:
    """Text in place of the message is reported, and read as its content."""
    found = record.get("message")
    return notes.mapping(record, "message") or ({"content": found} if isinstance(found, str) else {})


def parts_of(holder: Json, key: str, notes: Notes) -> list[Json]:
    """A field that holds either a string or a list of blocks, as a list of blocks."""
    content = holder.get(key)
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, dict):
        notes.wrong_type(key, content, "text or a list")
        return [content]
    parts = []
    for part in notes.items(holder, key):
        if isinstance(part, dict):
            parts.append(part)
        else:
            notes.wrong_type(f"{key}[]", part, "an object")
            parts += [{"type": "text", "text": part}] if isinstance(part, str) else []
    return parts


def is_result(part: Json) -> bool:
    """Tools that run on the server have result types of their own, such as `web_search_tool_result`."""
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith("tool_result")


def block_of(part: Json, notes: Notes) -> Block | None:
    """Any block but a result. None if it holds nothing to read."""
    match kind := part.get("type"):
        case "text":
            text = notes.text(part, "text")
        case "thinking":
            text = notes.text(part, "thinking")
            return Thinking(text) if text.strip() else None
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            return ToolCall(notes.text(part, "id"), notes.text(part, "name"), tool_input(part.get("input")))
        case "image" | "document":
            return _file(part, notes)
        case "tool_reference":
            text = notes.text(part, "tool_name")
        case "web_search_result":
            text = f"{notes.text(part, 'title')} ({notes.text(part, 'url')})"
        case "redacted_thinking" | "fallback":
            return None
        case _:
            notes.unknown("block", kind)
            text = next((value for value in (part.get("text"), part.get("content")) if isinstance(value, str)), "")
    return Text(text) if text.strip() else None


def result_blocks(part: Json, details: Json, outputs: Mapping[str, Part], notes: Notes) -> list[Block]:
    """A `ToolResult`, then the pictures and files in it. `details` is the record's `toolUseResult`."""
    content, files = part.get("content"), []
    if isinstance(content, list):
        inner = [block for piece in parts_of(part, "content", notes) if (block := block_of(piece, notes))]
        text = text_of(inner)
        files = [block for block in inner if not isinstance(block, Text)]
    else:
        text = as_text(content)
    printed = details.get("stdout")
    printed = printed if isinstance(printed, str) else ""
    if text.startswith("<persisted-output>"):
        text = _saved_output(text, details, outputs, notes) or _preview(text, printed)
    elif not text.startswith(_PERSON_SPEAKS):
        text = without_reminders(text, printed)
    if text.startswith("<tool_use_error>") and text.endswith("</tool_use_error>"):
        text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    failed = part.get("is_error") is True or (isinstance(content, dict) and "error_code" in content)
    return [ToolResult(notes.text(part, "tool_use_id"), text, failed), *files]


def usage_of(message: Json, notes: Notes) -> Usage | None:
    counts = notes.mapping(message, "usage")
    usage = Usage(
        notes.count(counts, "input_tokens"),
        notes.count(counts, "output_tokens"),
        notes.count(counts, "cache_read_input_tokens"),
        notes.count(counts, "cache_creation_input_tokens"),
    )
    return usage if usage.total else None


def _file(part: Json, notes: Notes) -> Block:
    source, name = notes.mapping(part, "source"), notes.text(part, "title")
    media_type = notes.text(source, "media_type")
    data = notes.text(source, "data") or notes.text(source, "url")
    if source.get("type") == "text":
        return notes.asset(data.encode(), media_type or "text/plain", name)
    return notes.encoded_asset(data, media_type, name) if data else Attachment(None, name or str(part["type"]))


def _saved_output(text: str, details: Json, outputs: Mapping[str, Part], notes: Notes) -> str:
    """Only the base name counts: the recorded path may be of another machine, or lead anywhere."""
    saved_to = _SAVED_TO.search(text)
    path = notes.text(details, "persistedOutputPath") or (saved_to[1] if saved_to else "")
    if part := outputs.get(path.strip().replace("\\", "/").rpartition("/")[2]):
        with notes.guard(part.path):
            return decode_text(part.read())
    return ""


def _preview(text: str, printed: str) -> str:
    preview = text.removeprefix("<persisted-output>").rpartition("</persisted-output>")[0].strip("\n") or text
    notice, _, shown = preview.partition("\n")
    return f"{notice}\n\n{printed}" if len(printed) > len(shown) else preview
