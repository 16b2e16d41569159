"""Keeps track of a thread's tool calls, so that what several records say of one call ends up in one result."""

from exporter.model import ToolCall, ToolResult, conversation_id
from exporter.sources.codex.rollout import SOURCE_KEY
from exporter.sources.codex.tools import Program, ReportedStep
from exporter.sources.common.dig import dig_text, embedded

_PROGRAM_TOOLS = ("exec", "wait", "js_repl")


class Calls:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._open: dict[str, Program | None] = {}
        self._results: dict[str, ToolResult] = {}
        self._failed: set[str] = set()
        self._children: dict[str, str] = {}
        self._ran_programs = False

    def called(self, call: ToolCall, *, answered: bool) -> None:
        """`answered` says whether an output record is to come."""
        self._names[call.call_id] = call.name
        if answered:
            self._open[call.call_id] = Program(call) if call.name in _PROGRAM_TOOLS else None
            self._ran_programs = self._ran_programs or call.name == "exec"

    def answered(self, result: ToolResult) -> None:
        self._results[result.call_id] = result
        if program := self._open.pop(result.call_id, None):
            result.text = program.complete(result.text)
        if self._names.get(result.call_id) == "spawn_agent":
            self.spawned(result.call_id, dig_text(embedded(result.text), "agent_id"))

    def spawned(self, call_id: str, thread: str) -> None:
        if thread and self._names.get(call_id) == "spawn_agent":
            self._children[call_id] = conversation_id(SOURCE_KEY, thread)

    def stands_alone(self, step: ReportedStep) -> bool:
        """Take in a step. True if no call accounts for it, so that it must be shown as a call of its own."""
        step_id = step.call.call_id
        if step_id in self._names:
            if step.failed:
                self._failed.add(step_id)
            return False
        program = next(filter(None, reversed(self._open.values())), None)
        if program is None and (self._open or not self._ran_programs):
            return False
        self._names[step_id] = step.call.name
        if program and step.is_spelled_out_in(str(program.call.input.get("input", ""))):
            program.spelled_out.append(step)
            return False
        if program:
            program.shown.append(step.output)
        return True

    def abandon(self) -> list[ToolResult]:
        """What the programs that the end of a turn cut off had done by then."""
        programs = [program for program in self._open.values() if program]
        self._open.clear()
        return [ToolResult(program.call.call_id, text) for program in programs if (text := program.complete(""))]

    def finish(self) -> None:
        for call_id, result in self._results.items():
            result.is_error = result.is_error or call_id in self._failed
            result.child = self._children.get(call_id)
