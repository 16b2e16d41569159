"""A session's events, split into the session itself and the sub-agents that share its log."""

import re

from exporter.model import (
    Block,
    Conversation,
    Expense,
    Message,
    Role,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_text
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.copilot_cli import content
from exporter.sources.copilot_cli.lines import events
from exporter.sources.copilot_cli.usage import Meter

SOURCE_KEY = "copilot-cli"

_TASK = "task"
_EVENTS = {
    "session.compaction_complete": ("compaction", "summaryContent", ""),
    "session.context_cleared": ("compaction", "", "The context was cleared."),
    "session.error": ("error", "message", ""),
    "session.warning": ("notification", "message", ""),
    "session.handoff": ("context", "summary", ""),
    "system.notification": ("notification", "content", ""),
    "skill.invoked": ("context", "content", ""),
    "subagent.failed": ("error", "error", ""),
    "abort": ("interruption", "reason", "Interrupted."),
}
_BOOKKEEPING = re.compile(
    r"""(?:hook|permission|mcp|mcp_app|model|user_input|elicitation|sampling|external_tool|commands?|workflow|ui
        |exit_plan_mode|auto_mode_switch|session_limits_exhausted|capabilities|pending_messages|tool_search)\..*
    | system\.message | subagent\.(?:completed|configured|selected|deselected)
    | tool\.execution_(?:partial_result|progress)
    | assistant\.(?:turn_.*|fusion_.*|.*_delta|intent|idle|usage|message_start|server_tool_progress)
    | session\.(?:info|idle|truncation|compaction_start|snapshot_rewind|completion_receipt|indexed_search
        |.*_(?:changed|loaded|updated|resolved|deselected)
        |(?:usage|schedule|auto_tier|fusion|mcp|canvas|extensions|managed|mode|permission|custom)[_.].*)""",
    re.VERBOSE,
)


def read(id: str, part: Part, stored: dict[str, list[Expense]], notes: Notes) -> list[Conversation]:
    """The session comes first. `stored` has the requests of the side store, by sub-agent."""
    session = _EventReader(id, notes)
    for event in events(part, notes):
        with notes.guard():
            session.take(event)
    return session.finish(stored)


class _EventReader:
    def __init__(self, id: str, notes: Notes) -> None:
        self._notes, self._files, self._meter = notes, content.StoredFiles(notes), Meter()
        self._main = self._current = Conversation(SOURCE_KEY, id, [])
        self._children: dict[str, Conversation] = {}
        self._agents: dict[str, str] = {}
        self._calls: dict[str, tuple[ToolCall, Conversation]] = {}
        self._models: dict[str, str] = {}
        self._seen: set[str] = set()
        self._run_by_hand: set[str] = set()
        self._key = ""
        self._time: str | None = None

    def take(self, event: Json) -> None:
        notes = self._notes
        kind, data = notes.text(event, "type"), notes.mapping(event, "data")
        self._key, self._time = notes.text(event, "id"), timestamp(event.get("timestamp"))
        if self._key and self._key in self._seen:
            return
        self._seen.add(self._key)
        agent, call = notes.text(event, "agentId"), notes.text(data, "parentToolCallId")
        if kind.startswith("subagent.") and (started := notes.text(data, "toolCallId")):
            call = started
        call = self._agents.setdefault(agent, call or agent) if agent else call
        self._current = current = self._child(call) if call else self._main

        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                self._start(data)
                if kind == "session.resume":
                    self._meter.end_without_totals()
            case "session.model_change" | "session.auto_mode_resolved":
                self._use_model(notes.text(data, "newModel") or notes.text(data, "chosenModel"))
            case "subagent.started":
                current.started, current.details = self._time, {"agent_type": notes.text(data, "agentName")}
                self._use_model(notes.text(data, "model"))
            case "user.message":
                self._prompt(data)
            case "assistant.message":
                self._reply(data)
            case "assistant.reasoning":
                self._add("assistant", self._unsaid(Thinking, notes.text(data, "content")))
            case "session.task_complete":
                self._add("assistant", self._unsaid(Text, notes.text(data, "summary")))
            case "tool.user_requested":
                self._event("command", dig_text(data, "arguments", "command") or notes.text(data, "toolName"))
                self._run_by_hand.add(notes.text(data, "toolCallId"))
            case "tool.execution_start":
                id = notes.text(data, "toolCallId")
                if id not in self._calls and id not in self._run_by_hand:
                    self._add("assistant", [self._call(data, "toolName")])
            case "tool.execution_complete":
                self._result(data)
            case "session.binary_asset":
                self._files.store(data)
            case "session.shutdown":
                self._meter.shutdown(data, notes)
            case _ if kind in _EVENTS:
                name, field, otherwise = _EVENTS[kind]
                self._event(name, re.sub("</?system_notification>", "", notes.text(data, field)).strip() or otherwise)
            case _ if not _BOOKKEEPING.fullmatch(kind):
                notes.unknown("event", kind)

    def finish(self, stored: dict[str, list[Expense]]) -> list[Conversation]:
        self._files.resolve()
        main, children = self._main, list(self._children.values())
        for child in children:
            child.cwd, child.git_branch, child.git_remote = main.cwd, main.git_branch, main.git_remote
        for block in (b for current in (main, *children) for m in current.messages for b in m.blocks):
            if isinstance(block, ToolResult) and (found := self._children.get(block.call_id)) and found.messages:
                block.child = found.id
        self._meter.end_without_totals()
        requests: dict[str, list[Expense]] = {one.native_id: [] for one in (main, *children)}
        for agent, own in stored.items():
            requests[self._children.get(self._agents.get(agent, agent), main).native_id] += own
        for conversation in (main, *children):
            self._meter.settle(conversation, requests[conversation.native_id])
        self._meter.add_totals(main, children)
        return [main, *children]

    def _child(self, id: str) -> Conversation:
        if id not in self._children:
            call, parent = self._calls.get(id, (ToolCall(id, "", {}), self._main))
            task = prose(Text, dig_text(call.input, "prompt"))
            self._children[id] = Conversation(
                SOURCE_KEY,
                f"{self._main.native_id}/{id}",
                [Message("user", task, self._time, _TASK)] if task else [],
                title=dig_text(call.input, "description"),
                parent=parent.id,
                parent_call=id,
            )
        return self._children[id]

    def _start(self, data: Json) -> None:
        notes, main = self._notes, self._main
        context = notes.mapping(data, "context") or data
        main.started = main.started or timestamp(data.get("startTime"))
        if not main.cwd:
            main.cwd, main.git_branch = notes.text(context, "cwd") or None, notes.text(context, "branch") or None
            host = notes.text(context, "repositoryHost") or (
                "github.com" if context.get("hostType") == "github" else ""
            )
            if host and (repository := notes.text(context, "repository")):
                main.git_remote = f"https://{host}/{repository}"
        if version := notes.text(data, "copilotVersion"):
            main.details["agent_version"] = version
        self._use_model(notes.text(data, "selectedModel"))

    def _use_model(self, model: str) -> None:
        if model:
            self._models[self._current.native_id] = "" if model == "auto" else model

    def _prompt(self, data: Json) -> None:
        notes, messages = self._notes, self._current.messages
        text, attachments = notes.text(data, "content"), notes.mappings(data, "attachments")
        source, blocks = notes.text(data, "source"), prose(Text, text)
        is_child = self._current is not self._main
        if is_child and [m.key for m in messages] == [_TASK] and not source.startswith("skill-"):
            task = messages[0].blocks
            if isinstance(task[0], Text) and task[0].text.strip() in text:
                blocks = task
        elif data.get("isAutopilotContinuation"):
            self._event("context", text or "Autopilot told the agent to go on.")
            return
        for attachment in attachments:
            self._files.attach(blocks, attachment)
        if not messages or blocks is not messages[0].blocks:
            is_said = source in ("", "user") or (is_child and source.startswith("agent-"))
            self._add("user" if is_said else "event", blocks, None if is_said else "context")
        self._key = self._key and f"{self._key}.selection"
        selected = (f"{dig_text(each, 'filePath')}:\n{each['text']}" for each in attachments if dig_text(each, "text"))
        self._event("context", "\n\n".join(selected))

    def _reply(self, data: Json) -> None:
        notes = self._notes
        blocks = self._unsaid(Thinking, notes.text(data, "reasoningText")) + prose(Text, notes.text(data, "content"))
        blocks += (self._call(request, "name") for request in notes.mappings(data, "toolRequests"))
        model = notes.text(data, "model") or self._models.get(self._current.native_id) or None
        usage = Usage(output=tokens) if (tokens := notes.count(data, "outputTokens")) else None
        reply = Message("assistant", blocks, self._time, self._key, model, usage)
        self._meter.replied(self._current, reply)
        if blocks:
            self._current.messages.append(reply)

    def _call(self, data: Json, name: str) -> ToolCall:
        notes = self._notes
        call = ToolCall(notes.text(data, "toolCallId"), notes.text(data, name), tool_input(data.get("arguments")))
        self._calls[call.call_id] = (call, self._current)
        return call

    def _result(self, data: Json) -> None:
        id = self._notes.text(data, "toolCallId")
        call, self._current = self._calls.get(id, (None, self._current))
        blocks = content.result(data, call.name if call else "", self._files, self._notes)
        if id in self._run_by_hand and isinstance(blocks[0], ToolResult):
            self._event("output", blocks[0].text)
        else:
            self._add("tool", blocks)

    def _unsaid(self, kind: type[Text | Thinking], text: str) -> list[Block]:
        """Nothing, if the reply just before holds it."""
        last = self._current.messages[-1:]
        said = (b.text.strip() for m in last if m.role == "assistant" for b in m.blocks if isinstance(b, kind))
        return [] if text.strip() in said else prose(kind, text)

    def _event(self, kind: str, text: str) -> None:
        self._add("event", prose(Text, text), kind)

    def _add(self, role: Role, blocks: list[Block], kind: str | None = None) -> None:
        if blocks:
            self._current.messages.append(Message(role, blocks, self._time, self._key, kind=kind))
