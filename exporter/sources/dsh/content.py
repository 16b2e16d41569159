"""The blocks of a message, and those of a reply that was only ever streamed."""

from collections.abc import Mapping

from exporter.model import Attachment, Block, Text, Thinking
from exporter.sources.common import openai
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_text, embedded
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose

RUNS = {"text-chunks": "text", "reasoning-chunks": "reasoning", "tool-call-chunks": "tool-call"}
_DELTAS = {"text-delta": "text", "reasoning-delta": "reasoning", "tool-call-delta": "tool-call"}


def blocks(holder: Json, field: str, objects: Mapping[str, Part], notes: Notes) -> list[Block]:
    found: list[Block] = []
    for block in notes.mappings(holder, field):
        match kind := block.get("type"):
            case "text" | "reasoning":
                found += prose(Text if kind == "text" else Thinking, notes.text(block, "text"))
            case "tool-call":
                found.append(openai.call(block, notes))
            case "image" | "file":
                attachment = notes.mapping(block, "attachment")
                name, media_type = notes.text(attachment, "name"), notes.text(attachment, "mediaType")
                part = objects.get(notes.text(attachment, "attachmentId").removeprefix("sha256:"))
                found.append(notes.asset(part.read(), media_type, name) if part else Attachment(None, name or kind))
            case _:
                notes.unknown("block", kind)
    return found


def streamed(rows: list[Json], live: bool, notes: Notes) -> Json:
    """The message that single chunks, and packed runs of them, add up to.

    Of a `live` one, a call whose arguments are still coming waits for the next build.
    """
    content: dict[int, Json] = {}
    for row in rows:
        chunk = notes.mapping(row, "chunk") or notes.mapping(row, "data") or row
        chunk = notes.mapping(chunk, "chunk") or chunk
        index = notes.count(chunk, "index")
        if chunk.get("type") == "block-end":
            content[index] = notes.mapping(chunk, "block")
        elif kind := RUNS.get(dig_text(row, "type")) or _DELTAS.get(dig_text(chunk, "type")):
            block = content.setdefault(index, {"type": kind})
            block |= {name: chunk[name] for name in ("id", "name") if chunk.get(name)}
            pieces = [
                chunk.get("text"),
                chunk.get("argumentsDelta"),
                *notes.items(chunk, "texts"),
                *notes.items(chunk, "args"),
            ]
            field = "arguments" if kind == "tool-call" else "text"
            block[field] = dig_text(block, field) + "".join(piece for piece in pieces if isinstance(piece, str))
    whole = (b for b in content.values() if b.get("type") != "tool-call" or embedded(b.get("arguments")) is not None)
    return {"content": list(whole if live else content.values())}
