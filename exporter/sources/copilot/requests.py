"""One request of a session: a prompt, and the response that it got."""

import re
from collections.abc import Iterator, Sequence

from exporter.model import Block, Message, Text, Thinking, Usage
from exporter.sources.common.dig import dig, dig_mapping, dig_objects, dig_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose
from exporter.sources.common.times import timestamp
from exporter.sources.copilot.calls import INVOCATION, Call, edit_call, is_edit, place_calls
from exporter.sources.copilot.content import Resources, location, markdown, plain, reference

_CANCELLED = 2
_PROSE = (None, "markdownContent", "markdownVuln")
_EDITS = ("textEditGroup", "notebookEditGroup")
_BOOKKEEPING = (
    *("prepareToolInvocation", "undoStop", "mcpServersStarting", "codeblockUri", "command", "extensions", "treeData"),
    *("progressMessage", "progressTask", "progressTaskSerialized", "clearToPreviousToolInvocation", "multiDiffData"),
    *("disabledClaudeHooks", INVOCATION),
)
_EVENTS = {
    **dict.fromkeys(("confirmation", "elicitation", "elicitationSerialized", "questionCarousel"), "question"),
    **dict.fromkeys(("externalEdit", "workspaceEdit"), "edit"),
    **dict.fromkeys(("info", "pullRequest"), "notification"),
    "warning": "warning",
    "hook": "hook",
}
_OPENING_FENCE = re.compile(r"(?:^|\n)`{3,}[\w+#-]*\n?\Z")
_CLOSING_FENCE = re.compile(r"\s*`{3,}[ \t]*(?:\n|\Z)")


def read_request(request: Json, number: int, rewound: bool, resources: Resources) -> list[Message]:
    notes = resources.notes
    key = notes.text(request, "requestId") or f"request-{number}"
    messages = list(_prompt(request, key, resources))
    with notes.guard():
        messages += _Response(key, resources).read(request)
    undone = request.get("shouldBeRemovedOnSend")
    for message in messages:
        message.rewound = rewound or (bool(undone) and not dig(undone, "afterUndoStop"))
    return messages


def _prompt(request: Json, key: str, resources: Resources) -> Iterator[Message]:
    notes, time = resources.notes, timestamp(request.get("timestamp"))
    message = request.get("message")
    message = {"text": message} if isinstance(message, str) else notes.mapping(request, "message")
    text = notes.text(message, "text") or "".join(map(_prompt_piece, notes.mappings(message, "parts")))
    blocks = prose(Text, text)
    attached = []
    for variable in notes.mappings(notes.mapping(request, "variableData"), "variables"):
        name, value = dig_text(variable, "name"), variable.get("value")
        if variable.get("kind") == "image" or variable.get("isImage"):
            blocks.append(resources.binary(value, dig_text(variable, "mimeType"), name))
        elif code := dig_text(variable, "code"):
            attached.append(f"Pasted {name}:\n\n{fence(code, dig_text(variable, 'language'))}")
        elif not variable.get("automaticallyAdded") and (name := (isinstance(value, dict) and location(value)) or name):
            attached.append(f"Attached {name}")
    if request.get("isSystemInitiated") or request.get("confirmation"):
        label = notes.text(request, "systemInitiatedLabel")
        blocks = [Text(label), *blocks] if label and label not in text else blocks
        yield Message(
            "event", blocks, time, key, kind="confirmation" if request.get("confirmation") else "notification"
        )
    elif text.startswith("/") and dig_text(message, "parts", 0, "kind") in ("slash", "subcommand", "prompt"):
        yield Message("event", blocks, time, key, kind="command")
    else:
        yield Message("user", blocks, time, key)
    if attached:
        yield Message("event", [Text("\n\n".join(dict.fromkeys(attached)))], time, f"{key}.context", kind="context")


def _prompt_piece(part: Json) -> str:
    agent, command = dig_text(part, "agent", "name"), dig_text(part, "command", "name")
    command = command or dig_text(part, "slashCommand", "command")
    return dig_text(part, "text") or (agent and f"@{agent}") or (command and f"/{command}")


class _Response:
    """The parts of a response as messages: a new step starts after each call and each event."""

    def __init__(self, key: str, resources: Resources) -> None:
        self._key, self._resources, self._notes = key, resources, resources.notes
        self._messages: list[Message] = []
        self._steps = 0
        self._pieces: list[str] = []
        self._kind: type[Text | Thinking] = Text

    def read(self, request: Json) -> list[Message]:
        notes = self._notes
        result = notes.mapping(request, "result")
        metadata = notes.mapping(result, "metadata")
        parts, rounds = _parts(request, notes), dig_objects(metadata, "toolCallRounds")
        calls = place_calls(parts, metadata, self._resources)
        shows_thinking = any(p.get("kind") == "thinking" and markdown(p).strip() for p in parts)
        # An edit that a call of the rounds made is that call's, with its old text too.
        has_edits = any(is_edit(call) for listed in calls.values() for call in listed) and bool(rounds)
        last_thoughts = [markdown(dig(step, "thinking", "text")) for step in rounds if not step.get("toolCalls")]
        last_call = max(calls, default=-1)
        for index, part in enumerate([{"kind": INVOCATION}, *parts], -1):
            with notes.guard():
                for call in calls.get(index, ()):
                    self._call(call, "" if shows_thinking else call.thinking)
                if index == last_call and not shows_thinking:
                    self._say(Thinking, "\n\n".join(last_thoughts))
                self._part(part, index, has_edits)
        if not any(part.get("kind") in _PROSE for part in parts):
            self._say(Text, "\n\n".join(filter(None, (dig_text(step, "response") for step in rounds))))
        self._flush()
        self._finish(request, result, metadata)
        return self._messages

    def _part(self, part: Json, index: int, has_edits: bool) -> None:
        kind = part.get("kind")
        if kind in _PROSE:
            self._say(Text, part["value"])
        elif kind == "inlineReference":
            self._say(Text, reference(part))
        elif kind == "thinking":
            self._say(Thinking, markdown(part) + "\n\n" if markdown(part) else "")
        elif kind in _EDITS:
            if not has_edits:
                self._call(edit_call(part, f"{self._key}.edit{index}"))
        elif isinstance(kind, str) and kind in _EVENTS:
            self._event(_EVENTS[kind], _event_text(part), f"{kind}{index}")
            if answers := _answers(part):
                self._messages.append(Message("user", [Text(answers)], key=f"{self._key}.answer{index}", kind="answer"))
        elif kind not in _BOOKKEEPING:
            self._notes.unknown("response part", kind)

    def _finish(self, request: Json, result: Json, metadata: Json) -> None:
        notes = self._notes
        replies = [message for message in self._messages if message.role == "assistant"]
        model = dig_text(metadata, "resolvedModel") if request.get("modelId") == "copilot/auto" else ""
        for reply in replies:
            reply.model = model or notes.text(request, "modelId").removeprefix("copilot/") or None
        counts = next(
            (c for c in (request, notes.mapping(result, "usage"), metadata) if c.get("promptTokens")), request
        )
        output = notes.count(counts, "completionTokens") or notes.count(counts, "outputTokens")
        # The request's own count of output adds up every call of the turn. Any other count is of the last call alone.
        usage = Usage(notes.count(counts, "promptTokens"), max(output, notes.count(request, "completionTokens")))
        if replies:
            replies[-1].time = timestamp(dig(request, "modelState", "completedAt"))
            replies[-1].usage = usage if usage.total else None
            calls = max(len(dig_objects(metadata, "toolCallRounds")), len(replies))
            replies[-1].tokens_are = "part" if calls > 1 or not usage.input else None
        summaries: Sequence[object] = dig_objects(metadata, "summaries") or [metadata.get("summary")]
        for number, summary in enumerate(summaries):
            self._event("compaction", dig_text(summary, "text") or dig_text(summary), f"summary{number}")
        error = notes.text(notes.mapping(result, "errorDetails"), "message")
        if request.get("isCanceled") or dig(request, "modelState", "value") == _CANCELLED:
            self._event("interruption", error or "Cancelled", "cancelled")
        else:
            self._event("error", error, "error")

    def _say(self, kind: type[Text | Thinking], text: str) -> None:
        """One sentence can span parts, so neighbours are joined with nothing between them."""
        if text:
            if kind is not self._kind:
                self._flush()
            self._kind = kind
            self._pieces.append(text)

    def _flush(self) -> None:
        if text := "".join(self._pieces).strip("\n").rstrip():
            self._add(self._kind(text))
        self._pieces = []

    def _add(self, block: Block) -> None:
        last = self._messages[-1] if self._messages else None
        if not last or last.role != "assistant":
            self._steps += 1
            self._messages.append(last := Message("assistant", [], key=f"{self._key}.{self._steps}"))
        last.blocks.append(block)

    def _call(self, call: Call, thinking: str = "") -> None:
        if thinking.strip():
            self._add(Thinking(thinking))  # ahead of the prose of its round, which is still in pieces
        self._flush()
        self._add(call.call)
        # Also with no result yet, so that the keys of later steps are the same once it is there.
        self._messages.append(Message("tool", call.outcome, key=f"{self._key}.{self._steps}.result"))

    def _event(self, kind: str, text: str, name: str) -> None:
        if text.strip():
            self._flush()
            self._messages.append(Message("event", [Text(text)], key=f"{self._key}.{name}", kind=kind))


def _parts(request: Json, notes: Notes) -> list[Json]:
    """The parts, with all prose as `{"value": text}`, and without the empty fences that frame an edit."""
    response = request.get("response")
    parts: list[Json] = []
    last, framed = None, False
    for part in [response] if isinstance(response, str) else notes.items(request, "response"):
        if not isinstance(part, str | dict):
            notes.wrong_type("response[]", part, "an object")
        elif isinstance(part, str) or part.get("kind") in _PROSE:
            text = markdown(dig(part, "content") or part)
            if not text and not isinstance(dig(part, "value"), str | dict):
                notes.wrong_type("value", dig(part, "value"), "text")
            if framed and last and (closing := _CLOSING_FENCE.match(text)) and _OPENING_FENCE.search(last["value"]):
                last["value"], text = _OPENING_FENCE.sub("\n\n", last["value"]), text[closing.end() :]
            last, framed = {"value": text}, False
            parts.append(last)
        else:
            framed = framed or part.get("kind") in ("codeblockUri", *_EDITS)
            parts.append(part)
    return parts


def _event_text(part: Json) -> str:
    fields = ("title", "message", "content", "description", "systemMessage", "stopReason")
    lines = [plain(part.get(field)) for field in fields]
    lines += [plain(q.get("message")) or plain(q.get("title")) for q in dig_objects(part, "questions")]
    lines += [
        location(part.get("uri")),
        *(location(e.get("newResource") or e.get("oldResource")) for e in dig_objects(part, "edits")),
    ]
    return "\n\n".join(filter(None, lines))


def _answers(part: Json) -> str:
    """What the person chose or typed in reply to the agent's questions."""
    if part.get("kind") != "questionCarousel":
        return ""
    lines = []
    for answer in dig_mapping(part, "data").values():
        values = answer.values() if isinstance(answer, dict) else [answer]
        chosen = [inner for value in values for inner in (value if isinstance(value, list) else [value])]
        lines.append(", ".join(as_text(value) for value in chosen if value not in (None, "")))
    return "\n\n".join(filter(None, lines))
