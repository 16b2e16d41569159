"""Kimi CLI: the wire log, which is the full record, and the context files, which serve where it is missing."""

import re

from exporter.model import Block, Message, Text, ToolCall
from exporter.sources.common import openai
from exporter.sources.common.base import Part
from exporter.sources.common.jsonl import records, tool_input
from exporter.sources.common.notes import Json
from exporter.sources.common.prose import prose, text_of
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.tokens import add_usage
from exporter.sources.kimi.content import ContentReader, StreamedLog, prompt, result

_BOOKKEEPING = re.compile(r"TurnEnd|CompactionBegin|StepRetry|ToolCallRequest|(?:Approval|Question|Hook|MCP).*")
_COMMAND = re.compile(r"/(?:init|compact|clear|reset|yolo|afk|plan|add-dir|export|import)(?:\s.*)?", re.DOTALL)
_NO_PAUSE = 0.5
"""In seconds."""


class Wire(StreamedLog):
    def __init__(self, content: ContentReader) -> None:
        super().__init__(content)
        self.children: dict[str, Wire] = {}
        self.parent_call = ""
        self._calls: list[tuple[ToolCall, list[str]]] = []
        self._previous: tuple[str, float] = ("", 0)
        """The type and time of the record before."""
        self._in_flow = False

    def read(self, part: Part) -> "Wire":
        for record in records(part, self._notes):
            if record.get("type") != "metadata":
                with self._notes.guard():
                    self._take(self._notes.mapping(record, "message"), timestamp(record.get("timestamp")))
        self._finish()
        return self

    def _finish(self) -> None:
        for call, pieces in self._calls:
            call.input = tool_input("".join(pieces))
        for child in self.children.values():
            child._finish()

    def _take(self, message: Json, time: str | None) -> None:
        notes, content = self._notes, self._content
        payload, self._time = notes.mapping(message, "payload"), time
        match kind := notes.text(message, "type"):
            case "TurnBegin" | "SteerInput":
                blocks, self._reply = content.blocks(payload, "user_input"), None
                if _COMMAND.fullmatch(text_of(blocks)):
                    self.messages.append(Message("event", blocks, time, kind="command"))
                else:
                    self._prompt(prompt(blocks, time), in_flow=kind == "TurnBegin" and self._is_flow_step(blocks))
            case "StepBegin":
                self._reply = None
            case "ContentPart" | "TextPart" | "ThinkPart" | "ImageURLPart":
                self._add_to_reply(content.part(payload))
            case "ToolCall":
                self._add_to_reply(call := openai.call(payload, notes))
                self._calls.append((call, [notes.text(notes.mapping(payload, "function"), "arguments")]))
            case "ToolCallPart":
                if self._calls:
                    self._calls[-1][1].append(notes.text(payload, "arguments_part"))
            case "ToolResult":
                value = notes.mapping(payload, "return_value")
                blocks, failed = content.blocks(value, "output"), value.get("is_error") is True
                remark = notes.text(value, "message")
                if failed or not text_of(blocks) or "truncated" in remark:  # else it only says that all went well
                    blocks += prose(Text, remark)
                self.messages.append(result(notes.text(payload, "tool_call_id"), blocks, failed, time))
            case "StatusUpdate":
                if self._reply and (usage := content.usage(notes.mapping(payload, "token_usage"))):
                    add_usage(self._reply, usage)
            case "SubagentEvent":
                call_id = notes.text(payload, "parent_tool_call_id") or notes.text(payload, "task_tool_call_id")
                child = self.children.setdefault(notes.text(payload, "agent_id") or call_id, Wire(content))
                child.parent_call, child.agent_type = child.parent_call or call_id, notes.text(payload, "subagent_type")
                child._take(notes.mapping(payload, "event"), time)
            case "CompactionEnd":
                self._event("compaction", "The context was compacted.")
            case "StepInterrupted":
                self._event("interruption", "The step was interrupted.")
            case "Notification":
                self._event("notification", f"{notes.text(payload, 'title')}\n{notes.text(payload, 'body')}".strip())
            case "BtwBegin":  # a side question has keys of its own, since it opens no turn
                key = f"btw-{notes.text(payload, 'id')}"
                self.messages.append(
                    Message("event", [Text(f"/btw {notes.text(payload, 'question')}")], time, key, kind="command")
                )
            case "BtwEnd":
                key = f"btw-{notes.text(payload, 'id')}.1"
                self.messages.append(Message("assistant", prose(Text, notes.text(payload, "response")), time, key))
            case "PlanDisplay":
                self._event("context", notes.text(payload, "content").strip())
            case _ if not _BOOKKEEPING.fullmatch(kind):
                notes.unknown("record", kind)
        self._previous = kind, epoch(time)

    def _prompt(self, messages: list[Message], *, in_flow: bool) -> None:
        for message in messages:
            if in_flow:
                message.kind = "context"  # it becomes an event once it has its key
        self.messages += messages

    def _is_flow_step(self, blocks: list[Block]) -> bool:
        """A flow, or the loop that repeats a prompt, runs turns of its own inside the person's, with no pause."""
        kind, time = self._previous
        if epoch(self._time) - time > _NO_PAUSE or kind not in ("TurnBegin", "TurnEnd"):
            self._in_flow = False
        elif kind == "TurnBegin" and self.messages:
            outer = self.messages[-1].blocks
            self._in_flow = outer == blocks or text_of(outer).startswith("/flow:")
        return self._in_flow


def read_contexts(parts: list[Part], content: ContentReader) -> list[Message]:
    """From the oldest file to the present one. Each starts with some of the one before, which is taken once."""
    messages: list[Message] = []
    before: list[Message] = []
    for part in parts:
        rows: list[Message] = []
        for row in records(part, content.notes):
            with content.notes.guard():
                rows += content.messages(row)
        # Going back to a checkpoint keeps the start of the context, and compaction keeps its end.
        same = next(
            (i for i, (a, b) in enumerate(zip(before, rows, strict=False)) if a != b), min(len(before), len(rows))
        )
        if rows and rows[0].kind == "compaction" and not same:
            kept = max(
                n
                for n in range(min(len(before), len(rows) - 1, 200) + 1)
                if rows[1 : n + 1] == before[len(before) - n :]
            )
            messages += [rows[0], *rows[kept + 1 :]]
        else:
            messages += rows[same:]
        before = rows
    return messages


def joined(wire: list[Message], context: list[Message]) -> list[Message]:
    """The wire log, with what only the context has: summaries, and the turns from before there was a log."""
    first = next((message for message in wire if message.role == "user"), None)
    if first is None:
        return context or wire
    starts = (i for i, m in enumerate(context) if m.role == "user" and text_of(m.blocks) == text_of(first.blocks))
    start = next(starts, 0)
    summaries = [message for message in context[start:] if message.kind == "compaction"]
    for event, summary in zip((m for m in reversed(wire) if m.kind == "compaction"), reversed(summaries), strict=False):
        event.blocks += summary.blocks
    return context[:start] + wire if any(message.role == "user" for message in context[:start]) else wire
