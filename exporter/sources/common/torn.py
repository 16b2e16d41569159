"""A JSON list that is rewritten whole, and that an interrupted write left without its end or with stray bytes."""

import json
import re
from typing import Any

from exporter.sources.common.base import Part
from exporter.sources.common.jsonl import decode_text, loads
from exporter.sources.common.notes import Json, Notes

_SEPARATOR = re.compile(r"[\s,]*")
_decoder = json.JSONDecoder(strict=False)


def read_list(part: Part | None, notes: Notes, field: str = "") -> tuple[Json, list[Json]]:
    """The list that a file is, or that stands in its `field`, with the object around it. Keeps what is whole."""
    if part is None:
        return {}, []
    notes.at(part.path)
    data = part.read()
    try:
        value = loads(data) if decode_text(data[:64]).strip() or len(data) > 64 else None
    except ValueError:
        advice = "The whole messages in it are archived, and the raw copy keeps all of it."
        notes.problem("the file is cut short or damaged", advice, "corrupt")
        value = _salvage(decode_text(data), field)
    around = value if field and isinstance(value, dict) else {field or part.name: value}
    return around, notes.mappings(around, field or part.name)


def _salvage(text: str, field: str) -> Any:
    start = re.search(rf'"{field}"\s*:\s*\[' if field else r"\A\s*\[", text)
    elements, at = [], start.end() if start else len(text)
    try:
        while True:
            gap = _SEPARATOR.match(text, at)
            at = gap.end() if gap else at
            end = _decoder.raw_decode(text, at)[1]
            elements.append(loads(text[at:end]))
            at = end
    except (ValueError, RecursionError):
        pass
    try:
        return loads(text[: start.end()] + "]}") | {field: elements} if field and start else elements
    except ValueError:
        return elements
