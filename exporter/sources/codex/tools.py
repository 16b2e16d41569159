"""Tool calls, and what events report of the calls that were made."""

import re
import shlex
from typing import Any

from msgspec import Struct

from exporter.model import EXEC_PROGRAM, ToolCall
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes

CALLS = (
    "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call",
    "image_generation_call",
)  # fmt: skip
OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")


def call_of(kind: str, item: Json, call_id: str, notes: Notes) -> ToolCall:
    name = notes.text(item, "name") or kind.removesuffix("_call")
    if (namespace := notes.text(item, "namespace")).startswith("mcp__"):
        name = f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    if kind == "custom_tool_call":
        return ToolCall(call_id, name, {"input": as_text(item.get("input"))})
    if kind == "image_generation_call":
        return ToolCall(call_id, name, {"prompt": notes.text(item, "revised_prompt")})
    if "action" in item:
        return ToolCall(call_id, name, {k: v for k, v in notes.mapping(item, "action").items() if v is not None})
    return ToolCall(call_id, name, tool_input(item.get("arguments")))


class ReportedStep(Struct):
    """What an `item_completed` or `…_end` event says that a tool did."""

    call: ToolCall
    output: str
    failed: bool
    verdict: str = ""
    files: list[str] = []
    """The names of the files that a patch changed."""

    def is_of(self, call: ToolCall) -> bool:
        """Whether it tells of this call, which a script spells out."""
        given, own = {key: value for key, value in call.input.items() if key != EXEC_PROGRAM}, self.call.input
        if self.call.name == "apply_patch":
            patch = as_text(given.get("input") or given.get("cmd"))
            return "*** Begin Patch" in patch and all(name in patch for name in self.files)
        if self.call.name == "exec_command":
            return call.name == "exec_command" and as_text(given.get("cmd")).strip() == own["cmd"].strip()
        if self.call.name == "view_image":
            return call.name == "view_image" and _file_name(as_text(given.get("path"))) == _file_name(own["path"])
        return call.name.startswith("mcp__") and given == own and _letters(call.name) == _letters(self.call.name)


def step_of(kind: str, event: Json, notes: Notes) -> ReportedStep:
    step_id = notes.text(event, "call_id") or notes.text(event, "id")
    failed = bool(event.get("exit_code")) or event.get("status") in ("failed", "declined")
    printed = notes.text(event, "aggregated_output") or notes.text(event, "stdout") + notes.text(event, "stderr")
    if kind in ("CommandExecution", "exec_command_end"):
        call, code = (
            ToolCall(step_id, "exec_command", {"cmd": _command_line(event.get("command"))}),
            event.get("exit_code"),
        )
        return ReportedStep(call, printed, failed, f"Process exited with code {code}" if code else "")
    if kind in ("FileChange", "patch_apply_end"):
        changes = notes.mapping(event, "changes")
        diff = "".join(_diff(path, notes.mapping(changes, path), notes) for path in changes)
        call = ToolCall(step_id, "apply_patch", {"diff": diff})
        return ReportedStep(
            call, printed, failed or event.get("success") is False, files=list(map(_file_name, changes))
        )
    if kind in ("ImageView", "view_image_tool_call"):
        return ReportedStep(ToolCall(step_id, "view_image", {"path": notes.text(event, "path")}), "", False)
    invocation = notes.mapping(event, "invocation") or event
    tool, outcome = notes.text(invocation, "tool"), notes.mapping(event, "result")
    error = outcome.get("Err") or event.get("error")
    outcome = notes.mapping(outcome, "Ok") or outcome
    texts = [part["text"] for part in notes.mappings(outcome, "content") if isinstance(part.get("text"), str)]
    name = f"mcp__{notes.text(invocation, 'server')}__{tool}"
    call = ToolCall(step_id, name, tool_input(invocation.get("arguments")))
    return ReportedStep(call, "\n".join(texts) or as_text(error), failed or bool(error or outcome.get("isError")))


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _letters(name: str) -> str:
    """A script spells a tool's name with underscores where its server has dots or hyphens."""
    return "".join(filter(str.isalnum, name)).lower()


def _command_line(command: Any) -> str:
    match command:
        case [_, "-lc" | "-c" | "-Command", str(script)]:
            return script
        case list():
            return shlex.join(map(str, command))
    return as_text(command)


def _diff(path: str, change: Json, notes: Notes) -> str:
    kind, body = change.get("type"), notes.text(change, "unified_diff")
    if not body:
        sign = "-" if kind == "delete" else "+"
        body = "".join(sign + line for line in notes.text(change, "content").splitlines(keepends=True))
    old = "/dev/null" if kind == "add" else path
    new = "/dev/null" if kind == "delete" else notes.text(change, "move_path") or path
    return ("" if body.startswith("--- ") else f"--- {old}\n+++ {new}\n") + body.rstrip("\n") + "\n"
