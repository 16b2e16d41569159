"""The content blocks of Anthropic's API, which many agents store as they are or under slightly other names."""

from exporter.model import Attachment, Block, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.dig import dig_text, first_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of

CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "toolUse", "toolCall")


def parts(holder: Json, notes: Notes, key: str = "content") -> list[Json]:
    """A field that holds either a string or a list of blocks, as a list of blocks."""
    content = holder.get(key)
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, dict):
        notes.wrong_type(key, content, "text or a list")
        return [content]
    found = []
    for part in notes.items(holder, key):
        if isinstance(part, dict):
            found.append(part)
            continue
        notes.wrong_type(f"{key}[]", part, "an object")
        if isinstance(part, str):
            found.append({"type": "text", "text": part})
    return found


def blocks(listed: list[Json], notes: Notes, id_stem: str = "") -> list[Block]:
    """Those that hold something to read. A call with no id gets `id_stem` and its place in the list."""
    found: list[Block] = []
    for number, part in enumerate(listed):
        match kind := part.get("type"):
            case "text":
                found += prose(Text, notes.text(part, "text"))
            case "thinking":
                found += prose(Thinking, notes.text(part, "thinking"))
            case _ if kind in CALLS:
                found.append(call(part, notes, f"{id_stem}-{number}" if id_stem else ""))
            case "image" | "document" | "audio" | "video" | "file":
                found.append(file(part, notes))
            case "toolResult":
                found += prose(Text, as_text(part.get("text") or part.get("content")))
            case "tool_reference":
                found += prose(Text, notes.text(part, "tool_name"))
            case "web_search_result":
                found.append(Text(f"{notes.text(part, 'title')} ({notes.text(part, 'url')})"))
            case _ if kind not in ("redacted_thinking", "redactedThinking", "fallback", "thoughtSignature"):
                notes.unknown("block", kind)
                found += prose(Text, dig_text(part, "text") or dig_text(part, "content"))
    return found


def call(part: Json, notes: Notes, default_id: str = "") -> ToolCall:
    given = tool_input(part.get("arguments", part.get("input")))
    return ToolCall(notes.text(part, "id") or default_id, notes.text(part, "name"), given)


def result(part: Json, notes: Notes) -> tuple[ToolResult, *tuple[Block, ...]]:
    """A `tool_result` block, and the files in it."""
    content = blocks(parts(part, notes), notes)
    return ToolResult(notes.text(part, "tool_use_id"), text_of(content), bool(part.get("is_error"))), *files_of(content)


def file(part: Json, notes: Notes) -> Block:
    source, name = notes.mapping(part, "source") or part, notes.text(part, "title")
    media_type = first_text(source, "media_type", "mediaType", "mimeType")
    data, url = first_text(source, "data", "image"), notes.text(source, "url")
    if source.get("type") == "text":
        return notes.asset(data.encode(), media_type or "text/plain", name)
    if data or url.startswith("data:"):
        return notes.encoded_asset(data or url, media_type, name)
    return Attachment(None, name or url or str(part["type"]))
