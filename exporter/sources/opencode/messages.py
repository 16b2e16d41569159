"""Turns messages and their parts, of every generation, into the model's messages."""

import re
from collections.abc import Iterator

from msgspec import Struct

from exporter.model import Attachment, Block, Text, Thinking, ToolCall, ToolResult, Usage, conversation_id
from exporter.sources.common.builder import MessageBuilder, recast
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage

_QUIET_PARTS = ("step-start", "step-finish", "snapshot", "patch", "retry", "agent", "compaction")
_QUIET_MESSAGES = ("model-switched", "agent-switched", "location-switched", "idle")
# `opencode run` puts quotes around an argument that has a space in it.
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*', re.DOTALL)
# Plugins that send prompts of their own mark them in the text.
_PLUGINS = re.compile(
    r"\A\s*(?:\[SYSTEM DIRECTIVE: |<system-reminder>.*</system-reminder>\s*\Z)"
    r"|<!-- OMO_INTERNAL_INITIATOR -->\s*\Z|\A<!-- OMO_",
    re.S,
)
# A command is stored as its template, with no mark. Only the built-in one can be known.
_INIT = (
    "Please analyze this codebase and create an AGENTS.md file containing:\n1. Build",
    "Create or update `AGENTS.md` for this repository.\n\nThe goal is",
)
_INIT_ARGUMENTS = re.compile(r"^User-provided focus or constraints.*:\n((?s:.*?))\n*^## ", re.MULTILINE)
_TASK_MARKS = re.compile(
    r"\Atask_id: .*\n+|^</?task(?:_result|_error| id=.*)?>$\n?|\n*<task_metadata>\n.*\n</task_metadata>", re.M
)
_UNAVAILABLE = re.compile(r"\s*\[Attachment unavailable after migration: (.*)\]")


class StoredPiece(Struct):
    """A message or a part."""

    id: str
    type: str
    created: float
    data: Json
    path: str
    line: int | None
    seq: float | None = None
    """Only rows of 2.x have one."""
    parts: list["StoredPiece"] = []

    @property
    def is_summary(self) -> bool:
        """On a prompt, `summary` is an object that means something else."""
        return True in (self.data.get("summary"), dig(self.data, "metadata", "assistant", "summary"))


class OpenCodeReader:
    def __init__(self, source: str, notes: Notes) -> None:
        self.builder = MessageBuilder()
        self._source, self._notes = source, notes
        self._asked: list[Block] = []
        """The texts of the latest prompt."""
        self._overflowed = False
        """The request was too large. OpenCode then compacts, and sends that prompt again as a new message."""

    def read(self, record: StoredPiece, *, rewound: bool, inherited: bool) -> None:
        notes, builder, data = self._notes, self.builder, record.data
        builder.at(record.id, timestamp(record.created), rewound)
        match record.type:
            case "user":
                self._prompt(record)
            case "assistant":
                self._reply(record, inherited)
            case "compaction":
                builder.event("compaction", notes.text(data, "summary"))
                if not inherited:
                    builder.spend(_usage(notes.mapping(data, "tokens"), record, notes), *_model(data))
                self._error(data.get("error"))
            case "shell":
                output = data.get("output")
                builder.event("command", "!" + notes.text(data, "command"))
                builder.event("output", dig_text(output, "output") if isinstance(output, dict) else as_text(output))
            case "skill" | "synthetic" | "system":
                builder.event("context", _without_task_marks(notes.text(data, "text")))
            case kind if kind not in _QUIET_MESSAGES:
                if data:
                    notes.unknown("message", kind)
                builder.event("context", "\n\n".join(dig_text(part.data, "text") for part in record.parts))

    def _parts(self, record: StoredPiece) -> Iterator[Json]:
        notes, data = self._notes, record.data
        if record.seq is None:
            if not record.parts:
                yield from notes.mappings(data, "parts")
            for part in record.parts:
                notes.at(part.path, part.line)
                yield part.data
            notes.at(record.path, record.line)
        elif record.type == "user":
            text = notes.text(data, "text")
            yield {"type": "text", "text": _UNAVAILABLE.sub("", text)}
            yield from ({"type": "file", "name": name} for name in _UNAVAILABLE.findall(text))
            yield from (file | {"type": "file"} for file in notes.mappings(data, "files"))
        else:
            yield from notes.mappings(data, "content")

    def _prompt(self, record: StoredPiece) -> None:
        notes = self._notes
        blocks: list[Block] = []
        events: list[tuple[str, str]] = []
        injected: list[str] = []
        notices: list[Block] = []
        may_repeat, self._overflowed = self._overflowed, False
        for part in self._parts(record):
            match kind := part.get("type"):
                case "text" if part.get("synthetic"):
                    injected.append(_without_task_marks(notes.text(part, "text")))
                    blocks += prose(Text, dig_text(part, "metadata", "opencodeComment", "comment"))
                case "compaction":
                    self._overflowed = part.get("overflow") is True
                case "text" if part.get("ignored") or (
                    self.builder.messages and _PLUGINS.search(notes.text(part, "text"))
                ):
                    notices += prose(Text, notes.text(part, "text"))
                case "text":
                    text = notes.text(part, "text")
                    is_quoted = " " in text and (quoted := _QUOTED.fullmatch(text))
                    blocks += prose(Text, quoted[1].replace('\\"', '"') if is_quoted and quoted else text)
                case "file":
                    blocks.append(self._file(part))
                case "subtask":
                    command = f"/{name}" if (name := notes.text(part, "command")) else "@" + notes.text(part, "agent")
                    events.append(("command", f"{command}\n\n{notes.text(part, 'prompt')}"))
                case _ if kind not in _QUIET_PARTS:
                    notes.unknown("part", kind)
        # Files with nothing but injected text are a tool's, handed to a model that takes none in results.
        is_typed = not injected or any(isinstance(block, Text) for block in blocks) or "Called the Read" in injected[0]
        if is_typed and blocks:
            self._say(blocks, may_repeat)
            events.append(("notification", text_of(notices)))
        else:
            recast(self.builder.prompt(notices), "notification")
        for kind, text in events:
            self.builder.event(kind, text)
        self.builder.event("context", "\n\n".join(injected), *([] if is_typed else blocks))

    def _say(self, blocks: list[Block], may_repeat: bool) -> None:
        text = text_of(blocks)
        if text.startswith(_INIT):
            arguments = found[1] if (found := _INIT_ARGUMENTS.search(text)) else ""
            recast(self.builder.prompt([Text(f"/init {arguments}".strip())]), "command")
            self.builder.event("context", text, *files_of(blocks))
        elif may_repeat and self._asked and all(block in blocks for block in self._asked):
            recast(self.builder.prompt(blocks), "context")
        else:
            self._asked = [block for block in blocks if isinstance(block, Text)]
            self.builder.prompt(blocks)

    def _reply(self, record: StoredPiece, inherited: bool) -> None:
        notes, builder = self._notes, self.builder
        about = record.data | notes.mapping(metadata := notes.mapping(record.data, "metadata"), "assistant")
        model, provider = _model(about)
        steps: list[tuple[list[Block], list[tuple[ToolResult, list[Block], str | None]]]] = [([], [])]
        spent = Usage()
        for part in self._parts(record):
            kind = part.get("type")
            if kind in ("text", "reasoning") and steps[-1][0] and isinstance(steps[-1][0][-1], ToolCall):
                steps.append(([], []))  # early versions keep a whole turn in one message
            blocks, results = steps[-1]
            if kind in ("text", "reasoning"):
                blocks += prose(Text if kind == "text" else Thinking, notes.text(part, "text"))
            elif kind in ("tool", "tool-invocation"):
                part = _modern(notes.mapping(part, "toolInvocation")) if kind == "tool-invocation" else part
                blocks.append(call := self._call(part))
                results += self._results(call, part)
            elif kind == "file":
                blocks.append(self._file(part))
            elif kind == "source-url":
                blocks.append(Attachment(None, notes.text(part, "url")))
            elif kind == "step-finish":
                spent += _usage(notes.mapping(part, "tokens"), record, notes)
            elif kind not in _QUIET_PARTS:
                notes.unknown("part", kind)
        # The steps repeat the message's count, or where there are several, the message has only the last.
        own = _usage(notes.mapping(about, "tokens"), record, notes)
        usage = None if inherited else max(own, spent, key=lambda usage: usage.total)
        if record.is_summary or not steps[0][0]:
            builder.spend(usage, model, provider)
        if record.is_summary:
            builder.event("compaction", "\n\n".join(b.text for step in steps for b in step[0] if isinstance(b, Text)))
        elif steps[0][0]:
            for number, (blocks, results) in enumerate(steps):
                reply = builder.reply(blocks, model, None if number else usage)
                reply.provider = provider or None
                reply.tokens_are = "sum" if reply.usage and len(steps) > 1 else None
                for result, files, time in results:
                    builder.result(result, *files, time=time)
        self._error(about.get("error") or metadata.get("error"))

    def _call(self, part: Json) -> ToolCall:
        text, state = self._notes.text, self._notes.mapping(part, "state")
        id, name = text(part, "callID") or text(part, "id"), text(part, "tool") or text(part, "name")
        return ToolCall(id, name, tool_input(state.get("input")))

    def _results(self, call: ToolCall, part: Json) -> Iterator[tuple[ToolResult, list[Block], str | None]]:
        notes, state = self._notes, self._notes.mapping(part, "state")
        if (status := state.get("status")) not in ("completed", "error"):
            return
        content, metadata = notes.mappings(state, "content"), notes.mapping(state, "metadata")
        texts = [as_text(state.get("output")), *(notes.text(item, "text") for item in content)]
        if status == "error":
            texts += ["" if any(texts) else dig_text(metadata, "output"), _message(state.get("error"))]
        if code := metadata.get("exit"):
            texts.append(f"Exit code: {code}")
        child = dig_text(metadata, "sessionId") or dig_text(metadata, "sessionID")
        result = ToolResult(call.call_id, "\n".join(filter(None, texts)), status == "error" or bool(code))
        if call.name in ("task", "subagent"):
            result.text = _without_task_marks(result.text)
        result.child = conversation_id(self._source, child) if child and call.name in ("task", "subagent") else None
        files = [*notes.mappings(state, "attachments"), *(item for item in content if item.get("type") == "file")]
        ended = timestamp(dig(state, "time", "end") or dig(part, "time", "completed"))
        yield result, list(map(self._file, files)), ended

    def _file(self, part: Json) -> Block:
        """A file that was only mentioned keeps its name, and is never opened."""
        text = self._notes.text
        name, url = text(part, "filename") or text(part, "name"), text(part, "url") or text(part, "uri")
        if data := text(part, "data") or (url if url.startswith("data:") else ""):
            return self._notes.encoded_asset(data, text(part, "mime") or text(part, "mediaType"), name)
        return Attachment(None, name or url)

    def _error(self, error: object) -> None:
        if dig(error, "name") == "MessageAbortedError" or dig(error, "type") == "aborted":
            self.builder.event("interruption", _message(error))
        elif error:
            self.builder.event("error", _message(error))


def _without_task_marks(text: str) -> str:
    """A sub-agent's answer comes in tags, with its session's id."""
    return _TASK_MARKS.sub("", text).strip() if "<task_" in text else text


def _message(error: object) -> str:
    """Never the whole object, which can hold the headers of a response."""
    texts = (dig_text(error, *path) for path in ((), ("data", "message"), ("message",), ("name",), ("type",)))
    return next(filter(None, texts), "")


def _modern(invocation: Json) -> Json:
    """A tool of the earliest layout, as a part of the later ones."""
    status = "completed" if "result" in invocation else "running"
    state = {"status": status, "input": invocation.get("args"), "output": invocation.get("result")}
    return {"callID": invocation.get("toolCallId"), "tool": invocation.get("toolName"), "state": state}


def _model(about: Json) -> tuple[str, str]:
    """The model and its provider."""
    model = dig_text(about, "modelID") or dig_text(about, "model", "id")
    return model, dig_text(about, "providerID") or dig_text(about, "model", "providerID")


def _usage(tokens: Json, record: StoredPiece, notes: Notes) -> Usage:
    cache, reasoning = notes.mapping(tokens, "cache"), notes.count(tokens, "reasoning")
    usage = read_usage(tokens | cache, notes, "input", "output", "read", "write")
    # Whether `output` includes the reasoning depends on the version and the provider.
    is_apart = record.seq is not None or reasoning > usage.output or tokens.get("total") == usage.total + reasoning
    return usage + Usage(output=reasoning) if is_apart else usage
