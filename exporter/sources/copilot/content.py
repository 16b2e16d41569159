"""VS Code's ways of serialising text, references and bytes."""

import re
from typing import Any

from exporter.model import Attachment, Block
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig, dig_objects, dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.uris import uri_path

RESOURCES = ".resources"
"""Recent builds move bytes out of a chat, into `<session>.resources/<SHA-256>`."""


class Resources:
    def __init__(self, resources: dict[str, Part], notes: Notes) -> None:
        self._resources = resources
        self.notes = notes

    def binary(self, value: Any, media_type: str = "", name: str = "") -> Block:
        if part := self._resources.get(dig_text(value, "$chatBinary", "sha256")):
            return self.notes.asset(part.read(), media_type, name)
        if encoded := dig_text(value, "$base64") or dig_text(value):
            return self.notes.encoded_asset(encoded, media_type, name)
        numbers = dig(value, "data") or value  # a Node buffer, or a typed array as {"0": 137, "1": 80, …}
        if isinstance(numbers, dict):
            numbers = [numbers.get(str(index)) for index in range(len(numbers))]
        try:
            if isinstance(numbers, list) and numbers:
                return self.notes.asset(bytes(numbers), media_type, name)
        except (TypeError, ValueError):
            pass
        return Attachment(None, name or media_type)


def markdown(value: Any) -> str:
    """A string, or a Markdown string object. Where media was moved to side files, the text is in pieces."""
    value = dig(value, "value") if isinstance(value, dict) and "value" in value else value
    pieces = dig(value, "$chatBinaryText") or value
    if isinstance(pieces, dict):
        pieces = pieces.get("parts")
    return "".join(map(dig_text, pieces)) if isinstance(pieces, list) else dig_text(pieces)


def plain(value: Any) -> str:
    """A message of the interface, in which a link with no text stands for a file."""
    return re.sub(r"\[\]\(([^)\s]+)\)", lambda link: uri_path(link[1]) or link[1], markdown(value))


def location(value: Any) -> str:
    """The path of a URI, of `{uri, range}`, or of a symbol's `{location}`."""
    return uri_path(dig(value, "location", "uri") or dig(value, "uri") or value) or ""


def reference(part: Json) -> str:
    """A file or symbol inside a sentence."""
    target = part.get("inlineReference")
    name = dig_text(part, "name") or dig_text(target, "name") or re.split(r"[/\\]", location(target))[-1]
    return f"`{name}`" if name else ""


def tree_text(tree: Any) -> str:
    """The text in the leaves of a rendered prompt."""
    pieces: list[str] = []
    waiting = [dig(tree, "node")]
    while waiting:
        node = waiting.pop()
        if text := dig_text(node, "text"):
            if dig(node, "lineBreakBefore") and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            pieces.append(text)
        waiting += reversed(dig_objects(node, "children"))
    return "".join(pieces)
