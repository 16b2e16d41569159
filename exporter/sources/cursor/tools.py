"""A bubble's `toolFormerData` as a call and its result."""

import difflib
from typing import Any

from exporter.model import ToolCall, ToolResult, conversation_id
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes

# What the editor adds to `params` for itself. `repositoryInfo` holds the id of the account.
_EDITORS_OWN = ("repositoryInfo", "codeResults", "parsingResult", "requestedSandboxPolicy", "noCodeblock")
_MAX_DIFF_LINES = 20_000


def read(tool: Json, key: str, values: Json, notes: Notes) -> tuple[ToolCall | None, ToolResult | None]:
    """`values` are the conversation's rows, among them the texts of edited files."""
    if not (name := notes.text(tool, "name")):
        return None, None
    call_id, status = notes.text(tool, "toolCallId") or key, notes.text(tool, "status")
    arguments = tool_input(tool.get("rawArgs"))
    arguments = arguments or {k: v for k, v in tool_input(tool.get("params")).items() if k not in _EDITORS_OWN}
    result = embedded(tool.get("result")) if str(tool.get("result"))[:1] in "{[" else None
    result = tool.get("result") if result is None else result
    error = tool.get("error")
    error = dig_text(embedded(error), "modelVisibleErrorMessage") or as_text(error)
    rejected = dig(result, "rejected") is True or tool.get("userDecision") == "rejected"
    failed = status in ("error", "cancelled") or rejected
    text = "\n".join(filter(None, (_output(result, values), error)))
    if failed and not text:
        text = "Rejected by the user." if rejected else f"{status.capitalize()}."
    call = ToolCall(call_id, name, arguments)
    if result is None and not text:
        return call, None
    child = dig_text(result, "agentId") or dig_text(tool, "additionalData", "subagentComposerId")
    return call, ToolResult(call_id, text, failed, conversation_id("cursor", child) if child else None)


def _output(result: Any, values: Json) -> str:
    """The known shapes as plain text, and any other whole."""
    if not isinstance(result, dict):
        return as_text(result)
    if chunks := dig_objects(result, "diff", "chunks"):
        return "\n".join(
            f"@@ -{c.get('oldStart', 0)} +{c.get('newStart', 0)} @@\n{c.get('diffString')}" for c in chunks
        )
    if isinstance(after := values.get(dig_text(result, "afterContentId")), str):
        return _diff(dig_text(values, dig_text(result, "beforeContentId")), after)
    if found := dig_objects(result, "codeResults"):
        return "\n\n".join(_code(hit.get("codeBlock")) for hit in found)
    if isinstance(workspaces := dig(result, "success", "workspaceResults"), dict):
        return "\n".join(map(_matches, workspaces.values()))
    if text := next((result[f] for f in ("contents", "output", "markdown") if isinstance(result.get(f), str)), None):
        return str(text)
    if isinstance(inner := result.get("result"), str):  # an MCP tool's answer, as JSON in a string
        return "\n".join(dig_text(part, "text") for part in dig_objects(embedded(inner), "content")).strip() or inner
    return as_text({k: v for k, v in result.items() if v != "" and k != "rejected"} or None)


def _diff(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    if len(old) + len(new) > _MAX_DIFF_LINES:  # difflib is quadratic at worst
        return after
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


def _code(block: Any) -> str:
    line = dig(block, "range", "startPosition", "line") or 0
    return f"{dig_text(block, 'relativeWorkspacePath')}:{line}\n{dig_text(block, 'contents')}"


def _matches(found: Any) -> str:
    if isinstance(files := dig(found, "files", "files"), list):
        return "\n".join(map(str, files))
    if not isinstance(dig(found, "content"), dict):
        return as_text(found or None)
    lines = []
    for file in dig_objects(found, "content", "matches"):
        for line in dig_objects(file, "matches"):
            mark = "-" if line.get("isContextLine") else ":"
            lines.append(f"{file.get('file')}{mark}{line.get('lineNumber')}{mark}{dig_text(line, 'content')}")
    return "\n".join(lines)
