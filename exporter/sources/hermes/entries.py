"""Reads one message, whether it is a row of the database or a record of a file."""

import re
from collections.abc import Iterator

from msgspec import Struct

from exporter.model import Block, Role, Text, Thinking, ToolResult
from exporter.sources.common import openai
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig_objects, dig_text, embedded
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.hermes import injected

_LIST_MARK = "\0json:"
_THINKING = re.compile(r"\s*<(think|REASONING_SCRATCHPAD)>(.*?)</\1>\s*", re.DOTALL)
_PLACEHOLDER = re.compile(r"\[screenshot\]|\[Attached image[^\]\n]*\]")


class StoredMessage(Struct):
    role: Role
    blocks: list[Block]
    gist: str
    """What a copy has in common with its original, although its output and pictures may be cut."""
    events: list[tuple[str, str]] = []
    exact: str = ""
    time: str | None = None
    moment: float = 0
    rewound: bool = False
    retired: bool = False
    """Summarised away: no longer in the model's context."""

    @property
    def is_summary(self) -> bool:
        return self.role == "event"


def entries_of(record: Json, is_group: bool, notes: Notes) -> Iterator[StoredMessage]:
    """One row can hold a summary and a message, or a result and what the person typed while the tool ran."""
    recorded = record.get("timestamp")
    for entry in _entries(record, is_group, notes):
        entry.time = timestamp(recorded, local=True)
        entry.moment = float(recorded) if entry.time and isinstance(recorded, int | float) else 0
        entry.retired = record.get("active") == 0
        entry.rewound = entry.retired and not record.get("compacted")
        entry.exact = digest([entry.blocks, entry.events])
        yield entry


def _entries(record: Json, is_group: bool, notes: Notes) -> Iterator[StoredMessage]:
    role = record.get("role")
    if role not in ("user", "assistant", "tool"):
        if role not in ("system", "developer"):
            notes.unknown("role", role)
        return
    text, files = _content(record, notes)
    summary, text = injected.summary(text) if role != "tool" else ("", text)
    if summary:
        yield StoredMessage("event", [], digest(summary), [("compaction", summary)])
    if role == "user":
        words, events = injected.prompt(text, is_group)
        if words or files or events:
            yield StoredMessage("user", [*prose(Text, words), *files], _gist("user", words or str(events)), events)
    elif role == "assistant":
        yield from _reply(record, text, files, notes)
    else:
        text, typed = injected.steering(text)
        result = _result(notes.text(record, "tool_call_id"), text)
        yield StoredMessage("tool", [result, *files], _gist("tool", result.call_id or text))
        yield from (StoredMessage("user", [Text(words)], _gist("user", words)) for words in typed)


def _reply(record: Json, text: str, files: list[Block], notes: Notes) -> Iterator[StoredMessage]:
    thoughts = [notes.text(record, "reasoning"), notes.text(record, "reasoning_content")]
    details = dig_objects(embedded(record.get("reasoning_details")))
    thoughts.append(
        "\n\n".join(filter(None, (dig_text(d, n) for d in details for n in ("text", "thinking", "summary"))))
    )
    if inline := _THINKING.match(text):
        thoughts.append(inline[2].strip())
        text = text[inline.end() :]
    listed = embedded(record.get("tool_calls") or [])
    if listed is None:
        notes.problem("the field 'tool_calls' is not valid JSON")
    calls = [openai.call(call, notes) for call in notes.mappings({"tool_calls": listed}, "tool_calls")]
    thinking = next(filter(str.strip, thoughts), "")
    if blocks := [*prose(Thinking, thinking), *prose(Text, text), *files, *calls]:
        starts = [(call.name, {name: as_text(value)[:100] for name, value in call.input.items()}) for call in calls]
        yield StoredMessage("assistant", blocks, _gist("assistant", text, starts))


def _result(call_id: str, text: str) -> ToolResult:
    """Most results are JSON. The main text stands as real lines, with the other fields below it."""
    fields = embedded(text) if text.startswith("{") else None
    if not isinstance(fields, dict):
        return ToolResult(call_id, text, text.startswith("Error executing tool"))
    failed = bool(fields.get("error") or fields.get("exit_code")) or fields.get("success") is False
    main = next((name for name in ("output", "content", "diff", "error") if isinstance(fields.get(name), str)), None)
    if main is None:
        return ToolResult(call_id, as_text(fields), failed)
    rest = [f"{name}: {as_text(value)}" for name, value in fields.items() if value and name != main]
    return ToolResult(call_id, "\n".join(filter(None, [fields[main], *rest])), failed)


def _content(record: Json, notes: Notes) -> tuple[str, list[Block]]:
    content = record.get("content")
    if isinstance(content, bytes):
        content = content.decode(errors="replace")
    if isinstance(content, str) and content.startswith(_LIST_MARK):
        content = embedded(listed := content.removeprefix(_LIST_MARK))
        content = listed if content is None else content
    if isinstance(content, dict):
        content = content["content"] if isinstance(content.get("content"), list) else as_text(content)
    if not isinstance(content, list):
        return notes.text({"content": content}, "content"), []
    texts, files = [], list[Block]()
    for part in notes.mappings({"content": [{"text": p} if isinstance(p, str) else p for p in content]}, "content"):
        image = dig_text(part, "image_url", "url") or dig_text(part, "image_url") or dig_text(part, "source", "data")
        if image:
            files.append(notes.encoded_asset(image))
        elif "text" in part:
            texts.append(notes.text(part, "text"))
        else:
            notes.unknown("block", part.get("type"))
    return "\n".join(texts), files


def _gist(role: str, text: str, *more: object) -> str:
    return digest([role, _PLACEHOLDER.sub("", text).split(), more])
