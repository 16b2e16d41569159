"""Turns a session's entries into a conversation."""

from itertools import zip_longest

from exporter.model import Attachment, Block, Conversation, Text, ToolResult, conversation_id
from exporter.sources.common import anthropic
from exporter.sources.common.builder import MessageBuilder, recast
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage
from exporter.sources.openclaw import injected
from exporter.sources.openclaw.transcripts import TreeEntry

SOURCE_KEY = "openclaw"

_QUIET = ("session", "model_change", "thinking_level_change", "custom", "label", "leaf")
_NO_MODEL = ("delivery-mirror", "gateway-injected")


def conversation(entries: list[TreeEntry], facts: Json, notes: Notes) -> Conversation:
    header = next((entry.data for entry in entries if entry.data.get("type") == "session"), {})
    started = timestamp(header.get("timestamp"))
    reader = _EntryReader(notes, facts, facts.get("copied_until") or (started if header.get("parentSession") else None))
    for entry in entries:
        notes.at(entry.path, entry.line)
        with notes.guard():
            reader.read(entry)
    # The agent is polled all day. A poll is of interest only where something came of it.
    messages = [
        message
        for message, following in zip_longest(reader.builder.messages, reader.builder.messages[1:])
        if message.kind != injected.HEARTBEAT or (following and following.role == "assistant")
    ]
    return Conversation(
        SOURCE_KEY,
        facts.get("id") or dig_text(header, "id"),
        messages if any(message.role != "event" for message in messages) else [],
        title=facts.get("title") or reader.title,
        cwd=dig_text(header, "cwd") or None,
        started=started,
        usage=reader.builder.usage,
        parent=conversation_id(SOURCE_KEY, facts["parent"]) if "parent" in facts else None,
        forked_from=conversation_id(SOURCE_KEY, facts["forked_from"]) if "forked_from" in facts else None,
        details={"channel": facts["channel"]} if "channel" in facts else {},
    )


class _EntryReader:
    def __init__(self, notes: Notes, facts: Json, copied_until: str | None) -> None:
        self.builder = MessageBuilder()
        self.title = ""
        self._notes, self._children = notes, facts.get("children", {})
        self._copied_until = copied_until or ""
        """Older entries came from another window, which has spent their tokens."""
        self._awaits_task = "parent" in facts
        self._said: list[str] = []
        """The replies since the last prompt."""

    def read(self, entry: TreeEntry) -> None:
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
                self._result(message)
            case "role bashExecution":
                builder.event("command", "!" + notes.text(message, "command"))
                builder.event("output", notes.text(message, "output"))
            case "compaction" | "branch_summary" | "role compactionSummary" | "role branchSummary":
                builder.event("compaction", notes.text(message, "summary"))
            case "reset":
                builder.event("notification", f"Session reset ({notes.text(data, 'reason') or 'no reason given'})")
            case "custom_message" | "role custom" | "role system":
                text, files = self._content(message)
                builder.event("notification" if message.get("display") else "context", text, *files)
            case "session_info":
                self.title = notes.text(data, "name") or self.title
            case _ if kind not in _QUIET and message:
                notes.unknown("entry", kind)

    def _prompt(self, message: Json) -> None:
        text, files = self._content(message)
        if not files:  # newer versions keep only a reference
            media = dig_objects(message, "__openclaw", "media")
            names = (first_text(file, "fileName", "path", "url") for file in media)
            files = [Attachment(None, name) for name in names if name]
        texts, announced = injected.batch(text)
        for number, text in enumerate(texts):
            self._said_once(message, text, [] if number else files, announced)

    def _said_once(self, message: Json, text: str, files: list[Block], announced: bool) -> None:
        words, events, is_task = injected.prompt(text)
        if announced and not words and events:
            words = events.pop()[1]
        for kind, told in events:
            self.builder.event(kind, told)
        self._said = []
        is_task, self._awaits_task = is_task or self._awaits_task, self._awaits_task and not words
        is_carrier = message.get("runtimeContextCarrier") or dig(message, "__openclaw", "runtimeContextCarrier")
        is_relayed = dig(message, "provenance", "kind") in ("inter_session", "internal_system")
        if is_carrier or (is_relayed and not is_task):
            self.builder.event("context" if is_carrier else "notification", words, *files)
        elif announced:
            recast(self.builder.prompt([*prose(Text, words), *files]), "notification")
        else:
            self.builder.prompt([*prose(Text, words), *files])

    def _reply(self, message: Json, *, inherited: bool, rewound: bool) -> None:
        notes, model, counts = self._notes, self._notes.text(message, "model"), self._notes.mapping(message, "usage")
        usage = read_usage(counts, notes, "input", "output", "cacheRead", "cacheWrite")
        blocks: list[Block] = []
        for block in self._blocks(message):
            blocks += prose(Text, injected.reply(block.text)) if isinstance(block, Text) else [block]
        words = " ".join(text_of(blocks).split())
        # What is delivered to a channel is written once more, in pieces, and at times without the mirror's marks.
        is_mirror = model in _NO_MODEL
        repeats = any(words in said if is_mirror else words == said and not usage.total for said in self._said)
        if words and (repeats or (self._said[-1:] == [words] and self._follows_reply(rewound))):
            blocks = files_of(blocks)
        self._said.append(words)
        self.builder.reply(blocks, "" if is_mirror else model, None if inherited else usage)
        error = notes.text(message, "errorMessage")
        if message.get("stopReason") == "aborted":
            self.builder.event("interruption", error or "Interrupted")
        else:
            self.builder.event("error", error)

    def _follows_reply(self, rewound: bool) -> bool:
        return any(last.role == "assistant" and last.rewound == rewound for last in self.builder.messages[-1:])

    def _result(self, message: Json) -> None:
        text, files = self._content(message)
        details = message.get("details")
        failed = message.get("isError") or dig(details, "exitCode") or dig(details, "status") == "error"
        result = ToolResult(self._notes.text(message, "toolCallId"), text, bool(failed))
        if message.get("toolName") == "sessions_spawn":
            key = dig_text(details, "childSessionKey") or dig_text(embedded(text), "childSessionKey")
            result.child = conversation_id(SOURCE_KEY, self._children[key]) if key in self._children else None
        self.builder.result(result, *files)

    def _content(self, message: Json) -> tuple[str, list[Block]]:
        blocks = self._blocks(message)
        return text_of(blocks), files_of(blocks)

    def _blocks(self, message: Json) -> list[Block]:
        return anthropic.blocks(anthropic.parts(message, self._notes), self._notes)
