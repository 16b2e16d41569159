"""The `event_msg` records. Most mirror a response item or keep books; a few tell a reader something new."""

from exporter.sources.codex.prompts import INTERRUPTED
from exporter.sources.codex.replies import review_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes

REVIEW_FINISHED = "Review finished"
STEPS = (
    "CommandExecution", "FileChange", "ImageView", "McpToolCall", "exec_command_end", "patch_apply_end",
    "mcp_tool_call_end", "view_image_tool_call",
)  # fmt: skip

_QUIET = {
    "AgentMessage", "CollabAgentToolCall", "ContextCompaction", "DynamicToolCall", "Extension", "HookPrompt",
    "ImageGeneration", "Plan", "Reasoning", "Sleep", "WebSearch", "agent_message", "agent_reasoning",
    "agent_reasoning_raw_content", "agent_reasoning_section_break", "background_event", "context_compacted",
    "deprecation_notice", "guardian_assessment", "hook_completed", "hook_started", "image_generation_end",
    "item_started", "model_reroute", "plan_update", "raw_response_item", "session_configured", "shutdown_complete",
    "stream_error", "terminal_interaction", "thread_settings_applied", "turn_diff", "undo_started", "web_search_end",
}  # fmt: skip
_QUIET_SUFFIXES = ("_delta", "_begin", "_request", "_response")
_QUIET_PREFIXES = ("collab_", "mcp_startup_", "realtime_")


def told(kind: str, event: Json, cwd: str | None, notes: Notes) -> tuple[str, str] | None:
    """The kind and the text of the event that a reader sees, if there is one."""
    match kind:
        case "turn_aborted":
            reason = notes.text(event, "reason").replace("_", " ")
            return "interruption", INTERRUPTED if reason in ("", "interrupted") else f"Turn ended: {reason}"
        case "error":
            return "error", notes.text(event, "message")
        case "task_complete" | "turn_complete":
            error = event.get("error")
            return "error", as_text(error.get("message", error) if isinstance(error, dict) else error)
        case "warning" | "undo_completed":
            return "notification", notes.text(event, "message")
        case "entered_review_mode" | "EnteredReviewMode":
            return "command", f"/review {notes.text(event, 'user_facing_hint') or notes.text(event, 'prompt')}".rstrip()
        case "exited_review_mode" | "ExitedReviewMode":
            review = notes.mapping(event, "review_output")
            return "review", f"{REVIEW_FINISHED}\n\n{review_text(review, cwd)}" if review else REVIEW_FINISHED
    if not (kind in _QUIET or kind.endswith(_QUIET_SUFFIXES) or kind.startswith(_QUIET_PREFIXES)):
        notes.unknown("event", kind)
    return None
