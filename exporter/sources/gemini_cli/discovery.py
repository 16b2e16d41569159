"""Groups files by session, and tells each project's folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.base import Item, Part
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.memories import memory_items
from exporter.sources.common.notes import Notes, SourceError
from exporter.sources.gemini_cli import folders, logs


class _Project(Struct):
    path: Path
    cwd: str | None
    hash: str
    sessions: list[tuple[str, File]]
    saved: list[File]


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    projects: list[_Project] = []
    known: list[str] = []
    for root in roots:
        root = root.parent if root.name == "tmp" and not os.path.isdir(root / "tmp") else root
        yield from memory_items(scan, root, "GEMINI.md")
        slugs = recall_file(scan, "projects", root / "projects.json", _slugs) or {}
        known += slugs.values()
        known += recall_file(scan, "trusted", root / "trustedFolders.json", _keys) or []
        known += filter(None, (_marker(folder, scan) for folder in scan.folders(root / "history")))
        projects += [_project(folder, slugs, scan) for folder in scan.folders(root / "tmp")]
    _find_folders(projects, known, scan)

    items: dict[str, Item] = {}
    for project in projects:
        yield from memory_items(scan, project.path, "memory/*.md", cwd=project.cwd)
        saved = [(f"{project.hash or project.path.name}/{logs.tag_of(file.label)}", file) for file in project.saved]
        for id, file in project.sessions + saved:
            item = items.setdefault(id, Item(id, [], {"id": id}))
            item.files = [*item.files, file]
            if project.cwd:
                item.facts.setdefault("cwd", project.cwd)
    yield from items.values()


def _project(folder: Path, slugs: dict[str, str], scan: Scan) -> _Project:
    cwd = _marker(folder, scan) or slugs.get(folder.name)
    files = list(scan.files(folder / "chats", (".json", ".jsonl"), depth=1))
    headers = [_identity(file, scan) for file in files]
    # A file whose header is lost still has the start of its id in its name.
    by_start = {id[:8]: id for id, _ in headers if id}
    stems = [logs.stem_of(file.label) for file in files]
    ids = [id or by_start.get(stem[-8:], stem) for (id, _), stem in zip(headers, stems, strict=True)]
    # The recorded hash comes before that of the marker, which is lower-cased on Windows.
    hashes = [folder.name, *(recorded for _, recorded in headers), folders.hash_of(cwd) if cwd else ""]
    saved = [file for file in scan.files(folder, ".json") if file.name.startswith(logs.SAVED)]
    return _Project(
        folder, cwd, next(filter(folders.HASH.fullmatch, hashes), ""), list(zip(ids, files, strict=True)), saved
    )


def _find_folders(projects: list[_Project], known: list[str], scan: Scan) -> None:
    """From the paths that Gemini keeps, then the paths in the project's chats, then the folders of the home."""
    by_hash = folders.around([*known, *(project.cwd for project in projects if project.cwd)])
    by_hash |= {project.hash: project.cwd for project in projects if project.cwd}
    lost = [p for p in projects if p.hash and p.hash not in by_hash and (p.sessions or p.saved)]
    for project in lost:
        files = [*project.saved, *(file for _, file in project.sessions)]
        found = (scan.remember(f"cwd {f.path}", [f], partial(_proven, f, project.hash)) for f in files)
        by_hash |= folders.around(filter(None, [next(filter(None, found), None)]))
    if any(project.hash not in by_hash for project in lost):
        by_hash = folders.in_home(scan, list(by_hash.values())) | by_hash
    for project in projects:
        project.cwd = project.cwd or by_hash.get(project.hash)


def _proven(file: File, project_hash: str) -> str | None:
    with suppress(OSError, SourceError):
        return folders.proven_in(logs.read_log(Part.of_file(file), Notes()).records, project_hash)
    return None


def _identity(file: File, scan: Scan) -> list[str]:
    """The session's id and its project's hash, or empty strings."""

    def read() -> list[str]:
        header = logs.read_header(Part.of_file(file))
        return [dig_text(header, "sessionId"), dig_text(header, "projectHash")]

    with suppress(OSError, SourceError):  # taking the raw copy reports it
        return scan.remember(f"header {file.path}", [file], read)
    return ["", ""]


def _marker(folder: Path, scan: Scan) -> str | None:
    if file := scan.file(folder / ".project_root"):
        with scan.notes.guard(file.path):
            return scan.remember(f"root {file.path}", [file], lambda: decode_text(Part.of_file(file).read()).strip())
    return None


def _slugs(registry: object) -> dict[str, str]:
    projects = dig(registry, "projects")
    return {dig_text(projects, path): path for path in _keys(projects)}


def _keys(value: object) -> list[str]:
    return sorted(value) if isinstance(value, dict) else []
