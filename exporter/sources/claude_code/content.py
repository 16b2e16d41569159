"""What Claude Code adds to Anthropic's blocks: wrapped results, and outputs that it saved in files."""

import re

from exporter.model import Block, Expense, ToolResult, Usage
from exporter.sources.claude_code.bookmark import Outputs
from exporter.sources.claude_code.wrappers import without_reminders
from exporter.sources.common import anthropic
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.jsonl import as_text, decode_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, text_of
from exporter.sources.common.tokens import read_usage

_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_SAVED_TO = re.compile(r"saved to:? (.+)")
_PERSON_SPEAKS = ("The user doesn't want to ", "User has answered ", "Your questions have been answered")


def message_of(record: Json, notes: Notes) -> Json:
    """Text in place of the message is reported, and read as its content."""
    found = record.get("message")
    return notes.mapping(record, "message") or ({"content": found} if isinstance(found, str) else {})


def is_result(part: Json) -> bool:
    """Tools that run on the server have result types of their own, such as `web_search_tool_result`."""
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith("tool_result")


def result_blocks(part: Json, details: Json, outputs: Outputs, notes: Notes) -> list[Block]:
    """A `ToolResult`, then the pictures and files in it. `details` is the record's `toolUseResult`."""
    content, files = part.get("content"), []
    if isinstance(content, list):
        inner = anthropic.blocks(anthropic.parts(part, notes), notes)
        text, files = text_of(inner), files_of(inner)
    else:
        text = as_text(content)
    printed = dig_text(details, "stdout")
    if text.startswith("<persisted-output>"):
        text = _saved_output(text, details, outputs, notes) or _preview(text, printed)
    elif not text.startswith(_PERSON_SPEAKS):
        text = without_reminders(text, printed)
    if text.startswith("<tool_use_error>") and text.endswith("</tool_use_error>"):
        text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    failed = part.get("is_error") is True or (isinstance(content, dict) and "error_code" in content)
    return [ToolResult(notes.text(part, "tool_use_id"), text, failed), *files]


def usage_of(message: Json, notes: Notes) -> Usage | None:
    usage = read_usage(notes.mapping(message, "usage"), notes, *_TOKENS)
    return usage if usage.total else None


def side_requests(message: Json, notes: Notes) -> list[Expense]:
    """What an advisor model, or a compaction on the server, spent during the reply. Its totals leave that out."""
    steps = dig_objects(message, "usage", "iterations")
    apart = [one for one in steps if one.get("type") in ("advisor_message", "compaction")]
    return [Expense(read_usage(one, notes, *_TOKENS), dig_text(one, "model")) for one in apart]


def _saved_output(text: str, details: Json, outputs: Outputs, notes: Notes) -> str:
    """Only the base name counts: the recorded path may be of another machine, or lead anywhere."""
    saved_to = _SAVED_TO.search(text)
    path = notes.text(details, "persistedOutputPath") or (saved_to[1] if saved_to else "")
    if part := outputs.get(path.strip().replace("\\", "/").rpartition("/")[2]):
        with notes.guard(part.path):
            return decode_text(part.read())
    return ""


def _preview(text: str, printed: str) -> str:
    preview = text.removeprefix("<persisted-output>").rpartition("</persisted-output>")[0].strip("\n") or text
    notice, _, shown = preview.partition("\n")
    return f"{notice}\n\n{printed}" if len(printed) > len(shown) else preview
