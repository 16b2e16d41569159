"""An action as panels to show. Every part of its input lands in one of them."""

import json
from typing import Any

from msgspec import Struct

from exporter.activity.actions import Action, Edit, Read, Script, Shell, SubAgent
from exporter.activity.pairs import Place
from exporter.archive.family import Relative
from exporter.model import ToolResult
from exporter.search.chunks import LongOutput
from exporter.search.numbered import Numbers, bare_start, without_numbers
from exporter.search.passages import anchor
from exporter.site.highlight import highlight, language_of
from exporter.site.line_numbers import Column, column
from exporter.site.terminal import coloured, slabs

_SUBJECT_LENGTH = 160
_LONGEST_CODE = 200_000
_START, _LINE = 300, 200  # characters: the start of a long output, and an ordinary line at most


class Cut(Struct):
    """Where the rest of a long output is. `static/outputs.js` fetches it."""

    chunks: list[str]
    numbers: Numbers | None
    shown: int
    """How much of the output the page has, as JavaScript counts it."""
    lines: int
    """How many follow."""
    conversation: str
    message: int


class Panel(Struct):
    kind: str
    """command, code, diff, program, todos, fields, prose, typed (prose as it was written) or output."""
    content: Any
    numbers: str = ""
    """For code: the numbers of its lines, one to a line."""
    cut: Cut | None = None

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
    def is_answered_elsewhere(self) -> bool:
        """A script's output stands with its calls, and the answer to typed input with the command that read it."""
        return (
            isinstance(self.action, Script) or self.name == "write_stdin" or bool(self.action and self.action.results)
        )

    @property
    def refused(self) -> bool:
        return self.action is not None and self.action.outcome == "refused"


class Panels:
    """Makes the panels of one page's outputs. Of the long `outputs`, by their anchors, they hold only the start."""

    def __init__(self, highlight_lines: int, outputs: dict[str, LongOutput], id: str) -> None:
        self.highlight_lines, self._outputs, self._id = highlight_lines, outputs, id

    def output(self, text: str, place: Place) -> Panel:
        long = self._outputs.get(anchor(*place))
        if long and long.numbers:
            return self.file_read(text, place, "")
        start, cut = self._start(text, place, 0)
        return Panel("output", slabs(coloured(start.lstrip("\n") if cut else start.strip("\n"))), cut=cut)

    def file_read(self, text: str, place: Place, file: str) -> Panel:
        """Most agents put a number before each line, and a few lines of their own around the file."""
        long = self._outputs.get(anchor(*place))
        if len(text) > _LONGEST_CODE and not (long and long.numbers):
            return self.output(text, place)
        start, cut = self._start(text, place, self.highlight_lines if file else 0)
        if cut:
            code, numbers = start, cut.numbers
        else:
            code, numbers = without_numbers(text.rstrip("\n"))
        column = numbers.column(code.count("\n") + 1) if numbers else ""
        return Panel("code", highlight(code, language_of(file), self.highlight_lines), column, cut)

    def _start(self, text: str, place: Place, lines: int) -> tuple[str, Cut | None]:
        """What the page holds of an output: whole lines if it can, and at least so many of ordinary length."""
        long = self._outputs.get(anchor(*place))
        if not long:
            return text, None
        wanted = max(_START, len("\n".join(text[: lines * _LINE].split("\n")[:lines])))
        line_end = text.find("\n", wanted, wanted + _LINE)
        start = text[: wanted + _LINE if line_end < 0 else line_end].rstrip("\r")
        if line_end < 0 and "\x1b" in start[-_LINE:]:  # never inside a colour code
            start = start[: start.rindex("\x1b")]
        if not (rest := text[len(start) :].strip("\r\n")):
            return text, None
        start = bare_start(start) if long.numbers else start
        shown, more = len(start.encode("utf-16-le")) // 2, rest.count("\n") + 1
        return start, Cut(long.chunks, long.numbers, shown, more, self._id[:8], place.message)


def step_of(action: Action, results: dict[Place, ToolResult], panels: Panels) -> Step:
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
            _add_changes(step, action, panels.highlight_lines)
    if action.program:
        step.panels.append(Panel("program", action.program))
    if action.todos:
        step.panels.append(Panel("todos", [(task.state, task.text, task.detail) for task in action.todos]))
    for place, result in results.items():
        step.results.append(Result(anchor(*place), _result_panel(action, result, place, panels), result.is_error))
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


def _result_panel(action: Action, result: ToolResult, place: Place, panels: Panels) -> Panel | None:
    text = result.text
    if not text.strip():
        return None
    if action.took_effect:
        if isinstance(action, Read) and "\x1b" not in text:
            return panels.file_read(text, place, action.paths[0] if len(action.paths) == 1 else "")
        if isinstance(action, Edit) and action.changes and action.changes[0].new == text:
            return Panel("diff", action.changes[0].diff())
        if isinstance(action, SubAgent) and text[0] != "{" and not result.child:  # else its own page renders it
            return Panel("prose", text)
    return panels.output(text, place)


def one_line(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _code(text: str, file: str, highlight_lines: int) -> Panel:
    runs = highlight(text.removesuffix("\n"), language_of(file), highlight_lines)
    return Panel("code", runs) if len(text) <= _LONGEST_CODE else Panel("output", slabs(runs))
