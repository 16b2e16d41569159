"""The files of a task: which to take, and how to read one that an interrupted write left torn."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import decode_text, loads
from exporter.sources.common.notes import Json, Notes

API = "api_conversation_history.json"
UI = ("ui_messages.json", "claude_messages.json")
METADATA = "task_metadata.json"
HISTORY_ITEM = "history_item.json"
OUTPUT = "command-output"

_ENTRY_TEXTS = ("cwdOnTaskInitialization", "workspace", "modelId", "mode", "parentTaskId")
_SEPARATOR = re.compile(r"[\s,]*")
_decoder = json.JSONDecoder(strict=False)


def task_files(folder: Path, scan: Scan) -> list[File]:
    """By name alone: the folder can also hold `checkpoints`, a git repository of the whole project."""
    files = [file for file in scan.files(folder, ".json") if file.name in (API, *UI, METADATA, HISTORY_ITEM)]
    if not any(file.name in (API, *UI) for file in files):
        return []
    return files + list(scan.files(folder / OUTPUT, ".txt"))


def entries(listed: Any) -> dict[str, Json]:
    """What a list of history items tells of each task and its own files may not."""
    return {
        str(entry.get("id")): {field: value for field in _ENTRY_TEXTS if (value := dig_text(entry, field))}
        for entry in dig_objects(listed)
    }


def parts(files: Iterable[File]) -> list[Part]:
    """Either file can turn into `[]`. Left out, it can't take the place of its earlier raw copy."""
    found = ((file, Part.of_file(file)) for file in files)
    return [part for file, part in found if file.size > 16 or decode_text(part.read()).strip("[] \r\n")]


def read_list(part: Part | None, notes: Notes, field: str = "") -> tuple[Json, list[Json]]:
    """The list that a file is, or that stands in its `field`, with the object around it. Keeps what is whole."""
    if part is None:
        return {}, []
    notes.at(part.path)
    data = part.read()
    try:
        value = loads(data) if data.strip() else None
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
