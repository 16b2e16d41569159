"""Kimi Code: one agent's journal."""

import re

from exporter.model import Expense, Message, Text, ToolCall
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.jsonl import records, tool_input
from exporter.sources.common.notes import Json
from exporter.sources.common.prose import prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.kimi.content import ContentReader, StreamedLog, prompt, result, unwrapped

_BOOKKEEPING = re.compile(
    r"(?:cron|full_compaction|micro_compaction|goal|interaction|interruptionReminder|llm|mcp|permission|plan|plugin"
    r"|prompt|runtime|staleGuard|task|token_counting|tools|\w+_mode)\..*|metadata|context\.update_token_count"
)
_NOTIFICATIONS = ("background_task", "task", "cron_job", "cron_missed")


class Journal(StreamedLog):
    """`original` is the session as Kimi CLI recorded it. It takes the place of the timeless copy at the start."""

    def __init__(self, content: ContentReader, original: list[Message]) -> None:
        super().__init__(content)
        self.messages += original
        self.cwd = ""
        self._in_copy = bool(original)
        self._turns = [index for index, message in enumerate(original) if message.role == "user"]
        self._accepted: list[Message] = []

    def read(self, part: Part) -> "Journal":
        for record in records(part, self._notes):
            with self._notes.guard():
                self._time = timestamp(record.get("time"))
                self._take(record)
        self.messages += self._accepted
        return self

    def _take(self, record: Json) -> None:
        notes = self._notes
        match kind := notes.text(record, "type"):
            case "context.append_message":
                self._in_copy = self._in_copy and not self._time
                if not self._in_copy:
                    self._message(notes.mapping(record, "message"))
            case "turn.prompt" | "turn.steer":  # it stands again as a message, unless the log ends first
                self._in_copy = False
                self._note_skills(record, "input")
                if dig_text(record, "origin", "kind") in ("", "user"):
                    self._accepted = prompt(self._content.blocks(record, "input"), self._time)
            case "context.append_loop_event":
                self._step(notes.mapping(record, "event"))
            case "usage.record":
                self._usage(record)
            case "config.update" | "profile.bind" | "llm.request":
                self.cwd = self.cwd or notes.text(record, "cwd") or dig_text(record, "environmentDisclosure", "cwd")
                self.agent_type = notes.text(record, "profileName") or self.agent_type
                self._model = notes.text(record, "modelAlias") or notes.text(record, "model") or self._model
            case "context.apply_compaction":
                summary = record.get("summary") or record.get("contextSummary")
                holder = summary if isinstance(summary, dict) else {"content": summary}
                self._event("compaction", "", *self._content.blocks(holder, "content"))
            case "context.clear":
                self._event("compaction", "The context was cleared.")
            case "turn.cancel":
                self._event("interruption", "The turn was cancelled.")
            case "turn.ended":
                self._event("error", dig_text(record, "error", "message"))
            case "context.undo":
                if count := min(notes.count(record, "count"), len(self._turns)):
                    for message in self.messages[self._turns[-count] :]:
                        message.rewound = True
                    del self._turns[-count:]
            case "forked":  # the session that it was copied from has counted these tokens
                for message in self.messages:
                    message.usage, message.also = None, []
            case _ if not _BOOKKEEPING.fullmatch(kind):
                notes.unknown("record", kind)

    def _message(self, message: Json) -> None:
        origin, content = self._notes.mapping(message, "origin"), self._content
        kind = dig_text(origin, "kind") or "user"
        is_task = kind == "system_trigger" and origin.get("name") == "subagent"
        self._note_skills(message, "content")
        if kind == "user" or is_task or message.get("role") != "user":
            found = content.messages(message, self._time)
            if any(each.role == "user" for each in found):
                self._turns.append(len(self.messages))
                self._accepted, self._reply = [], None
            self.messages += found
            return
        blocks = unwrapped(content.blocks(message, "content"))
        if origin.get("trigger") == "user-slash":
            self._turns.append(len(self.messages))
            name = dig_text(origin, "skillName") or dig_text(origin, "commandName")
            self._event("command", f"/{name}")
            if words := prose(Text, dig_text(origin, "skillArgs") or dig_text(origin, "commandArgs")):
                self.messages.append(Message("user", words, self._time))
        if kind == "shell_command":
            text = re.sub(r"</?bash-(?:input|stdout|stderr)>", "\n", text_of(blocks)).strip()
            self._event("command" if origin.get("phase") == "input" else "output", text)
        elif kind == "compaction_summary":
            self._event("compaction", "", *blocks)
        elif kind != "injection":  # reminders of the mode and the date, before every turn
            self._event("notification" if kind in _NOTIFICATIONS else "context", "", *blocks)

    def _note_skills(self, holder: Json, field: str) -> None:
        count = len(dig_objects(holder, "origin", "skillActivations"))
        self._content.skills.update(dig_text(part, "text") for part in dig_objects(holder, field)[:count])

    def _step(self, event: Json) -> None:
        notes, content = self._notes, self._content
        match kind := event.get("type"):
            case "step.begin":
                self._reply = None
            case "content.part":
                self._add_to_reply(content.part(notes.mapping(event, "part")))
            case "tool.call":
                given = tool_input(event.get("args"))
                self._add_to_reply(ToolCall(notes.text(event, "toolCallId"), notes.text(event, "name"), given))
            case "tool.result":
                told = notes.mapping(event, "result")
                blocks = content.blocks(told, "output") or prose(Text, notes.text(told, "message"))
                self.messages.append(
                    result(notes.text(event, "toolCallId"), blocks, told.get("isError") is True, self._time)
                )
            case "step.end":
                if self._reply:
                    self._reply.usage = content.usage(notes.mapping(event, "usage")) or self._reply.usage
            case _:
                notes.unknown("loop event", kind)

    def _usage(self, record: Json) -> None:
        """It names the model, and repeats the step's numbers, unless they are those of a compaction."""
        self._model = self._notes.text(record, "model") or self._model
        usage = self._content.usage(self._notes.mapping(record, "usage"))
        if self._reply and record.get("usageScope") == "session":
            if usage and usage != self._reply.usage:
                self._reply.also.append(Expense(usage))
        elif self._reply:
            self._reply.model, self._reply.usage = self._model, self._reply.usage or usage
