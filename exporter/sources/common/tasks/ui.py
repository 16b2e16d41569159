"""The UI file: the task as it was shown, in rounds of one request each. It has the times and the usage."""

import re

from msgspec import Struct

from exporter.model import STAND_IN, Block, Message, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.common.dig import dig_mapping, dig_objects, dig_text, embedded
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.tasks.replies import speech
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage, without_cached

_SPEECH = ("text", "completion_result", "followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond")
_CALLS = {
    "command": "execute_command",
    "use_mcp_server": "use_mcp_tool",
    "browser_action_launch": "browser_action",
    **{name: name for name in ("tool", "browser_action", "new_task", "condense", "report_bug", "use_subagents")},
}
_RESULTS = (
    "command_output",
    "mcp_server_response",
    "subtask_result",
    "browser_action_result",
    "codebase_search_result",
)
_ERRORS = ("error", "api_req_failed", "mistake_limit_reached")
_COMPACTIONS = ("condense_context", "sliding_window_truncation")
_USAGE_ONLY = ("deleted_api_reqs", "api_req_deleted", "subagent_usage")
_RAW_ONLY = re.compile(
    r"api_req_\w+|checkpoint_\w+|resume_\w+|shell_integration_\w+|hook\w*|\w+ignore_error|diff_error|error_retry|info"
    r"|mcp_server_request_started|mcp_notification|auto_approval_max_req_reached|user_feedback_diff|user_edit_todos"
    r"|task_progress|load_mcp_documentation|generate_explanation|command_permission_denied|conditional_rules_applied"
    r"|subagent|summarize_task|condense_context_error|too_many_tools_warning|image|browser_session_status"
)
# The UI's own names for tools, where they are more than the API's in camel case.
_TOOL_NAMES = {
    "editedExistingFile": "replace_in_file",
    "newFileCreated": "write_to_file",
    "appliedDiff": "apply_diff",
    "listFilesTopLevel": "list_files",
    "listFilesRecursive": "list_files",
}


class Round(Struct):
    """An `api_req_started` row and the rows up to the next. The first round of a task has no request."""

    request: Json
    rows: list[Json]
    details: Json = {}
    """What the request's row tells: its usage, and the text that was sent."""

    @property
    def output(self) -> list[Json]:
        """The rows in which the model said or did something."""
        return [row for row in self.rows if kind(row) in (*_SPEECH, *_CALLS, "reasoning") and row.get("text")]

    @property
    def typed(self) -> list[Json]:
        return [row for row in self.rows if kind(row) in ("task", "user_feedback")]

    @property
    def reasoning(self) -> list[str]:
        return [dig_text(row, "text") for row in self.rows if kind(row) == "reasoning"]


def kind(row: Json) -> str:
    return dig_text(row, "say") or dig_text(row, "ask")


def rounds(rows: list[Json], notes: Notes) -> list[Round]:
    found = [Round({}, [])]
    known = ("task", "user_feedback", "reasoning", *_SPEECH, *_CALLS, *_RESULTS, *_ERRORS, *_COMPACTIONS, *_USAGE_ONLY)
    for number, row in enumerate(rows):
        row["text"] = notes.text(row, "text")
        if number == 0 and kind(row) == "text":
            row["say"] = "task"
        if kind(row) == "api_req_started":
            found.append(Round(row, [], dig_mapping(embedded(row["text"]))))
        elif kind(row) in _ERRORS and len(found) > 1 and not found[-1].output:
            found[-2].rows.append(row)  # the request failed, so this comes ahead of its reply
        elif kind(row) in known or _RAW_ONLY.fullmatch(kind(row)):
            found[-1].rows.append(row)
        else:
            notes.unknown("row", kind(row))
    return found


def usage(details: Json, source: str, notes: Notes) -> Usage:
    counts = read_usage(details, notes, "tokensIn", "tokensOut", "cacheReads", "cacheWrites")
    # From 3.29.5 Roo Code counts cached tokens as input too, and it always did with OpenAI's protocol.
    includes_cached = source != "cline" and counts.input >= counts.cache_read + counts.cache_write
    return without_cached(counts) if includes_cached else counts


def total_usage(every: list[Round], source: str, notes: Notes) -> Usage | None:
    """With the requests that failed, were deleted, or were a sub-agent's."""
    extra = [embedded(row["text"]) for one in every for row in one.rows if kind(row) in _USAGE_ONLY]
    counted = [one.details for one in every] + dig_objects(extra)
    total = sum((usage(details, source, notes) for details in counted), Usage())
    return total if total.total else None


def prompt(row: Json, notes: Notes) -> Message:
    pictures = [notes.encoded_asset(image) for image in notes.items(row, "images") if isinstance(image, str)]
    return Message("user", prose(Text, row["text"].strip()) + pictures, timestamp(row.get("ts")))


def events(one: Round, compactions: bool) -> list[Message]:
    found = []
    for row in one.rows:
        time = timestamp(row.get("ts"))
        if kind(row) in _ERRORS:
            found.append(Message("event", prose(Text, row["text"].strip()), time, kind="error"))
        elif compactions and kind(row) in _COMPACTIONS:
            summary = dig_text(row, "contextCondense", "summary") or "Earlier messages were left out of the context."
            found.append(Message("event", [Text(summary)], time, kind="compaction"))
    return found


def reply(one: Round, key: str) -> tuple[list[Block], list[Message]]:
    """The assistant's blocks and the results of its calls, for a round that the API file lacks."""
    blocks: list[Block] = []
    outputs: dict[str, list[str]] = {}
    calls = 0
    for row in one.rows:
        name, text = kind(row), row["text"]
        fields = embedded(text) if text.startswith("{") else None
        if name == "reasoning":
            blocks += prose(Thinking, text.strip())
        elif name in _SPEECH:
            if name not in ("text", "completion_result") and isinstance(fields, dict):
                words = dig_text(fields, "question") or dig_text(fields, "response")
                text = speech(words, fields.get("options") or fields.get("suggest"))
            text = text.removesuffix("HAS_CHANGES").strip()
            blocks += [] if Text(text) in blocks else prose(Text, text)
        elif name in _CALLS and text and dig_text(fields, "tool") != "finishTask":
            calls += 1
            blocks.append(call := _call(f"{key}{STAND_IN}{calls}", name, text))
            if call.name in ("list_files", "search_files", "list_code_definition_names") and "content" in call.input:
                outputs[call.call_id] = [str(call.input.pop("content"))]
        elif name in _RESULTS and text:
            output = dig_text(fields, "logs") if "screenshot" in text else text
            outputs.setdefault(f"{key}{STAND_IN}{calls}", []).append(output)
    return blocks, [Message("tool", [ToolResult(call, "\n".join(lines))]) for call, lines in outputs.items()]


def results_for(calls: list[ToolCall], one: Round) -> list[Message]:
    """What the round shows as the output of the calls that the API file has for it. They pair by order."""
    if not any(kind(row) in _RESULTS for row in one.rows):
        return []
    blocks, results = reply(one, "")
    shown = [block.call_id for block in blocks if isinstance(block, ToolCall)]
    ids = {id: call.call_id for id, call in zip(shown, calls, strict=False)}
    outputs = [block for message in results for block in message.blocks if isinstance(block, ToolResult)]
    return [Message("tool", [ToolResult(ids[out.call_id], out.text)]) for out in outputs if out.call_id in ids]


def _call(call_id: str, name: str, text: str) -> ToolCall:
    if name == "command":
        return ToolCall(call_id, _CALLS[name], {"command": text.removesuffix("REQ_APP")})
    arguments = tool_input(text)
    if name != "tool":
        return ToolCall(call_id, _CALLS[name], arguments)
    tool = str(arguments.pop("tool", name))
    unshown = ["operationIsLocatedInWorkspace", "isOutsideWorkspace", "isProtected"]
    if tool == "readFile":
        unshown.append("content")
    name = _TOOL_NAMES.get(tool) or re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), tool)
    return ToolCall(call_id, name, {field: value for field, value in arguments.items() if field not in unshown})
