"""An action as panels to show. Every part of its input lands in one of them."""

import json
import re
from typing import Any

from msgspec import Struct

from exporter.activity.actions import Action, Edit, Read, Shell, SubAgent
from exporter.activity.pairs import Place
from exporter.archive.family import Relative
from exporter.model import ToolResult
from exporter.search.passages import anchor
from exporter.site.highlight import highlight, language_of
from exporter.site.line_numbers import Column, column
from exporter.site.terminal import coloured, slabs

_SUBJECT_LENGTH = 160
_LONGEST_CODE = 200_000
_LINE_START = re.compile(r"\n(?: *+(\d++)(?:→|\t| ?\| ?|: ))?")


class Panel(Struct):
    kind: str
    """command, code, diff, todos, fields, prose or output."""
    content: Any
    numbers: str = ""
    """For code: the numbers of its lines, one to a line."""

    @property
    def column(self) -> Column:
        return column(self.numbers)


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
    action: Action | None = None
    added: int = 0
    removed: int = 0
    results: list[Result] = []
    children: list[Relative] = []
    turn_time: str | None = None

    @property
    def failed(self) -> bool:
        return self.action is not None and self.action.outcome == "failed"

    @property
    def refused(self) -> bool:
        return self.action is not None and self.action.outcome == "refused"


def step_of(action: Action, results: dict[Place, ToolResult], highlight_lines: int) -> Step:
    """`results` are those that stand on the same page."""
    step = Step(action.kind, action.name, one_line(action.subject, _SUBJECT_LENGTH), [], action=action)
    fields = [(key, _shown(value)) for key, value in action.rest.items()]
    if isinstance(action, Read | Edit) and len(action.subject) > _SUBJECT_LENGTH:
        fields.insert(0, ("files", "\n".join(action.paths)))
    if fields:
        step.panels.append(Panel("fields", fields))
    match action:
        case Shell() if action.command:
            kind = "command" if action.language == "bash" else "code"
            step.panels.append(Panel(kind, highlight(action.command, action.language)))
        case Edit():
            _add_changes(step, action, highlight_lines)
    if action.todos:
        step.panels.append(Panel("todos", [(task.state, task.text, task.detail) for task in action.todos]))
    for place, result in results.items():
        step.results.append(Result(anchor(*place), _result_panel(action, result, highlight_lines), result.is_error))
    return step


def _add_changes(step: Step, edit: Edit, highlight_lines: int) -> None:
    if edit.writes_whole:
        step.kind = "write"
    for change in edit.changes:
        diff = change.diff()
        step.added += diff.added
        step.removed += diff.removed
        if change.form in ("content", "excerpt"):
            step.panels.append(_code(change.new, change.path, highlight_lines))
        elif change.new != edit.output:  # else the result shows it
            step.panels.append(Panel("diff", diff))


def _result_panel(action: Action, result: ToolResult, highlight_lines: int) -> Panel | None:
    text = result.text
    if not text.strip():
        return None
    if action.took_effect:
        if isinstance(action, Read) and "\x1b" not in text:
            return _file_read(text, action.paths[0] if len(action.paths) == 1 else "", highlight_lines)
        if isinstance(action, Edit) and action.changes and action.changes[0].new == text:
            return Panel("diff", action.changes[0].diff())
        if isinstance(action, SubAgent) and text[0] != "{":
            return Panel("prose", text)
    return output(text)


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
