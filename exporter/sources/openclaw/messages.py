"""Turns a session's entries into a conversation."""

from itertools import zip_longest

from exporter.model import Attachment, Block, Conversation, Text, Thinking, ToolCall, ToolResult, Usage, conversation_id
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.turns import Turns
from exporter.sources.openclaw import injected
from exporter.sources.openclaw.transcripts import Entry

SOURCE_KEY = "openclaw"

_QUIET = ("session", "model_change", "thinking_level_change", "custom", "label", "leaf")
_NO_MODEL = ("delivery-mirror", "gateway-injected")


def conversation(entries: list[Entry], facts: Json, notes: Notes) -> Conversation:
    header = next((entry.data for entry in entries if entry.data.get("type") == "session"), {})
    started = timestamp(header.get("timestamp"))
    reader = _Reader(notes, facts, facts.get("copied_until") or (started if header.get("parentSession") else None))
    for entry in entries:
        notes.at(entry.path, entry.line)
        with notes.guard():
            reader.read(entry)
    # The agent is polled all day. A poll is of interest only where something came of it.
    messages = [
        message
        for message, following in zip_longest(reader.turns.messages, reader.turns.messages[1:])
        if message.kind != injected.HEARTBEAT or (following and following.role == "assistant")
    ]
    return Conversation(
        SOURCE_KEY,
        facts.get("id") or dig_text(header, "id"),
        messages if any(message.role != "event" for message in messages) else [],
        title=facts.get("title") or reader.title,
        cwd=dig_text(header, "cwd") or None,
        started=started,
        usage=reader.turns.usage,
        parent=conversation_id(SOURCE_KEY, facts["parent"]) if "parent" in facts else None,
        forked_from=conversation_id(SOURCE_KEY, facts["forked_from"]) if "forked_from" in facts else None,
        details={"channel": facts["channel"]} if "channel" in facts else {},
    )


class _Reader:
    def __init__(self, notes: Notes, facts: Json, copied_until: str | None) -> None:
        self.turns = Turns()
        self.title = ""
        self._notes, self._children = notes, facts.get("children", {})
        self._copied_until = copied_until or ""
        """Older entries came from another window, which has spent their tokens."""
        self._awaits_task = "parent" in facts
        self._said: list[str] = []
        """The replies since the last prompt."""

    def read(self, entry: Entry) -> None:
        notes, turns, data = self._notes, self.turns, entry.data
        message = notes.mapping(data, "message") if data.get("type") == "message" else data
        time = timestamp(message.get("timestamp")) or timestamp(data.get("timestamp"))
        turns.at(entry.id, time, entry.rewound)
        match kind := data.get("type") if message is data else f"role {message.get('role')}":
            case "role user":
                self._prompt(message)
            case "role assistant":
                self._reply(message, inherited=(time or "~") < self._copied_until, rewound=entry.rewound)
            case "role toolResult":
                self._result(message)
            case "role bashExecution":
                turns.event("command", "!" + notes.text(message, "command"))
                turns.event("output", notes.text(message, "output"))
            case "compaction" | "branch_summary" | "role compactionSummary" | "role branchSummary":
                turns.event("compaction", notes.text(message, "summary"))
            case "reset":
                turns.event("notification", f"Session reset ({notes.text(data, 'reason') or 'no reason given'})")
            case "custom_message" | "role custom" | "role system":
                text, files = self._content(message)
                turns.event("notification" if message.get("display") else "context", text, *files)
            case "session_info":
                self.title = notes.text(data, "name") or self.title
            case _ if kind not in _QUIET and message:
                notes.unknown("entry", kind)

    def _prompt(self, message: Json) -> None:
        text, files = self._content(message)
        words, events, is_task = injected.prompt(text)
        if not files:  # newer versions keep only a reference
            media = dig_objects(message, "__openclaw", "media")
            names = (dig_text(file, "fileName") or dig_text(file, "path") or dig_text(file, "url") for file in media)
            files = [Attachment(None, name) for name in names if name]
        for kind, told in events:
            self.turns.event(kind, told)
        self._said = []
        is_task, self._awaits_task = is_task or self._awaits_task, self._awaits_task and not words
        is_carrier = message.get("runtimeContextCarrier") or dig(message, "__openclaw", "runtimeContextCarrier")
        is_relayed = dig(message, "provenance", "kind") in ("inter_session", "internal_system")
        if is_carrier or (is_relayed and not is_task):
            self.turns.event("context" if is_carrier else "notification", words, *files)
        else:
            self.turns.prompt([*prose(Text, words), *files])

    def _reply(self, message: Json, *, inherited: bool, rewound: bool) -> None:
        notes, model, counts = self._notes, self._notes.text(message, "model"), self._notes.mapping(message, "usage")
        usage = Usage(*(notes.count(counts, name) for name in ("input", "output", "cacheRead", "cacheWrite")))
        blocks: list[Block] = []
        for block in self._blocks(message):
            blocks += prose(Text, injected.reply(block.text)) if isinstance(block, Text) else [block]
        words = " ".join(word for block in blocks if isinstance(block, Text) for word in block.text.split())
        # What is delivered to a channel is written once more, in pieces, and at times without the mirror's marks.
        is_mirror = model in _NO_MODEL
        repeats = any(words in said if is_mirror else words == said and not usage.total for said in self._said)
        if words and (repeats or (self._said[-1:] == [words] and self._follows_reply(rewound))):
            blocks = [block for block in blocks if not isinstance(block, Text)]
        self._said.append(words)
        self.turns.reply(blocks, "" if is_mirror else model, None if inherited else usage)
        error = notes.text(message, "errorMessage")
        if message.get("stopReason") == "aborted":
            self.turns.event("interruption", error or "Interrupted")
        else:
            self.turns.event("error", error)

    def _follows_reply(self, rewound: bool) -> bool:
        return any(last.role == "assistant" and last.rewound == rewound for last in self.turns.messages[-1:])

    def _result(self, message: Json) -> None:
        text, files = self._content(message)
        details = message.get("details")
        failed = message.get("isError") or dig(details, "exitCode") or dig(details, "status") == "error"
        result = ToolResult(self._notes.text(message, "toolCallId"), text, bool(failed))
        if message.get("toolName") == "sessions_spawn":
            key = dig_text(details, "childSessionKey") or dig_text(embedded(text), "childSessionKey")
            result.child = conversation_id(SOURCE_KEY, self._children[key]) if key in self._children else None
        self.turns.result(result, *files)

    def _content(self, message: Json) -> tuple[str, list[Block]]:
        blocks = self._blocks(message)
        texts = [block.text for block in blocks if isinstance(block, Text)]
        return "\n".join(texts), [block for block in blocks if not isinstance(block, Text)]

    def _blocks(self, message: Json) -> list[Block]:
        notes, blocks = self._notes, list[Block]()
        if isinstance(content := message.get("content"), str):
            return prose(Text, content)
        for block in notes.mappings(message, "content"):
            match kind := block.get("type"):
                case "text":
                    blocks += prose(Text, notes.text(block, "text"))
                case "thinking":
                    blocks += prose(Thinking, notes.text(block, "thinking"))
                case "toolCall" | "toolUse" | "tool_use":
                    given = tool_input(block.get("arguments", block.get("input")))
                    blocks.append(ToolCall(notes.text(block, "id"), notes.text(block, "name"), given))
                case "toolResult":
                    blocks += prose(Text, as_text(block.get("text") or block.get("content")))
                case "image" | "audio" | "video" | "file":
                    data, url = notes.text(block, "data") or dig_text(block, "source", "data"), notes.text(block, "url")
                    if data or url.startswith("data:"):
                        blocks.append(notes.encoded_asset(data or url, notes.text(block, "mimeType")))
                    else:
                        blocks.append(Attachment(None, url or str(kind)))
                case _:
                    notes.unknown("block", kind)
        return blocks
