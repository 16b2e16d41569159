"""The chat files of autumn 2025: messages in OpenAI's shape, and a timeline that alone has the times."""

import re
from collections import defaultdict, deque

from exporter.model import Block, Conversation, Text, ToolResult
from exporter.sources.common import openai
from exporter.sources.common.base import Part
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.torn import read_list
from exporter.sources.copilot_cli.session import SOURCE_KEY

_ADDED = re.compile(r"^<(current_datetime|reminder)>.*?</\1>", re.DOTALL | re.MULTILINE)


def read(id: str, part: Part, notes: Notes) -> list[Conversation]:
    around, records = read_list(part, notes, "chatMessages")
    times: dict[str, deque[str | None]] = defaultdict(deque)
    for entry in notes.mappings(around, "timeline"):
        times[dig_text(entry, "callId") or dig_text(entry, "text").strip()].append(timestamp(entry.get("timestamp")))

    def time(clue: str) -> str | None:
        return times[clue].popleft() if clue and times[clue] else None

    builder, model = MessageBuilder(), notes.text(around, "selectedModel") or None
    for record in records:
        text, files = _content(record, notes)
        match role := record.get("role"):
            case "user":
                text = _ADDED.sub("", text).strip()
                builder.prompt([*prose(Text, text), *files], time(text))
            case "assistant":
                calls = [openai.call(call, notes) for call in notes.mappings(record, "tool_calls")]
                when = time(text.strip()) or (time(calls[0].call_id) if calls else None)
                builder.reply([*prose(Text, text), *calls], model, time=when)
            case "tool":
                call = notes.text(record, "tool_call_id")
                builder.result(ToolResult(call, text), *files, time=times[call].pop() if times[call] else None)
            case _ if role not in ("system", "developer"):
                notes.unknown("role", role)
    return [Conversation(SOURCE_KEY, id, builder.messages, started=timestamp(around.get("startTime")))]


def _content(record: Json, notes: Notes) -> tuple[str, list[Block]]:
    if not isinstance(record.get("content"), list):
        return notes.text(record, "content"), []
    parts = notes.mappings(record, "content")
    urls = filter(None, (dig_text(part, "image_url", "url") for part in parts))
    return "\n".join(filter(None, (notes.text(part, "text") for part in parts))), [*map(notes.encoded_asset, urls)]
