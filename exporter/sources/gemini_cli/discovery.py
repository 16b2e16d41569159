"""Groups files by session, and tells each project's folder."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.base import Item, Part, memory_items
from exporter.sources.common.dig import dig, dig_mapping, dig_text
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import file_text
from exporter.sources.common.notes import Notes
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
    headers = [scan.recall("header", file, _identity, quiet=True) or ["", ""] for file in files]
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
        found = (scan.recall("cwd", file, partial(_proven, project.hash), quiet=True) for file in files)
        if proven := next(filter(None, found), None):
            by_hash |= folders.around([proven])
    if any(project.hash not in by_hash for project in lost):
        by_hash = folders.in_home(scan, list(by_hash.values())) | by_hash
    for project in projects:
        project.cwd = project.cwd or by_hash.get(project.hash)


def _proven(project_hash: str, file: File) -> str | None:
    return folders.proven_in(logs.read_log(Part.of_file(file), Notes()).records, project_hash)


def _identity(file: File) -> list[str]:
    """The session's id and its project's hash, or empty strings."""
    header = logs.read_header(Part.of_file(file))
    return [dig_text(header, "sessionId"), dig_text(header, "projectHash")]


def _marker(folder: Path, scan: Scan) -> str | None:
    return scan.recall("root", scan.file(folder / ".project_root"), lambda file: file_text(file).strip())


def _slugs(registry: object) -> dict[str, str]:
    projects = dig(registry, "projects")
    return {dig_text(projects, path): path for path in _keys(projects)}


def _keys(value: object) -> list[str]:
    return sorted(dig_mapping(value))
