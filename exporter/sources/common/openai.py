"""The tool calls of OpenAI's chat API."""

from exporter.model import ToolCall
from exporter.sources.common.jsonl import tool_input
from exporter.sources.common.notes import Json, Notes


def call(recorded: Json, notes: Notes) -> ToolCall:
    """Some agents keep the name and the arguments under `function`, as the API does, and some beside the id."""
    function = notes.mapping(recorded, "function") or recorded
    call_id = notes.text(recorded, "id") or notes.text(recorded, "call_id")
    return ToolCall(call_id, notes.text(function, "name"), tool_input(function.get("arguments")))
