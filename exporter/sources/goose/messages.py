"""Turns Goose's messages into the model's. Keys count from the prompt, as compaction gives every row a new number."""

import re

from exporter.model import Attachment, Block, Message, Text, ToolCall, ToolResult
from exporter.sources.common import anthropic
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_mapping, dig_objects, dig_text, first_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of, untagged
from exporter.sources.common.times import timestamp

_NOTICES = {
    "systemNotification": "notification",
    "conversationCompacted": "compaction",
    "summarizationRequested": "compaction",
    "contextLengthExceeded": "error",
    "error": "error",
}
_QUIET = ("toolConfirmationRequest", "actionRequired")
_COMMAND = re.compile(r"/[a-z][\w-]*(?:\s|\Z)")


def read(recorded: list[Json], notes: Notes) -> list[Message]:
    builder, last_prompt = MessageBuilder(), ""
    for place, message in enumerate(recorded):
        with notes.guard():
            time = timestamp(message.get("created"))
            blocks = _blocks(message, time, builder, notes)
            text = text_of(blocks)
            if _is_summary(recorded, place):
                builder.event("compaction", text, time=time)
            elif message.get("role") == "assistant":
                if not _is_summary(recorded, place - 1):  # else Goose made it up, to follow the summary
                    builder.reply(blocks, dig_text(message, "metadata", "inference", "requestedModel"), time=time)
            elif text == last_prompt and _is_summary(recorded, place - 2) and not _was_asked_for(recorded[place - 1]):
                continue  # automatic compaction sends the last prompt again
            elif _is_hidden(message) and not (_is_summary(recorded, place + 1) and _is_dropped(message)):
                builder.event("context", text, *files_of(blocks), time=time)
            elif _is_dropped(message) and _COMMAND.match(text):
                builder.event("command", text, time=time)
            else:
                builder.prompt(blocks, time)
                last_prompt = text or last_prompt
    return builder.said


def _is_hidden(message: Json) -> bool:
    return dig(message, "metadata", "userVisible") is False


def _is_dropped(message: Json) -> bool:
    """The model no longer sees it, or never did."""
    return dig(message, "metadata", "agentVisible") is False


def _is_summary(recorded: list[Json], place: int) -> bool:
    """It stands in the person's name, and like the reply after it, is hidden from them."""
    pair = recorded[place : place + 2] if place >= 0 else []
    return [message.get("role") for message in pair if _is_hidden(message)] == ["user", "assistant"]


def _was_asked_for(continuation: Json) -> bool:
    return "at the user's request" in dig_text(continuation, "content", 0, "text")


def _blocks(message: Json, time: str | None, builder: MessageBuilder, notes: Notes) -> list[Block]:
    """Results and notices become messages of their own at once."""
    blocks: list[Block] = []
    for part in anthropic.parts(message, notes):
        match kind := dig_text(part, "type"):
            case "text":
                blocks += prose(Text, untagged(notes.text(part, "text"), "info-msg", "turn-context"))
            case "reasoning":
                blocks += anthropic.blocks([{"type": "thinking", "thinking": part.get("text")}], notes)
            case "toolRequest" | "frontendToolRequest":
                call = dig_mapping(part, "toolCall", "value")
                given = tool_input(call.get("arguments") or dig(part, "toolCall", "error"))
                blocks.append(ToolCall(notes.text(part, "id"), notes.text(call, "name") or "invalid call", given))
            case "toolResponse":
                _result(part, time, builder, notes)
            case _ if kind in _NOTICES:
                builder.event(_NOTICES[kind], first_text(part, "msg", "message"), time=time)
            case _ if kind not in _QUIET:
                blocks += anthropic.blocks([part], notes)
    return blocks


def _result(part: Json, time: str | None, builder: MessageBuilder, notes: Notes) -> None:
    outcome = notes.mapping(part, "toolResult")
    content = dig_objects(outcome, "value", "content") or dig_objects(outcome, "value")
    # A tool may say the same twice, once for the model and once for the screen.
    for_model = [one for one in content if dig(one, "annotations", "audience") != ["user"]]
    blocks: list[Block] = []
    for one in for_model or content:
        if one.get("type") in ("resource", "resource_link"):
            name = dig_text(one, "resource", "uri") or dig_text(one, "uri")
            blocks += prose(Text, dig_text(one, "resource", "text")) or [Attachment(None, name)]
        else:
            blocks += anthropic.blocks([one], notes)
    error = dig_text(outcome, "error", "message") or as_text(outcome.get("error"))
    failed = outcome.get("status") == "error" or dig(outcome, "value", "isError") is True
    builder.result(ToolResult(notes.text(part, "id"), text_of(blocks) or error, failed), *files_of(blocks), time=time)
