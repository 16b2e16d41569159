"""Turns a session's stream of updates, an extension of the Agent Client Protocol, into messages."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import astuple

from exporter.model import Attachment, Block, Message, Text, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.common import anthropic
from exporter.sources.common.builder import ContentKeys, MessageBuilder, linked, rewind
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_text, first_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import add_usage, read_usage, without_cached

SOURCE_KEY = "grok"

_QUIET = (
    "plan", "available_commands_update", "current_mode_update", "config_option_update", "session_", "usage_update",
    "diff_review", "auto_", "memory_", "feedback_request", "relay_sync_status", "hook", "plugin", "last_turn_summary",
    "compaction_checkpoint", "task_", "subagent_", "scheduled_task_", "monitor_event", "model_", "image_",
    "tool_call_delta_chunk", "workflow_updated", "goal_updated", "pending_interaction", "interaction_resolved",
    "response_", "reasoning_completed", "retry_state",
)  # fmt: skip
"""How the names of updates begin that only change the screen, or repeat what another says."""
_OUTPUT_FIELDS = ("output_for_prompt", "text", "content", "output", "message", "summary_for_prompt")


def usage(turn: Json, notes: Notes) -> Usage:
    fields = ("inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens")
    return without_cached(read_usage(notes.mapping(turn, "usage"), notes, *fields))


class UpdateReader:
    def __init__(self, children: dict[str, list[int]], copied_until: str, notes: Notes) -> None:
        self._builder = MessageBuilder()
        self._children, self._copied_until, self._notes = children, copied_until, notes
        self._keys = ContentKeys()
        self._model = ""
        self._open: Message | None = None
        """The message that the next chunk continues."""
        self._prompt_index: int | None = None
        self._prompts: list[tuple[int, int]] = []
        """The number that Grok gave each prompt on the live branch, and its place among the messages."""
        self._turn_start = 0
        self._calls: dict[str, ToolCall] = {}
        self._delegated = Usage()

    def read(self, records: Iterable[Json]) -> MessageBuilder:
        for record in records:
            with self._notes.guard():
                params = dig_mapping(record, "params") or record
                time = timestamp(dig(params, "_meta", "agentTimestampMs") or record.get("timestamp"))
                self._builder.at(dig_text(params, "_meta", "eventId") or self._keys.of(record), time)
                self._update(self._notes.mapping(params, "update"))
        for message in self._builder.messages:
            message.blocks = [b for b in message.blocks if not isinstance(b, Text | Thinking) or b.text.strip()]
        return self._builder

    def _update(self, update: Json) -> None:
        notes = self._notes
        match kind := notes.text(update, "sessionUpdate"):
            case "user_message_chunk":
                self._prompt(update)
            case "agent_message_chunk":
                self._add("assistant", self._blocks(notes.mapping(update, "content")))
            case "agent_thought_chunk":
                self._add("assistant", [Thinking(dig_text(update, "content", "text"))])
            case "tool_call" | "tool_call_update":
                self._call(update)
            case "turn_completed":
                self._end_turn(update)
            case "rewind_marker":
                self._rewind(notes.count(update, "target_prompt_index"))
            case "auto_compact_completed":
                self._event("compaction", notes.text(update, "summary_preview") or "The context was compacted.")
            case "retry_state" if update.get("type") in ("failed", "exhausted"):
                self._event("error", first_text(update, "message", "reason"))
            case "subagent_finished":
                self._delegated += Usage(*self._children.get(notes.text(update, "child_session_id"), ()))
            case "model_changed":
                self._model = dig_text(update, "model_id") or self._model
            case _ if not kind.startswith(_QUIET):
                notes.unknown("update", kind)

    def _prompt(self, update: Json) -> None:
        content = self._notes.mapping(update, "content")
        marks = dig_mapping(update, "_meta") | dig_mapping(content, "_meta")
        self._model = dig_text(marks, "modelId") or self._model
        index = marks.get("promptIndex")
        if isinstance(index, int) and index != self._prompt_index:
            self._open, self._prompt_index = None, index
            self._prompts.append((index, len(self._builder.messages)))
        shown = dig_text(marks, "displayText")
        blocks: list[Block] = [Text(shown)] if shown else self._blocks(content)
        if command := dig_text(marks, "bash_command"):
            self._event("command", f"!{command}")
        elif marks.get("hideFromScrollback"):
            self._event("notification", text_of(blocks))
        elif marks.get("hostTurn") or (shown.startswith("/") and shown != content.get("text")):
            self._event("command", text_of(blocks))
        else:
            self._add("user", blocks)
            self._put_before_its_error()

    def _put_before_its_error(self) -> None:
        """A request that fails at once is logged ahead of the prompt that made it."""
        messages = self._builder.messages
        if len(messages) - 2 == self._turn_start and messages[-2].kind == "error" and messages[-1].role == "user":
            messages[-2:] = messages[-1], messages[-2]

    def _add(self, role: str, blocks: list[Block]) -> None:
        if self._open is None or self._open.role != role or not self._open.blocks:
            builder = self._builder
            self._open = builder.prompt(blocks) if role == "user" else builder.reply(blocks, self._model)
            return
        for block in blocks:
            last = self._open.blocks[-1]
            is_streamed = role == "assistant" and type(block) is type(last)
            if is_streamed and isinstance(block, Text | Thinking) and isinstance(last, Text | Thinking):
                last.text += block.text
            else:
                self._open.blocks.append(block)

    def _event(self, kind: str, text: str) -> None:
        self._open = None
        self._builder.event(kind, text)

    def _blocks(self, content: Json) -> list[Block]:
        match content.get("type"):
            case "text":
                return [Text(self._notes.text(content, "text"))]
            case "resource_link" | "resource":
                return [Attachment(None, first_text(content, "name", "uri") or dig_text(content, "resource", "uri"))]
        return anthropic.blocks([content], self._notes)

    def _call(self, update: Json) -> None:
        notes, id = self._notes, self._notes.text(update, "toolCallId")
        if id not in self._calls:
            name = dig_text(update, "_meta", "x.ai/tool", "name") or notes.text(update, "title")
            self._calls[id] = ToolCall(id, name, {})
            self._add("assistant", [self._calls[id]])
        call = self._calls[id]
        call.input = call.input or tool_input(update.get("rawInput"))
        if update.get("status") not in ("completed", "failed"):
            return
        raw = _without_variant(update.get("rawOutput"))
        if plan := dig_text(raw, "plan_content"):  # the model wrote it to a file, and only the result repeats it
            call.input = call.input | {"plan": plan}
        shown = [part for part in notes.mappings(update, "content") if part.get("type") == "content"]
        blocks = [block for part in shown for block in self._blocks(notes.mapping(part, "content"))]
        text = text_of(blocks) or _output(raw)
        failed = update["status"] == "failed" or (call.name.startswith("run_terminal") and dig(raw, "exit_code"))
        started = (child for child in self._children if child in text or child == dig(raw, "subagent_id"))
        child = next(started, None) if call.name in ("spawn_subagent", "task", "Task") else None
        self._open = None
        self._builder.result(ToolResult(id, text, bool(failed), linked(SOURCE_KEY, child)), *files_of(blocks))

    def _end_turn(self, update: Json) -> None:
        builder, reason = self._builder, update.get("stop_reason")
        turn = builder.messages[self._turn_start :]
        spent = usage(update, self._notes)
        # A turn's count includes the sub-agents that ended in it, which have their own.
        own = [whole - part for whole, part in zip(astuple(spent), astuple(self._delegated), strict=True)]
        spent = Usage(*own) if min(own) >= 0 else spent
        replies = [message for message in turn if message.role == "assistant"]
        if (builder.time or "~") >= self._copied_until and builder.charge(spent) and replies:
            add_usage(replies[-1], spent)
            replies[-1].tokens_are = "sum" if len(replies) > 1 else None
        if reason == "cancelled":
            self._event("interruption", "Interrupted")
        elif reason == "error" and not any(message.kind == "error" for message in turn):
            self._event("error", self._notes.text(update, "agent_result"))
        self._open, self._turn_start, self._delegated = None, len(builder.messages), Usage()

    def _rewind(self, target: int) -> None:
        dropped = [place for index, place in self._prompts if index >= target]
        if dropped:
            rewind(self._builder.messages[min(dropped) :])
        self._prompts = [(index, place) for index, place in self._prompts if index < target]
        self._open = self._prompt_index = None


def _without_variant(raw: Any) -> Any:
    """`{"type": "ListDir", "Content": {…}}` is what stands under `Content`."""
    if isinstance(raw, dict):
        raw = {name: value for name, value in raw.items() if name != "type"}
        if len(raw) == 1 and next(iter(raw))[:1].isupper():
            return next(iter(raw.values()))
    return raw or None


def _output(raw: Any) -> str:
    """Some tools log their output as a list of bytes."""
    printed = [byte for name in ("stdout", "output") for byte in dig_list(raw, name) if byte in range(256)]
    return first_text(raw, *_OUTPUT_FIELDS) or bytes(printed).decode(errors="replace") or as_text(raw)
