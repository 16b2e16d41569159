"""Messages and their parts, which both programs write alike but for the spelling of some fields."""

import re
from collections.abc import Mapping

from exporter.model import Attachment, Block, Message, Text, Thinking, ToolResult, Usage
from exporter.sources.common import openai
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.tokens import read_usage

COMPACTED = "<system>Previous context has been compacted"
_INJECTED = re.compile(r"\s*<(system|system-reminder|notification)\b[^<>]*>(.*)</\1>\s*", re.DOTALL)
_IMAGE_TAG = re.compile(r"\s*</?(?:image|video)\b[^<>]*>\s*")


class ContentReader:
    def __init__(self, blobs: Mapping[str, Part], notes: Notes) -> None:
        self._blobs, self.notes = blobs, notes
        self.skills: set[str] = set()
        """The texts of the skills that were sent as a prompt's first parts."""

    def blocks(self, holder: Json, field: str) -> list[Block]:
        """Of a field that is text, one part, or a list of parts."""
        value = holder.get(field)
        if isinstance(value, str):
            return prose(Text, value)
        parts = [value] if isinstance(value, dict) else self.notes.mappings(holder, field)
        return said([block for part in parts if (block := self.part(part))])

    def part(self, part: Json) -> Block | None:
        match kind := part.get("type"):
            case "text":
                return Text(self.notes.text(part, "text"))
            case "think":
                return Thinking(self.notes.text(part, "think"))
            case "image_url" | "audio_url" | "video_url":
                url = dig_text(part, kind, "url") or dig_text(part, kind.replace("_u", "U"), "url")
                if not url.startswith("blobref:"):
                    return self.notes.encoded_asset(url, name="" if url else kind[:5])
                media_type, _, digest = url.removeprefix("blobref:").rpartition(";")
                blob = self._blobs.get(digest)
                return self.notes.asset(blob.read(), media_type) if blob else Attachment(None, media_type)
        self.notes.unknown("part", kind)
        return None

    def usage(self, counts: Json) -> Usage | None:
        plain = {name.replace("_", "").lower(): value for name, value in counts.items()}
        names = ("inputother", "output", "inputcacheread", "inputcachecreation")
        return read_usage(plain, self.notes, *names) if counts else None

    def messages(self, row: Json, time: str | None = None) -> list[Message]:
        """A message of the model's context, which says nowhere but in its text whether a person wrote it."""
        notes, blocks = self.notes, self.blocks(row, "content")
        match role := row.get("role"):
            case "user":
                return prompt(blocks, time)
            case "assistant":
                calls = notes.mappings(row, "tool_calls") or notes.mappings(row, "toolCalls")
                return [Message("assistant", [*blocks, *(openai.call(call, notes) for call in calls)], time)]
            case "tool":
                failed = row.get("isError") is True or text_of(blocks).startswith("<system>ERROR")
                call = notes.text(row, "tool_call_id") or notes.text(row, "toolCallId")
                return [result(call, unwrapped(blocks), failed, time)]
        if role not in ("system", "_system_prompt", "_checkpoint", "_usage"):
            notes.unknown("role", role)
        return []


class StreamedLog:
    """The messages of a log in which a reply grows piece by piece."""

    def __init__(self, content: ContentReader) -> None:
        self.messages: list[Message] = []
        self.agent_type = ""
        self._content, self._notes = content, content.notes
        self._reply: Message | None = None
        self._model: str | None = None
        self._time: str | None = None

    def _add_to_reply(self, block: Block | None) -> None:
        if self._reply is None:
            self._reply = Message("assistant", [], self._time, model=self._model)
            self.messages.append(self._reply)
        last = self._reply.blocks[-1] if self._reply.blocks else None
        if isinstance(block, Text | Thinking) and isinstance(last, Text | Thinking) and type(last) is type(block):
            last.text += block.text
        elif block:
            self._reply.blocks.append(block)

    def _event(self, kind: str, text: str, *files: Block) -> None:
        if blocks := [*prose(Text, text), *files]:
            self.messages.append(Message("event", blocks, self._time, kind=kind))


def prompt(blocks: list[Block], time: str | None) -> list[Message]:
    if text_of(blocks).startswith(COMPACTED):
        summary = text_of(blocks).partition("</system>")[2].strip()
        return [Message("event", said([Text(summary)]), time, kind="compaction")]
    injected: list[Block] = [b for b in blocks if isinstance(b, Text) and _INJECTED.fullmatch(b.text)]
    own = [b for b in blocks if b not in injected and not (isinstance(b, Text) and _IMAGE_TAG.fullmatch(b.text))]
    told = [b for b in unwrapped(injected) if not text_of([b]).startswith("CHECKPOINT ")]
    return [m for m in (Message("user", own, time), Message("event", told, time, kind="context")) if m.blocks]


def result(call: str, blocks: list[Block], failed: bool, time: str | None) -> Message:
    return Message("tool", [ToolResult(call, text_of(blocks), failed), *files_of(blocks)], time)


def unwrapped(blocks: list[Block]) -> list[Block]:
    return said(
        [Text(m[2].strip()) if isinstance(b, Text) and (m := _INJECTED.fullmatch(b.text)) else b for b in blocks]
    )


def said(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Text | Thinking) or block.text.strip()]
