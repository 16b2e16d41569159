"""The content and the tool calls of OpenAI's chat API."""

from exporter.model import Block, ToolCall
from exporter.sources.common import anthropic
from exporter.sources.common.dig import dig_text, first_text
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes


def call(recorded: Json, notes: Notes) -> ToolCall:
    """Some agents keep the name and the arguments under `function`, as the API does, and some beside the id."""
    function = notes.mapping(recorded, "function") or recorded
    call_id = notes.text(recorded, "id") or notes.text(recorded, "call_id")
    return ToolCall(call_id, notes.text(function, "name"), tool_input(function.get("arguments")))


def content(message: Json, notes: Notes) -> list[Block]:
    """A string or a list of parts. Only pictures differ from Anthropic's."""
    blocks: list[Block] = []
    for part in anthropic.parts(message, notes):
        if (kind := part.get("type")) in ("image_url", "imageUrl"):
            blocks.append(notes.encoded_asset(dig_text(part, str(kind), "url") or first_text(part, str(kind), "url")))
        else:
            blocks += anthropic.blocks([part], notes)
    return blocks
