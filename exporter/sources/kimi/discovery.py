"""Groups the files of both programs by session, and finds each session's folder in their indexes."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from exporter.sources.common.base import Item, Part, memory_items
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import document, records
from exporter.sources.common.notes import Notes

MIGRATED = "ses_"
FLAT = re.compile(r"(.+?)((?:_sub(?:_\d+)?)?(?:_\d+)?)\.jsonl")
_OWN = re.compile(r"wire\.jsonl|context(?:_\w+)?\.jsonl|(?:state|meta|metadata)\.json")


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    sessions: dict[str, list[File]] = defaultdict(list)
    folders: dict[str, str] = {}
    if roots:
        yield from memory_items(scan, scan.home.path, ".agents/AGENTS.md")
    for root in dict.fromkeys(root.parent if root.name == "sessions" else root for root in roots):
        yield from memory_items(scan, root, "AGENTS.md")
        known = _index(root / "kimi.json", _work_folders, scan) | _index(root / "session_index.jsonl", _sessions, scan)
        for project in scan.folders(root / "sessions"):
            found = [(folder.name, list(_files(folder, scan))) for folder in scan.folders(project)]
            found += [(flat[1], [f]) for f in scan.files(project, ".jsonl") if (flat := FLAT.fullmatch(f.name))]
            for name, files in found:
                id = name.removeprefix(MIGRATED)
                sessions[id] += files
                if cwd := known.get(name) or known.get(project.name):
                    folders.setdefault(id, cwd)
    for id, files in sessions.items():
        if any(file.name.endswith(".jsonl") for file in files):
            yield Item(id, files, {"id": id} | ({"cwd": folders[id]} if id in folders else {}))


def _files(session: Path, scan: Scan) -> Iterator[File]:
    agents = [*scan.folders(session / "agents"), *scan.folders(session / "subagents")]
    for folder in (session, *agents):
        yield from (file for file in scan.files(folder, (".json", ".jsonl")) if _OWN.fullmatch(file.name))
    for folder in agents:
        yield from scan.files(folder / "blobs")


def _index(path: Path, read: Callable[[Part, Notes], dict[str, str]], scan: Scan) -> dict[str, str]:
    return scan.recall("folders", scan.file(path), lambda file: read(Part.of_file(file), scan.notes)) or {}


def _work_folders(part: Part, notes: Notes) -> dict[str, str]:
    """Kimi CLI names a project's folder by the hash of its path."""
    found = {}
    for entry in dig_objects(document(part, notes), "work_dirs"):
        path, system = dig_text(entry, "path"), dig_text(entry, "kaos")
        digest = hashlib.md5(path.encode(), usedforsecurity=False).hexdigest()
        found[digest if system in ("", "local") else f"{system}_{digest}"] = path
    return found


def _sessions(part: Part, notes: Notes) -> dict[str, str]:
    return {dig_text(row, "sessionId"): cwd for row in records(part, notes) if (cwd := dig_text(row, "workDir"))}
