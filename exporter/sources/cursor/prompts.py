"""A user message as the model got it: the person's words inside `<user_query>`, among what Cursor added."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from exporter.model import Block, Message, Text, ToolCall
from exporter.sources.common.builder import MessageBuilder, recast
from exporter.sources.common.dig import dig_text
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp

# The same in every conversation, or told elsewhere.
_BOOKKEEPING = (
    "user_info|rules|project_layout|git_status|agent_transcripts|agent_skills|mcp_instructions|mcp_file_system"
    "|system_reminder|open_and_recently_viewed_files|timestamp|image_files"
)
_BOOKKEEPING_TAG = re.compile(rf"<({_BOOKKEEPING})\b[^>]*>.*?(?:</\1>|\Z)", re.DOTALL)
_INJECTED = re.compile(rf"\s*<({_BOOKKEEPING}|attached_files|system_notification|additional_data)\b")
_SUMMARY = re.compile(r"\s*(\[Previous conversation summary\]|Your conversation was summarized|<summary_content>)")
_FOLLOW_UPS = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions")
_HANDOVER = "Implement the plan as specified, it is attached for your reference."
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(
    rf"<timestamp>\w+, ({'|'.join(_MONTHS)})\w* (\d+), (\d+),? (\d+):(\d+)\s?([AP]M)"
    r" \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)",
    re.IGNORECASE,
)


def add_prompt(builder: MessageBuilder, text: str, attachments: Sequence[Block] = ()) -> None:
    if is_summary(text):
        builder.event("compaction", text)
        return
    around, words = split(text)
    time = _time(around)
    builder.prompt([*prose(Text, words), *attachments], time)
    if words or "<user_info>" not in around:
        context = _BOOKKEEPING_TAG.sub("", around).strip().removeprefix("[Image]")
        builder.event("context" if words else "notification", context, time=time)


def recast_stock_prompts(messages: list[Message]) -> None:
    """Cursor writes a prompt of its own when a task ends in the background, and when the person approves a plan."""
    plan = ""
    for message in messages:
        for block in message.blocks:
            if isinstance(block, ToolCall) and block.name in ("CreatePlan", "create_plan"):
                plan = dig_text(block.input, "plan")
        if message.role != "user" and message.kind != "notification":
            continue
        text = text_of(message.blocks)
        heading, handover, _ = text.partition(_HANDOVER)
        if text.startswith(_FOLLOW_UPS):
            recast(message, "notification")
        elif handover and "\n" not in heading.strip():
            recast(message, "plan")
            message.blocks = [Text(plan or heading.strip() or text), *files_of(message.blocks)]


def is_summary(text: str) -> bool:
    return _SUMMARY.match(text) is not None


def split(text: str) -> tuple[str, str]:
    """What Cursor added, and the person's words. Those may hold the tags themselves."""
    opening = re.search(r"^<user_query>", text, re.MULTILINE) or re.search(r"(?:^|>)\s*<user_query>", text)
    if not opening:
        return (text, "") if _INJECTED.match(text) else ("", text.strip())
    words, closed, after = text[opening.end() :].rpartition("</user_query>")
    before = text[: opening.end()].removesuffix("<user_query>")
    return (before + after, words.strip()) if closed else (before, after.strip())


def _time(text: str) -> str | None:
    if not (match := _TIME.search(text)):
        return None
    month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
    try:
        local = datetime(int(year), _MONTHS.index(month.lower()) + 1, int(day), int(hour) % 12, int(minute))
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        return timestamp((local + timedelta(hours=12 if half.upper() == "PM" else 0) - offset).isoformat())
    except (ValueError, OverflowError):
        return None
