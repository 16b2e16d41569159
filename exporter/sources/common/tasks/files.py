"""The files of a task, and its entry in the history."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from exporter.sources.common.base import Item, Part, Snapshot
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import file_text
from exporter.sources.common.notes import Json

API = "api_conversation_history.json"
UI = ("ui_messages.json", "claude_messages.json")
METADATA = "task_metadata.json"
HISTORY_ITEM = "history_item.json"
OUTPUT = "command-output"

_ENTRY_TEXTS = ("cwdOnTaskInitialization", "workspace", "modelId", "mode", "parentTaskId")


def task_files(folder: Path, scan: Scan) -> list[File]:
    """By name alone: the folder can also hold `checkpoints`, a git repository of the whole project."""
    files = [file for file in scan.files(folder, ".json") if file.name in (API, *UI, METADATA, HISTORY_ITEM)]
    if not any(file.name in (API, *UI) for file in files):
        return []
    return files + list(scan.files(folder / OUTPUT, ".txt"))


def items(found: dict[str, list[File]], known: dict[str, Json]) -> Iterator[Item]:
    for name, listed in found.items():
        if listed:
            yield Item(name, list(dict.fromkeys(listed)), {"id": name, "entry": known.get(name, {})})


def entries(listed: Any) -> dict[str, Json]:
    """What a list of history items tells of each task and its own files may not."""
    return {
        str(entry.get("id")): {field: value for field in _ENTRY_TEXTS if (value := dig_text(entry, field))}
        for entry in dig_objects(listed)
    }


def snapshot(item: Item) -> Snapshot:
    """Either file can turn into `[]`. Left out, it can't take the place of its earlier raw copy."""
    kept = [file for file in item.files if file.size > 16 or file_text(file).strip("[] \r\n")]
    return Snapshot([Part.of_file(file) for file in kept], item.facts)
