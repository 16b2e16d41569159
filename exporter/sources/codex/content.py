"""The content items of messages and tool outputs."""

from typing import Any

from exporter.model import Attachment, Block, Text
from exporter.sources.common.notes import Json, Notes

_TEXTS = ("input_text", "output_text", "text", "summary_text", "reasoning_text")


def items_of(holder: Json, key: str, notes: Notes) -> list[Block | None]:
    """One entry for each content item, so that lists that describe the items stay in step. None: nothing to read."""
    content = holder.get(key)
    values = [content] if isinstance(content, str) else notes.items(holder, key)
    return [_block(value, key, notes) for value in values]


def _block(item: Any, key: str, notes: Notes) -> Block | None:
    if not isinstance(item, str | dict):
        notes.wrong_type(f"{key}[]", item, "an object")
        return None
    if isinstance(item, str):
        return Text(item) if item.strip() else None
    match kind := item.get("type", "text"):
        case "input_image" | "input_audio":
            url = notes.text(item, "image_url") or notes.text(item, "audio_url")
            return notes.encoded_asset(url) if url else Attachment(None, notes.text(item, "file_id") or "image")
        case "input_file":
            name, data = notes.text(item, "filename"), notes.text(item, "file_data")
            return notes.encoded_asset(data, name=name) if data else Attachment(None, name or "file")
        case "encrypted_content":
            return Attachment(None, "encrypted content")
        case "refusal":
            text = notes.text(item, "refusal")
        case _:
            if kind not in _TEXTS:
                notes.unknown("block", kind)
            text = notes.text(item, "text")
    return Text(text) if text.strip() else None
