"""Reads a session's log, in formats 0 to 4, more leniently than DSH does."""

import re
from collections.abc import Iterator, Mapping

from exporter.model import Block, Conversation, Message, Role, Text, ToolCall, ToolResult, conversation_id
from exporter.sources.common.base import Part
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.jsonl import records, tool_input
from exporter.sources.common.notes import REPORT_IT, Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import CAMEL_CASE, read_usage
from exporter.sources.dsh import content
from exporter.sources.dsh.layout import EXPORTED, SOURCE_KEY, generation

NEWEST_FORMAT = 4

_BOOKKEEPING = re.compile(
    r"(?:agent|agent-preset|approval|compaction|feedback|goal|hook|llm|model|permission|plan|request|sandbox|schedule"
    r"|step|subagent|system|team|tool-workflow|web)/.*|turn/start|todo/write|session/title-llm-request"
)
_STANDING = ("runtime-context", "skill-catalog", "agent-instructions", "@deepseek-ai/dsh-system-prompt")
_NOTIFICATIONS = ("subagent-report", "subagent-settled", "team-message", "coordinator")
_ENDINGS = {
    "aborted": ("interruption", "The turn was stopped."),
    "interrupted": ("interruption", "The turn was interrupted."),
    "blocked": ("error", "The turn was blocked."),
    "max-tokens": ("error", "The reply reached the limit of tokens."),
    "error": ("error", "The turn failed."),
}


def parse(parts: list[Part], notes: Notes) -> Iterator[Conversation]:
    """From the newest generation that can be read, since each holds all of the one before."""
    generations = [(number, part) for part in parts if (number := generation(part.name)) is not None]
    objects = {part.name: part for part in parts}
    for number in sorted({number for number, _ in generations}, reverse=True):
        found = [_LogReader(part, objects, notes).read() for each, part in generations if each == number]
        if found := [conversation for conversation in found if conversation.messages]:
            yield from found
            return


class _LogReader:
    def __init__(self, part: Part, objects: Mapping[str, Part], notes: Notes) -> None:
        self._part, self._objects, self._notes = part, objects, notes
        self._session = Conversation(SOURCE_KEY, part.path.split("/")[-2], [])
        self._builder = MessageBuilder()
        self._messages = self._session.messages = self._builder.messages
        self._seed = 0
        self._is_copy = self._awaits_seed_end = False
        self._model: str | None = None
        self._calls: set[str] = set()
        self._chunks: list[Json] = []
        self._step = self._summary = ""

    def read(self) -> Conversation:
        position = 0
        for record in records(self._part, self._notes):
            with self._notes.guard():
                kind = self._notes.text(record, "type")
                if kind == "session":
                    self._header(record)
                    continue
                number, data = record.get("seq", record.get("seq0")), self._notes.mapping(record, "data")
                first = number if isinstance(number, int) else position
                position = first + (len(data.get("texts") or data.get("args") or "") if kind in content.RUNS else 1)
                if first >= self._seed:
                    self._builder.at("", timestamp(record.get("time", record.get("time0"))))
                    self._record(kind, record, data)
        self._flush_chunks(live=True)
        if self._is_copy:
            self._session.started = None
        return self._session

    def _header(self, header: Json) -> None:
        notes, session = self._notes, self._session
        if (version := notes.count(header, "version")) > NEWEST_FORMAT:
            notes.problem(f"format {version} is newer than this convexport knows", REPORT_IT, "unknown version")
        session.native_id = notes.text(header, "id") or session.native_id
        session.cwd, session.started = notes.text(header, "cwd") or None, timestamp(header.get("createdAt"))
        self._seed, self._awaits_seed_end = notes.count(header, "seedLength"), "importedSource" in header
        if preset := notes.text(header, "agentPreset"):
            session.details["agent_type"] = preset
        parent = notes.text(header, "parentSession")
        if original := _archived_id(session.native_id):
            session.forked_from = original
        elif parent and (header.get("origin") == "subagent" or notes.count(header, "delegationDepth")):
            session.parent = conversation_id(SOURCE_KEY, parent)
        elif parent:
            session.forked_from = _archived_id(parent) or conversation_id(SOURCE_KEY, parent)
        elif imported := notes.text(header, "importedSourceId"):
            session.forked_from = conversation_id(notes.text(header, "importedSource"), imported)

    def _record(self, kind: str, record: Json, data: Json) -> None:
        notes = self._notes
        message = notes.mapping(data, "message") or data
        if dig_text(message, "id").startswith(EXPORTED):
            self._drop_copy()
        elif kind == "assistant/chunk" or kind in content.RUNS:
            self._chunks.append(record)
        elif kind in ("user/message", "steering/message", "developer/message", "context/message"):
            self._prompt(kind, message, replaces=isinstance(record.get("surfaceOp"), dict))
        elif kind == "assistant/message":
            self._chunks.clear()
            self._reply(message, data, self._builder.time)
        elif kind == "assistant/attempt":
            self._chunks = notes.mappings(data, "stream")
            self._flush_chunks()
        elif kind == "tool/result":
            if not isinstance(record.get("surfaceOp"), dict):  # else a pruned copy
                self._result(message, failed=bool(data.get("error")))
        elif kind == "tool/call":
            self._call(notes.text(data, "callId"), data)
        elif kind.startswith(("tool/code-dispatch", "tool/ptc-dispatch")):
            self._call(call := notes.text(data, "subCallId"), data)
            if not kind.endswith("-start"):
                self._result(data | {"callId": call})
        elif kind == "session/end-seed":
            if self._awaits_seed_end or data.get("inherited") is True:
                self._drop_copy()
                self._session.title = self._session.title if self._awaits_seed_end else ""
            self._awaits_seed_end = False
        else:
            self._other(kind, data)

    def _other(self, kind: str, data: Json) -> None:
        notes = self._notes
        if kind in ("step/start", "step/end", "turn/end", "llm/retry"):
            self._flush_chunks()
        if kind == "step/start":
            self._step = f"step-{data.get('turn')}-{data.get('step')}"
        elif kind == "request/header":
            self._model = dig_text(data, "header", "config", "model") or self._model
        elif kind == "session/title":
            # A fallback is the first few words, which could end in the middle of a secret.
            if dig(data, "source", "kind") != "fallback":
                self._session.title = notes.text(data, "title")
        elif kind == "subagent/descriptor":
            self._session.title = self._session.title or notes.text(data, "label")
        elif kind == "compaction/summary":
            blocks = self._blocks(data, "summary")
            self._summary = text_of(blocks)
            self._add("event", blocks, notes.text(data, "compactionId"), "compaction")
        elif kind == "command/run":
            self._event("command", f"/{notes.text(data, 'name')} {notes.text(data, 'args').strip()}".strip())
        elif kind == "command/done":
            self._event("error" if data.get("kind") == "error" else "output", notes.text(data, "text"))
        elif kind == "llm/retry":
            self._event("error", dig_text(data, "failure", "message"))
        elif kind == "todo/write":
            if not any(isinstance(b, ToolCall) and "todos" in b.input for m in self._messages[-20:] for b in m.blocks):
                todos = notes.mappings(data, "todos")
                self._event("context", "\n".join(f"[{t.get('status')}] {notes.text(t, 'content')}" for t in todos))
        elif kind == "turn/end":
            if ending := _ENDINGS.get(dig_text(data, "reason", "kind")):
                told = (dig_text(data, "reason", *path, "message") for path in (("error",), ("failure",), ()))
                self._event(ending[0], next(filter(None, told), ending[1]))
        elif not _BOOKKEEPING.fullmatch(kind):
            notes.unknown("event", kind)

    def _prompt(self, kind: str, message: Json, replaces: bool) -> None:
        source, id = self._notes.mapping(message, "source"), self._notes.text(message, "id")
        origin = dig_text(source, "plugin") or dig_text(source, "kind") or "user"
        if origin in _STANDING:
            return
        blocks = self._blocks(message, "content")
        if replaces or origin in ("compact", "compact-checkpoint"):
            if not self._summary or self._summary not in text_of(blocks):
                self._add("event", blocks, id, "compaction")
        elif origin == "user" and kind in ("user/message", "steering/message"):
            self._add("user", blocks, id)
        else:
            self._add("event", blocks, id, "notification" if origin in _NOTIFICATIONS else "context")

    def _reply(self, message: Json, data: Json, time: str | None) -> None:
        blocks = self._blocks(message, "content")
        self._calls = {block.call_id for block in blocks if isinstance(block, ToolCall)}
        model = dig_text(message, "source", "model") or dig_text(data, "provenance", "model") or self._model
        # By its step, which a reply that was archived half streamed shares with the whole one.
        key = f"step-{data['turn']}-{data.get('step')}" if "turn" in data else self._step
        counts = self._notes.mapping(data, "usage")
        usage = read_usage(counts, self._notes, *CAMEL_CASE) if counts else None
        provider = dig_text(message, "source", "provider") or dig_text(data, "provenance", "provider") or None
        self._builder.add(Message("assistant", blocks, time, key, model, usage, provider=provider))

    def _flush_chunks(self, live: bool = False) -> None:
        if chunks := self._chunks:
            self._chunks = []
            time = timestamp(chunks[0].get("time", chunks[0].get("time0")))
            self._reply(content.streamed(chunks, live, self._notes), {}, time)

    def _call(self, id: str, data: Json) -> None:
        self._flush_chunks()
        if id not in self._calls:
            self._calls.add(id)
            call = ToolCall(id, self._notes.text(data, "name"), tool_input(data.get("arguments")))
            self._add("assistant", [call], f"call-{id}")

    def _result(self, message: Json, failed: bool = False) -> None:
        wrapped = [block for block in self._notes.mappings(message, "content") if block.get("type") == "tool-result"]
        for result in wrapped or [message]:
            call = dig_text(result, "toolCallId") or dig_text(result, "callId") or dig_text(message, "source", "callId")
            blocks = self._blocks(result, "content")
            told = ToolResult(call, text_of(blocks), failed or result.get("isError") is True)
            self._add("tool", [told, *files_of(blocks)], self._notes.text(message, "id") or f"result-{call}")

    def _drop_copy(self) -> None:
        """Everything so far came from another conversation."""
        self._messages.clear()
        self._chunks.clear()
        self._is_copy = True

    def _blocks(self, holder: Json, field: str) -> list[Block]:
        return content.blocks(holder, field, self._objects, self._notes)

    def _event(self, kind: str, text: str) -> None:
        self._add("event", prose(Text, text), "", kind)

    def _add(self, role: Role, blocks: list[Block], key: str, kind: str | None = None) -> None:
        self._builder.add(Message(role, blocks, key=key, kind=kind))


def _archived_id(session: str) -> str | None:
    """The conversation that a session was exported from."""
    return found[1] if (found := re.fullmatch(EXPORTED + "([0-9a-f]{16})(?:-[0-9a-f]{8})?", session)) else None
