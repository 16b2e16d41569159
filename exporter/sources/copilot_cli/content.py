"""Attachments and tool results."""

import re

from msgspec.structs import replace

from exporter.model import Attachment, Block, Image, ToolResult
from exporter.sources.common.dig import dig_text, first_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes

_BAD_EXIT = re.compile(r"<[^<>\n]* exit code -?[1-9]\d*>\s*\Z")
"""How a failed command's output ends. Its `success` is true all the same."""


class StoredFiles:
    """On disk a file's bytes stand once, in an event of their own, and everything else names them."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._stored: dict[str, Image | Attachment] = {}
        self._uses: list[tuple[list[Block], int, str, str]] = []

    def store(self, data: Json) -> None:
        text = self._notes.text
        self._stored[text(data, "assetId")] = self._notes.encoded_asset(text(data, "data"), text(data, "mimeType"))

    def attach(self, blocks: list[Block], file: Json) -> None:
        name = first_text(file, "displayName", "path", "filePath", "url", "title", "description")
        media_type = dig_text(file, "mimeType")
        if data := dig_text(file, "data"):
            blocks.append(self._notes.encoded_asset(data, media_type, name))
        else:
            self._uses.append((blocks, len(blocks), dig_text(file, "assetId"), name))
            blocks.append(Attachment(None, name or media_type or dig_text(file, "type")))

    def resolve(self) -> None:
        """At the end, since the bytes may come after their first use."""
        for blocks, index, id, name in self._uses:
            if stored := self._stored.get(id):
                blocks[index] = replace(stored, name=name or stored.name)


def result(data: Json, tool: str, files: StoredFiles, notes: Notes) -> list[Block]:
    told, error = notes.mapping(data, "result"), data.get("error")
    seen, shown = notes.text(told, "content"), notes.text(told, "detailedContent")
    parts = notes.mappings(told, "contents")
    if shown in seen or (seen and tool == "view"):  # whose detail is the same file again, as a diff
        shown = ""
    texts = [seen if seen not in shown else "", shown, dig_text(error, "message") or as_text(error)]
    text = "\n\n".join(filter(None, texts)) or "\n".join(filter(None, (dig_text(part, "text") for part in parts)))
    failed = data.get("success") is False or bool(_BAD_EXIT.search(seen[-100:]))
    blocks: list[Block] = [ToolResult(notes.text(data, "toolCallId"), text, failed)]
    for file in notes.mappings(told, "binaryResultsForLlm") or [
        p for p in parts if p.get("type") in ("image", "audio")
    ]:
        files.attach(blocks, file)
    return blocks
