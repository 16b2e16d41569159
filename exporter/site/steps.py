"""A tool call and its result as panels to show. Every part of the input lands in one of them."""

import json
import re
import shlex
from typing import Any

from msgspec import Struct

from exporter.model import ToolCall
from exporter.site import diffs, toolkinds
from exporter.site.family import Relative
from exporter.site.highlight import highlight, language_of
from exporter.site.terminal import coloured, slabs
from exporter.site.toolkinds import first_key

_SUBJECT_FIELDS = ("description", "pattern", "query", "regex", "glob_pattern", "url", "title", "prompt", "message")
_SUBJECT_LENGTH = 160
_PROGRAMS = {"exec": "javascript", "repl": "javascript", "python": "python", "execute_code": "python"}
"""The languages of tools that take a program instead of a command."""
_LONGEST_CODE = 200_000
_LINE_START = re.compile(r"\n(?: *+(\d++)(?:→|\t| ?\| ?|: ))?")
_CHECKBOX = re.compile(r"\s*(?:[-*] )?\[(.)\] (.*)")
_TODO_TEXT = ("content", "step", "title", "text", "subject", "description", "task")
_TODO_STATES = {
    **dict.fromkeys(("completed", "done", "x", "X"), "done"),
    **dict.fromkeys(("in_progress", "in-progress", "inprogress", "in progress", "-", "~"), "doing"),
    **dict.fromkeys(("cancelled", "canceled"), "dropped"),
}


class Panel(Struct):
    kind: str
    """command, code, diff, todos, fields, prose or output."""
    content: Any
    numbers: str = ""
    """For code: the numbers of its lines, one to a line."""


class Result(Struct):
    anchor: str
    panel: Panel | None
    is_error: bool


class Step(Struct):
    kind: str
    """A tool's kind, or "thinking"."""
    name: str
    subject: str
    panels: list[Panel]
    anchor: str = ""
    time: str | None = None
    file: str = ""
    added: int = 0
    removed: int = 0
    results: list[Result] = []
    children: list[Relative] = []

    @property
    def failed(self) -> bool:
        return any(result.is_error for result in self.results)


def call_step(call: ToolCall, cwd: str | None, highlight_lines: int) -> Step:
    rest, kind = dict(call.input), toolkinds.kind_of(call.name, call.input)
    step = Step(kind, call.name, "", [])
    if kind in ("read", "write", "edit") and (key := first_key(rest, toolkinds.FILE_FIELDS)):
        names = _file_names(rest[key])
        step.file = names[0] if len(names) == 1 else ""
        step.subject = ", ".join(_relative(name, cwd) for name in names)
        if isinstance(rest[key], str) and len(step.subject) <= _SUBJECT_LENGTH:
            del rest[key]
    if kind == "shell":
        _take_command(step, rest)
    elif kind == "todo":
        _take_todos(step, rest)
    elif kind in ("edit", "write"):
        _take_edits(step, rest, cwd)
        key = first_key(rest, (*toolkinds.CONTENT_FIELDS, "new_text", "new_str"))
        if not step.panels and key and isinstance(rest[key], str):
            step.added = rest[key].removesuffix("\n").count("\n") + 1 if kind == "write" else 0
            step.panels.append(_code(rest.pop(key), step.file, highlight_lines))
    if not step.subject:
        texts = (rest.get(key) for key in (*_SUBJECT_FIELDS, *toolkinds.FILE_FIELDS, *rest))
        step.subject = _relative(next((text for text in texts if text and isinstance(text, str)), ""), cwd)
    step.subject = one_line(step.subject, _SUBJECT_LENGTH)
    if rest:
        step.panels.insert(0, Panel("fields", [(key, _shown(value)) for key, value in rest.items()]))
    return step


def result_panel(step: Step, text: str, is_error: bool, highlight_lines: int) -> Panel | None:
    if not text.strip():
        return None
    if step.kind == "read" and not is_error and "\x1b" not in text:
        return _file_read(text, step.file, highlight_lines)
    return Panel("prose", text) if step.kind == "agent" and not is_error and text[0] != "{" else output(text)


def output(text: str) -> Panel:
    return Panel("output", slabs(coloured(text.strip("\n"))))


def one_line(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _relative(path: str, cwd: str | None) -> str:
    return path[len(cwd) + 1 :] if cwd and path.startswith((cwd + "/", cwd + "\\")) and path[len(cwd) + 1 :] else path


def _file_names(value: Any) -> list[str]:
    files = toolkinds.listed(value)
    names = (file.get(first_key(file, toolkinds.FILE_FIELDS)) if isinstance(file, dict) else file for file in files)
    return [name for name in names if isinstance(name, str)]


def _take_command(step: Step, rest: dict[str, Any]) -> None:
    key = first_key(rest, (*toolkinds.COMMAND_FIELDS, "input", "code"))
    command = rest[key] if key else None
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        wrapped = len(command) == 3 and command[1] in ("-c", "-lc", "-Command")  # Codex: ["bash", "-lc", script]
        command = "\n".join(command) if key == "commands" else command[2] if wrapped else shlex.join(command)
    if key and isinstance(command, str):
        del rest[key]
        step.subject = command
        if key in toolkinds.COMMAND_FIELDS:
            step.panels.append(Panel("command", highlight(command, "bash")))
        else:
            step.panels.append(Panel("code", highlight(command, _PROGRAMS.get(step.name, ""))))


def _take_todos(step: Step, rest: dict[str, Any]) -> None:
    key = first_key(rest, toolkinds.TODO_FIELDS) or ""
    given = rest.get(key)
    items = [line for line in given.split("\n") if line.strip()] if isinstance(given, str) else given
    todos = [_todo(item) for item in items] if isinstance(items, list) else []
    if todos and all(todos):
        del rest[key]
        step.panels.append(Panel("todos", todos))
        step.subject = f"{sum(todo[0] == 'done' for todo in todos if todo)} of {len(todos)} done"
    elif isinstance(given, str):  # a plan written as prose
        step.panels.append(Panel("prose", rest.pop(key)))
        step.subject = given.lstrip("# ")


def _todo(item: Any) -> tuple[str, str, str] | None:
    """Its state, its text and a longer description."""
    if isinstance(item, str) and (box := _CHECKBOX.fullmatch(item)):
        return _TODO_STATES.get(box[1], "open"), box[2], ""
    if isinstance(item, dict) and (key := first_key(item, _TODO_TEXT)):
        state = _TODO_STATES.get(str(item.get("status", "")).lower(), "done" if item.get("completed") else "open")
        return state, _shown(item[key]), _shown(item.get("description") or "") if key != "description" else ""
    return None


def _take_edits(step: Step, rest: dict[str, Any], cwd: str | None) -> None:
    found = []
    if key := toolkinds.patch_key(rest):
        step.subject = step.subject or ", ".join(_relative(name, cwd) for name in diffs.patched_files(rest[key]))
        found.append(diffs.from_patch(rest.pop(key)))
    key = toolkinds.edit_list(rest)
    edits = [dict(edit) for edit in toolkinds.listed(rest.pop(key))] if key else []
    for edit in (rest, *edits):
        if pair := toolkinds.edit_pair(edit):
            found.append(diffs.between(edit.pop(pair[0]), edit.pop(pair[1])))
    if key and any(edits):
        rest[key] = edits
    step.panels += (Panel("diff", diff) for diff in found)
    step.added, step.removed = sum(diff.added for diff in found), sum(diff.removed for diff in found)


def _file_read(text: str, file: str, highlight_lines: int) -> Panel:
    """Most agents put a number before each line, and a few lines of their own around the file."""
    text = text.rstrip("\n")
    if len(text) <= _LONGEST_CODE:
        pieces = _LINE_START.split("\n" + text)
        numbers = pieces[1::2]
        if (unnumbered := numbers.count(None)) * 2 <= len(numbers):
            panel = _code("\n".join(pieces[2::2]), file, highlight_lines)
            panel.numbers = "\n".join([number or "" for number in numbers] if unnumbered else numbers)
            return panel
    return _code(text, file, highlight_lines)


def _code(text: str, file: str, highlight_lines: int) -> Panel:
    runs = highlight(text.removesuffix("\n"), language_of(file), highlight_lines)
    return Panel("code", runs) if len(text) <= _LONGEST_CODE else Panel("output", slabs(runs))
