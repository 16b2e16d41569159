"""The model's view of a session, for a folder that has no other. It has no times."""

import re
from collections.abc import Iterable

from exporter.model import Block, Text, Thinking, ToolResult
from exporter.sources.common import openai
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig_objects, dig_text, first_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of

_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)


def read(rows: Iterable[Json], notes: Notes) -> MessageBuilder:
    builder, thoughts = MessageBuilder(), list[Block]()
    for row in rows:
        kind = first_text(row, "type", "role")
        if kind == "reasoning":
            thoughts += prose(Thinking, "\n\n".join(dig_text(part, "text") for part in dig_objects(row, "summary")))
        elif kind == "user":
            _prompt(row, openai.content(row, notes), builder)
        elif kind == "assistant":
            thoughts += prose(Thinking, dig_text(row, "reasoning_content") or dig_text(row, "reasoning", "text"))
            calls = [openai.call(call, notes) for call in notes.mappings(row, "tool_calls")]
            builder.reply([*thoughts, *openai.content(row, notes), *calls], notes.text(row, "model_id"))
            thoughts = []
        elif kind in ("tool_result", "tool"):
            blocks = openai.content(row, notes)
            builder.result(ToolResult(notes.text(row, "tool_call_id"), text_of(blocks)), *files_of(blocks))
        elif kind != "system":
            notes.unknown("row", kind)
    return builder


def _prompt(row: Json, blocks: list[Block], builder: MessageBuilder) -> None:
    text, reason = text_of(blocks), dig_text(row, "synthetic_reason")
    query = _QUERY.search(text)
    if reason not in ("", "interjection"):
        builder.event("context", text)
    elif query or not text.lstrip().startswith(("<user_info>", "<system-reminder>")):
        builder.prompt([*prose(Text, query[1].strip() if query else text), *files_of(blocks)])
