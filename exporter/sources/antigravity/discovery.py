"""Finds each conversation's logs and database, its folder and its parent."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from exporter.sources.antigravity.steps import LOGS, started_agents
from exporter.sources.common.base import Item, Part
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes, Problem
from exporter.sources.common.sqlite import database_files
from exporter.sources.common.stores import Holdings


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    holdings: dict[str, Holdings] = defaultdict(Holdings)
    folders: dict[str, str] = {}
    for root in roots:
        folders |= scan.recall("folders", scan.file(root / "history.jsonl"), _folders) or {}
        for folder in scan.folders(root / "brain"):
            if logs := scan.named(folder / ".system_generated/logs", *LOGS):
                holdings[folder.name].files += logs
        for file in scan.files(root / "conversations", ".db"):
            files, id = database_files(scan, file.path), file.name.removesuffix(".db")
            revision = " ".join(f"{one.size} {one.mtime_ns}" for one in files)
            modified = max((one.mtime_ns for one in files), default=0) / 1e9
            holdings[id].add_rows(Path(file.path), id, {"revision": revision, "modified": modified}, scan)
    for root in roots:
        _report_encrypted(root / "conversations", set(holdings), scan)
    facts: dict[str, Json] = {id: {"id": id, "cwd": folders.get(id), "children": []} for id in holdings}
    for id, held in holdings.items():
        started = scan.recall("agents", held.files[-1], _agents, quiet=True) if held.files else None
        for child, cwd in (started or {}).items():
            facts[id].setdefault("agents_cwd", cwd)
            if child in facts and child != id:
                facts[child] |= {"parent": id, "cwd": cwd or facts[id]["cwd"]}
                facts[id]["children"].append(child)
    for id, held in holdings.items():
        yield held.item(id, facts[id])


def _report_encrypted(folder: Path, readable: set[str], scan: Scan) -> None:
    if any(file.name.removesuffix(".pb") not in readable for file in scan.files(folder, ".pb")):
        cause = "the .pb files are encrypted, and some have no log that could be read instead"
        advice = "Export those conversations from Antigravity itself."
        scan.notes.add(Problem(str(folder), None, cause, advice, "encrypted"))


def _folders(file: File) -> dict[str, str]:
    """The list of typed prompts names a conversation from its second prompt on."""
    lines = records(Part.of_file(file), Notes())
    return {dig_text(line, "conversationId"): dig_text(line, "workspace") for line in lines}


def _agents(file: File) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for step in records(Part.of_file(file), Notes()):
        if step.get("source") == "MODEL":
            found |= started_agents(dig_text(step, "content"))
    return found
