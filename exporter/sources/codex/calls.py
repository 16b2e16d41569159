"""Gives each call the results that belong to it, though Codex spreads them over polls, scripts and events.

A poll's output becomes a further result of the command that it polled. Nothing that was handed out earlier changes,
so a thread that is archived in the middle of a command only grows.
"""

import json

from msgspec import Struct

from exporter.model import EXEC_PROGRAM, ToolCall, ToolResult, conversation_id
from exporter.sources.codex.outputs import Output, joined, printed_outputs
from exporter.sources.codex.rollout import SOURCE_KEY
from exporter.sources.codex.script_values import Unknown
from exporter.sources.codex.scripts import Script, read_script
from exporter.sources.codex.tools import ReportedStep
from exporter.sources.common.dig import dig_text, embedded

_SCRIPT_TOOLS = ("exec", "wait", "js_repl")
_SILENT_TOOLS = ("apply_patch", "update_plan")
"""They answer a script with `{}`."""
_SHORTEST_ECHO = 8
_ECHO = "[output shown above]"
_CUT_SHORT = "Warning: truncated output"


class _Run(Struct, eq=False):
    """One call, with all that is known of it so far."""

    call: ToolCall
    results: list[ToolResult] = []
    printed: list[str] = []
    is_running: bool = False
    report: ReportedStep | None = None
    is_told_whole: bool = False
    """Its report stands among its results, so that a later print of its output is an echo."""
    child: str | None = None

    def tell(self, output: Output) -> list[ToolResult]:
        text = output.text
        self.is_running = bool(output.session or output.cell)
        if self.is_told_whole and text.strip() in self.results[-1].text:
            return []
        self.printed.append(text)
        if not (text or output.failed) and (self.is_running or self.results):
            return []
        self.results.append(ToolResult(self.call.call_id, joined([output.verdict, text]), output.failed))
        return self.results[-1:]

    def tell_report(self, report: ReportedStep) -> list[ToolResult]:
        """A report repeats the whole output, of which polls may have shown the start."""
        start = "".join(self.printed)
        rest = report.output.removeprefix(start) if report.output.startswith(start) else ""
        results = self.tell(Output([rest], report.failed, report.verdict))
        self.is_told_whole = report.output.startswith(start)
        return results


class _Cell(Struct, eq=False):
    """A script that has started. `owner` takes the output that belongs to no single one of its `steps`."""

    script: Script
    owner: _Run
    steps: list[_Run] = []
    only_polls: bool = False
    """It started nothing itself, so stopping it stops no command."""
    printed: int = 0
    reported: list[str] = []
    """The outputs that events have told of since it started."""


class Calls:
    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._open: dict[str, _Run | _Cell] = {}
        """By the id of the call whose output record is yet to come."""
        self._sessions: dict[str, _Run] = {}
        self._cells: dict[str, _Cell] = {}
        self._scripted: list[_Run] = []
        self._ran_scripts = False

    def called(self, call: ToolCall, *, answered: bool) -> list[ToolCall]:
        """The calls to show for it: none for a poll, and its steps for a script. `answered`: an output is to come."""
        if polled := self._polled(call):
            self._open[call.call_id] = polled
            return [call] if call.input.get("chars") else []
        if call.name == "wait" and (cell := self._cells.get(str(call.input.get("cell_id")))):
            self._open[call.call_id] = cell
            return [call] if call.input.get("terminate") else []
        if call.name == "exec" and isinstance(source := call.input.get("input"), str):
            return self._start(call, source)
        run = self._run(call)
        if answered:
            self._open[call.call_id] = _Cell(Script(), run) if call.name in _SCRIPT_TOOLS else run
        return [call]

    def answered(self, call_id: str, output: Output) -> list[ToolResult]:
        target = self._open.pop(call_id, None) or self._runs.get(call_id) or self._run(ToolCall(call_id, "", {}))
        if isinstance(target, _Cell):
            return self._script_answered(target, output)
        if output.text.startswith("write_stdin failed") and target.call.call_id != call_id:
            output.failed = False  # the poll failed, which says nothing of the command
        if output.session:
            self._sessions[output.session] = target
        if target.call.name == "spawn_agent":
            self.spawned(call_id, dig_text(embedded(output.text), "agent_id"))
        return target.tell(output)

    def spawned(self, call_id: str, thread: str) -> None:
        if thread and (run := self._runs.get(call_id)) and run.call.name == "spawn_agent":
            run.child = conversation_id(SOURCE_KEY, thread)

    def reported(self, step: ReportedStep) -> tuple[list[ToolCall], list[ToolResult]] | None:
        """What to show for an event: a result, with a call if no script spells that out. None for a mere mirror."""
        if run := self._runs.get(step.call.call_id):
            run.report = step
            return None
        cells = [*(one for one in self._open.values() if isinstance(one, _Cell)), *self._cells.values()]
        if not cells and (self._open or not self._ran_scripts):
            return None
        for cell in dict.fromkeys(cells):
            cell.reported.append(step.output)
        candidates = [*(run for cell in cells for run in cell.steps), *reversed(self._scripted)]
        found = next((run for run in candidates if not run.report and step.is_of(run.call)), None)
        run = found or self._run(step.call)
        run.report = step
        # The next poll of a running command brings the rest of its output.
        return [] if found else [step.call], [] if run.is_running else run.tell_report(step)

    def end_turn(self) -> list[tuple[str, list[ToolResult]]]:
        """The ends of the commands that finished after their last poll, and of scripts that were cut off, with keys."""
        found: list[tuple[str, list[ToolResult]]] = [
            (f"{call_id}:steps", []) for call_id, one in self._open.items() if isinstance(one, _Cell) and one.reported
        ]
        self._open.clear()
        for run in self._sessions.values():
            if run.is_running and run.report and (results := run.tell_report(run.report)):
                found.append((f"{run.call.call_id}:end", results))
        return found

    def finish(self) -> None:
        for run in self._runs.values():
            if run.results:
                run.results[0].child = run.child
                if run.report and run.report.failed and not run.is_running:
                    run.results[-1].is_error = True

    def _run(self, call: ToolCall) -> _Run:
        run = self._runs[call.call_id] = _Run(call)
        return run

    def _polled(self, call: ToolCall) -> _Run | None:
        return self._sessions.get(str(call.input.get("session_id"))) if call.name == "write_stdin" else None

    def _start(self, call: ToolCall, source: str) -> list[ToolCall]:
        """A script of one call is shown as that call. Any other stands before its calls."""
        script, self._ran_scripts = read_script(source), True
        is_whole = bool(script.steps) and not script.has_other_calls
        if is_whole and len(script.steps) == 1:
            name, given = script.steps[0]
            steps, shown = [ToolCall(call.call_id, name, given | {EXEC_PROGRAM: source})], []
        else:
            steps = [ToolCall(f"{call.call_id}.{n}", *step) for n, step in enumerate(script.steps, 1)]
            shown = [ToolCall(call.call_id, call.name, {EXEC_PROGRAM: source}) if is_whole else call]
        runs = [self._polled(step) or self._run(step) for step in steps]
        only_polls = is_whole and all(map(self._polled, steps))
        self._open[call.call_id] = _Cell(script, self._run(shown[0]) if shown else runs[0], runs, only_polls)
        self._scripted += runs
        return shown + [step for step in steps if not self._polled(step) or step.input.get("chars")]

    def _script_answered(self, cell: _Cell, output: Output) -> list[ToolResult]:
        self._cells = {number: one for number, one in self._cells.items() if one is not cell}
        if output.cell:
            self._cells[output.cell] = cell
        if cell.only_polls and output.verdict == "Script terminated":
            output.failed = False
        shares: dict[_Run, list[Output]] = {}
        for item, origin in zip(output.items, _origins(cell, output), strict=True):
            for step, printed in printed_outputs(item, origin):
                run = cell.owner if step is None else cell.steps[step]
                if run.call.name in _SILENT_TOOLS and item.strip() == "{}":
                    continue
                printed.items = [_without_echoes(text, run, cell) for text in printed.items]
                shares.setdefault(run, []).append(printed)
                if printed.session:
                    self._sessions[printed.session] = run
        cell.printed += len(output.items)
        if output.failed:
            shares.setdefault(cell.owner, []).insert(0, Output([], True, output.verdict))
        if not output.cell:
            # A patch that was applied has had its event by now.
            for run in cell.steps:
                if not run.results and not cell.only_polls and (run.call.name in _SILENT_TOOLS or run is cell.owner):
                    shares.setdefault(run, [Output([], output.failed)])
        results = []
        for run, outputs in shares.items():
            whole = _together(outputs)
            if run.call.name == "spawn_agent":
                self.spawned(run.call.call_id, dig_text(embedded(whole.text), "agent_id"))
            if run.report and not run.report.failed and run.call.name == "apply_patch":
                whole.failed = False  # the script failed after it
            results += run.tell(whole)
        return results


def _origins(cell: _Cell, output: Output) -> list[Unknown]:
    """Where each item of the output comes from. If they don't fit the script's prints, all go to its owner."""
    script, items = cell.script, output.items
    expected = script.prints[cell.printed :]
    count = len(items) - (output.failed and output.text.count("Script error:") > 0)
    is_unfinished = (output.cell or output.failed) and not any(item.startswith(_CUT_SHORT) for item in items)
    if not script.has_other_prints and (count == len(expected) or (is_unfinished and count < len(expected))):
        return [*expected[:count], *[Unknown()] * (len(items) - count)]
    labels = tuple(dict.fromkeys(label for one in script.prints for label in one.labels))
    return [Unknown(labels=labels)] * len(items)


def _together(outputs: list[Output]) -> Output:
    """One output of all that a script printed for one call. Each verdict stands before the text that it judges."""
    first, *others = outputs
    items = [*first.items, *(text for one in others for text in (one.verdict, *one.items))]
    session = next((one.session for one in reversed(outputs) if one.session or one.failed), "")
    return Output(items, any(one.failed for one in outputs), first.verdict, session)


def _without_echoes(text: str, run: _Run, cell: _Cell) -> str:
    """A script mostly prints again what the events of its steps have told."""
    if run.is_told_whole and run.call.name == "exec_command" and "tokens truncated" in text:
        return ""
    if run.is_told_whole or run.call.name in _SCRIPT_TOOLS:
        for told in filter(lambda one: len(one) >= _SHORTEST_ECHO, map(str.strip, cell.reported)):
            text = text.replace(told, _ECHO).replace(json.dumps(told, ensure_ascii=False)[1:-1], _ECHO)
    return "" if text.strip() == _ECHO else text
