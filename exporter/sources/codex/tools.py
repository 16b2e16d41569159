"""Tool calls and their outputs, and the steps that an `exec` program took."""

import json
import re
import shlex
from typing import Any

from msgspec import Struct

from exporter.model import Block, Text, ToolCall, ToolResult
from exporter.sources.codex.content import items_of
from exporter.sources.common.dig import dig, embedded
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of

CALLS = (
    "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call",
    "image_generation_call",
)  # fmt: skip
OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines|Script)"
    r"[: ][^\n]*\n)+Output:(?:\n|\Z)"
)
_FAILED = re.compile(r"^(?:(?:Exit code:|Process exited with code) -?[1-9]|Script (?:failed|terminated))", re.MULTILINE)
_REFUSALS = (
    "failed to parse function arguments", "apply_patch verification failed", "exec command rejected", "patch rejected",
    "exec_command failed", "write_stdin failed", "execution error", "unsupported call", "aborted by user",
    "failed in sandbox",
)  # fmt: skip
_SHORTEST_ECHO = 8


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


def result_of(item: Json, call_id: str, notes: Notes) -> tuple[ToolResult, list[Block]]:
    """The result, and the pictures in it."""
    output = item.get("output", item.get("tools"))
    files: list[Block] = []
    failed = item.get("success") is False
    if isinstance(output, dict) and "content" in output:
        output, failed = output["content"], output.get("success") is False
    if isinstance(output, list) and "output" in item:
        blocks = [block for block in items_of({"output": output}, "output", notes) if block]
        texts = [block.text for block in blocks if isinstance(block, Text)]
        text = "".join(text if text.endswith("\n") else text + "\n" for text in texts[:-1]) + "".join(texts[-1:])
        files = files_of(blocks)
    else:
        text = as_text(output)
    text, exited_badly = _unwrapped(text)
    return ToolResult(call_id, text, failed or exited_badly or text.startswith(_REFUSALS)), files


def _unwrapped(text: str) -> tuple[str, bool]:
    """The output without the timing around it, and whether the command failed. A bad exit code stays."""
    if text.startswith("{") and '"output"' in text[:200]:
        match embedded(text):
            case {"output": str(output), **rest} if rest.keys() <= {"metadata"}:
                code = dig(rest, "metadata", "exit_code")
                return (f"Exit code: {code}\n{output}", True) if code else (output, False)
    if header := _HEADER.match(text):
        kept = [line for line in header[0].splitlines(keepends=True) if _FAILED.match(line) or " running " in line]
        return "".join(kept) + text[header.end() :], bool(_FAILED.search(header[0]))
    return text, False


class ReportedStep(Struct):
    """What an `item_completed` or `…_end` event says that a tool did."""

    call: ToolCall
    output: str
    failed: bool
    marks: list[str]
    """Pieces of the call that a program holds if it spells the call out."""
    heading: str

    def is_spelled_out_in(self, program: str) -> bool:
        return all(any(form in program for form in _forms(mark)) for mark in self.marks)


def step_of(kind: str, event: Json, notes: Notes) -> ReportedStep:
    step_id = notes.text(event, "call_id") or notes.text(event, "id")
    failed = bool(event.get("exit_code")) or event.get("status") in ("failed", "declined")
    printed = notes.text(event, "aggregated_output") or notes.text(event, "stdout") + notes.text(event, "stderr")
    if kind in ("CommandExecution", "exec_command_end"):
        command = _command_line(event.get("command"))
        return ReportedStep(
            ToolCall(step_id, "exec_command", {"cmd": command}), printed, failed, [command], f"$ {command}"
        )
    if kind in ("FileChange", "patch_apply_end"):
        changes = notes.mapping(event, "changes")
        diff = "".join(_diff(path, notes.mapping(changes, path), notes) for path in changes)
        changed = [line[1:] for line in diff.split("\n") if line[:1] in ("+", "-") and line[:4] not in ("+++ ", "--- ")]
        call = ToolCall(step_id, "apply_patch", {"diff": diff})
        return ReportedStep(call, printed, failed or event.get("success") is False, changed[:20], diff.rstrip("\n"))
    if kind in ("ImageView", "view_image_tool_call"):
        path = notes.text(event, "path")
        name = re.split(r"[/\\]", path)[-1]
        return ReportedStep(ToolCall(step_id, "view_image", {"path": path}), "", False, [name], f"Viewed {path}")
    invocation = notes.mapping(event, "invocation") or event
    tool, outcome = notes.text(invocation, "tool"), notes.mapping(event, "result")
    error = outcome.get("Err") or event.get("error")
    outcome = notes.mapping(outcome, "Ok") or outcome
    texts = [part["text"] for part in notes.mappings(outcome, "content") if isinstance(part.get("text"), str)]
    name = f"mcp__{notes.text(invocation, 'server')}__{tool}"
    call = ToolCall(step_id, name, tool_input(invocation.get("arguments")))
    return ReportedStep(
        call, "\n".join(texts) or as_text(error), failed or bool(error or outcome.get("isError")), [tool], name
    )


class Program(Struct):
    """An `exec` call that has no output yet.

    Its steps mostly repeat it: the program spells their commands out, and prints their output. A step that it does
    not spell out stands as a call of its own. What the others add goes into the program's result.
    """

    call: ToolCall
    spelled_out: list[ReportedStep] = []
    shown: list[str] = []

    def complete(self, output: str) -> str:
        for text in self.shown:
            if len(text.strip()) >= _SHORTEST_ECHO:
                for form in _forms(text.strip()):
                    output = output.replace(form, "[output shown above]")
        added = []
        for step in self.spelled_out:
            is_echoed = any(form in output for form in _forms(step.output.strip()))
            if not is_echoed or step.failed or step.call.name != "exec_command":
                heading = step.heading + (" (failed)" if step.failed else "")
                added.append(heading if is_echoed else f"{heading}\n{step.output.rstrip()}")
        return "\n\n".join(filter(None, (*added, output)))


def _forms(text: str) -> tuple[str, str]:
    """As it is, and as it reads inside a string of JSON or JavaScript."""
    return text, json.dumps(text, ensure_ascii=False)[1:-1]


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
