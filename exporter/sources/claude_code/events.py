"""What `attachment` and `system` records tell a reader. Most tell nothing, and stay in the raw copy alone."""

from typing import Any

from exporter.model import Block, Text
from exporter.sources.claude_code import wrappers
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes

Told = tuple[str, list[Block]] | None

_QUIET_SUFFIXES = ("_delta", "_reminder", "_listing", "_reference", "_usage", "_snapshot")
_QUIET_PREFIXES = ("plan_mode", "auto_mode", "hook_", "team", "ultra")
_QUIET_ATTACHMENTS = {
    "agent_mention", "already_read_file", "async_hook_response", "budget_usd", "command_permissions",
    "companion_intro", "context_efficiency", "date", "date_change", "deferred_tools_record", "diagnostics",
    "dynamic_skill", "edited_image_file", "environment", "instructions", "invoked_skills", "model", "nested_memory",
    "output_style", "read_truncation_notice", "relevant_memories", "remote_session_change", "session_context",
    "skill_discovery", "task_progress", "task_status", "todo", "workflow_keyword_request",
}  # fmt: skip
_QUIET_SYSTEM = {
    "agents_killed", "api_metrics", "bridge_status", "file_snapshot", "init", "memory_saved", "microcompact_boundary",
    "stop_hook_summary", "thinking", "turn_duration",
}  # fmt: skip
_NOTICES = ("away_summary", "informational", "model_fallback", "model_refusal_fallback", "scheduled_task_fire")


def of_attachment(attachment: Json, notes: Notes) -> Told:
    match kind := notes.text(attachment, "type"):
        case "file":
            return "context", _attached_file(attachment, notes)
        case "directory":
            return _quoted(f"Attached folder {notes.text(attachment, 'path')}", attachment.get("content"))
        case "pdf_reference":
            return _told("context", f"Attached {notes.text(attachment, 'filename')}")
        case "mcp_resource":
            return _quoted(f"Attached resource {notes.text(attachment, 'uri')}", attachment.get("content"))
        case "opened_file_in_ide":
            return _told("context", f"Open in the editor: {notes.text(attachment, 'filename')}")
        case "selected_lines_in_ide":
            return _quoted(f"Selected in {notes.text(attachment, 'filename')}", attachment.get("content"))
        case "edited_text_file":
            heading = f"{notes.text(attachment, 'filename')} was changed outside the conversation"
            return _quoted(heading, attachment.get("snippet"))
        case "structured_output":
            return _quoted("Structured output", attachment.get("data"))
        case "max_turns_reached":
            return _told("interruption", "The limit of turns was reached")
        case "goal_status":
            outcome = "met" if attachment.get("met") else "given up" if attachment.get("failed") else "not met yet"
            reason = notes.text(attachment, "reason")
            return _told("notification", reason and f"Goal {outcome}: {reason}")
    if kind.startswith("hook_"):
        return _hook(kind, attachment, notes)
    if not (kind in _QUIET_ATTACHMENTS or kind.endswith(_QUIET_SUFFIXES) or kind.startswith(_QUIET_PREFIXES)):
        notes.unknown("attachment", kind)
    return None


def of_system(record: Json, notes: Notes) -> Told:
    subtype = notes.text(record, "subtype")
    if subtype in _QUIET_SYSTEM:
        return None
    content = notes.text(record, "content")
    if subtype == "compact_boundary":
        metadata = notes.mapping(record, "compactMetadata")
        tokens = notes.count(metadata, "preTokens")
        facts = ", ".join(filter(None, (notes.text(metadata, "trigger"), f"from {tokens:,} tokens" if tokens else "")))
        return _told("compaction", (content or "Conversation compacted") + (f" ({facts})" if facts else ""))
    if subtype == "local_command":
        reading = wrappers.read(content)
        if reading.events:
            return reading.events[0].kind, [Text(event.text) for event in reading.events]
        return _told(
            "command" if wrappers.is_slash_command(content) else "output", wrappers.without_colour(reading.words)
        )
    if subtype == "api_error":
        return _told("error", content or _api_error(record, notes))
    if subtype == "model_fallback" and not content:
        content = f"Switched to {notes.text(record, 'fallbackModel') or 'the fallback model'}"
    if subtype and subtype not in _NOTICES:
        notes.unknown("system record", subtype)
    return _told("error" if record.get("level") == "error" else "notification", wrappers.without_colour(content))


def _told(kind: str, text: str) -> Told:
    return (kind, [Text(text)]) if text else None


def _quoted(heading: str, content: Any) -> Told:
    text = as_text(content)
    return _told("context", f"{heading}\n\n{text}" if text.strip() else heading)


def _attached_file(attachment: Json, notes: Notes) -> list[Block]:
    name, content = notes.text(attachment, "filename"), attachment.get("content")
    heading = f"Attached {name}"
    match content:
        case {"file": {"base64": str(encoded)}}:
            return [Text(heading), notes.encoded_asset(encoded, name=name.replace("\\", "/").rpartition("/")[2])]
        case {"file": {"content": str(text)}} | str(text) if text.strip():
            return [Text(f"{heading}\n\n{text}")]
    return [Text(heading)]


def _hook(kind: str, attachment: Json, notes: Notes) -> Told:
    failed = kind.endswith(("_error", "_error_during_execution", "_stopped_continuation"))
    said = next(filter(None, map(attachment.get, ("content", "blockingError", "message"))), None)
    if isinstance(said, dict):
        said = said.get("blockingError", said)
    elif isinstance(said, list):
        said = "\n".join(map(as_text, said))
    output = wrappers.without_colour(as_text(said or (attachment.get("stderr") if failed else "")))
    heading = f"Hook {notes.text(attachment, 'hookName')}"
    if failed:
        return _told("error", f"{heading} failed\n\n{output}".rstrip())
    return _told("context", output and f"{heading}\n\n{output}")


def _api_error(record: Json, notes: Notes) -> str:
    error = record.get("error")
    status = error.get("status") if isinstance(error, dict) else None
    # The message lies under one `error` for each layer that passed it on. The headers beside it are left out.
    while isinstance(error, dict):
        error = error.get("error") or error.get("message") or error.get("cause") or error.get("code")
    attempt = notes.count(record, "retryAttempt")
    text = "API error" + (f" {status}" if status else "") + (f": {error}" if error else "")
    return text + (f" (retry {attempt})" if attempt else "")
