"""Turns a session's entries into messages."""

from abc import ABC, abstractmethod

from exporter.model import Block, ToolResult, Usage
from exporter.sources.common import anthropic
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.pi.tree import TreeEntry
from exporter.sources.common.prose import files_of, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage

_QUIET = (
    "session", "model_change", "thinking_level_change", "custom", "label", "leaf", "session_init", "mode_change",
    "ttsr_injection", "service_tier_change", "mcp_tool_selection", "credential_pin", "reset_boundary",
)  # fmt: skip


class EntryReader(ABC):
    def __init__(self, notes: Notes, copied_until: str | None) -> None:
        self.builder = MessageBuilder()
        self.title = ""
        self._notes = notes
        self._copied_until = copied_until or ""
        """Older entries came from another session, which has spent their tokens."""

    def read(self, entries: list[TreeEntry]) -> None:
        for entry in entries:
            self._notes.at(entry.path, entry.line)
            with self._notes.guard():
                self._entry(entry)

    @abstractmethod
    def _prompt(self, message: Json) -> None:
        """Each agent wraps the person's words in its own way."""

    @abstractmethod
    def _child(self, message: Json, text: str) -> str | None:
        """The sub-agent that a result tells of."""

    def _spoken(self, recorded: list[Block], model: str, usage: Usage, rewound: bool) -> tuple[list[Block], str]:
        """What to keep of a reply, and its model."""
        return recorded, model

    def _entry(self, entry: TreeEntry) -> None:
        notes, builder, data = self._notes, self.builder, entry.data
        message = notes.mapping(data, "message") if data.get("type") == "message" else data
        time = timestamp(message.get("timestamp")) or timestamp(data.get("timestamp"))
        builder.at(entry.id, time, entry.rewound)
        match kind := data.get("type") if message is data else f"role {message.get('role')}":
            case "role user":
                self._prompt(message)
            case "role assistant":
                self._reply(message, inherited=(time or "~") < self._copied_until, rewound=entry.rewound)
            case "role toolResult":
                if not self._result(message).child:  # a tool may ask a model itself; a sub-agent counts its own
                    self._spend(message, time)
            case "role bashExecution" | "role pythonExecution":
                code = notes.text(message, "code")
                builder.event("command", f"${code}" if code else "!" + notes.text(message, "command"))
                builder.event("output", notes.text(message, "output"))
            case "compaction" | "branch_summary" | "role compactionSummary" | "role branchSummary":
                builder.event("compaction", notes.text(message, "summary"))
                self._spend(message, time)
            case "reset":
                builder.event("notification", f"Session reset ({notes.text(data, 'reason') or 'no reason given'})")
            case "model_usage" | "usage":  # a request on the side, such as for the title or to keep the cache warm
                self._spend(message, time)
            case "custom_message" if data.get("customType") == "skill-prompt":
                skill = notes.mapping(data, "details")
                builder.event("command", f"/skill:{dig_text(skill, 'name')} {dig_text(skill, 'args')}")
                builder.event("context", self._content(message)[0])
            case "custom_message" | "role custom" | "role system" | "role developer" | "role hookMessage":
                text, files = self._content(message)
                builder.event("notification" if message.get("display") else "context", text, *files)
            case "role fileMention":
                mentioned = notes.mappings(message, "files")
                builder.event("context", "\n\n".join(f"{f.get('path')}\n{dig_text(f, 'content')}" for f in mentioned))
            case "session_info" | "title" | "title_change":
                self.title = notes.text(data, "name") or notes.text(data, "title") or self.title
            case _ if kind not in _QUIET and message:
                notes.unknown("entry", kind)

    def _reply(self, message: Json, *, inherited: bool, rewound: bool) -> None:
        notes, usage = self._notes, self._usage(message)
        blocks, model = self._spoken(self._blocks(message), notes.text(message, "model"), usage, rewound)
        provider = notes.text(message, "provider") if model else ""
        if blocks:
            self.builder.reply(blocks, model, None if inherited else usage).provider = provider or None
        elif not inherited:
            self.builder.spend(usage, model, provider)
        error = notes.text(message, "errorMessage")
        if message.get("stopReason") == "aborted":
            self.builder.event("interruption", error or "Interrupted")
        else:
            self.builder.event("error", error)

    def _spend(self, entry: Json, time: str | None) -> None:
        if (time or "~") >= self._copied_until:
            self.builder.spend(self._usage(entry), dig_text(entry, "model"), dig_text(entry, "provider"))

    def _usage(self, message: Json) -> Usage:
        counts = self._notes.mapping(message, "usage")
        return read_usage(counts, self._notes, "input", "output", "cacheRead", "cacheWrite")

    def _result(self, message: Json) -> ToolResult:
        text, files = self._content(message)
        details = message.get("details")
        failed = message.get("isError") or dig(details, "exitCode") or dig(details, "status") == "error"
        result = ToolResult(self._notes.text(message, "toolCallId"), text, bool(failed), self._child(message, text))
        self.builder.result(result, *files)
        return result

    def _content(self, message: Json) -> tuple[str, list[Block]]:
        blocks = self._blocks(message)
        return text_of(blocks), files_of(blocks)

    def _blocks(self, message: Json) -> list[Block]:
        return anthropic.blocks(anthropic.parts(message, self._notes), self._notes)
