"""Merges memories into a project's AGENTS.md, between two marker lines."""

import codecs
import os
import re
import stat
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive.checkouts import project_of_checkout
from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.errors import ConvexportError
from exporter.model import GLOBAL_PROJECT, Memory
from exporter.projects.own_names import detect
from exporter.projects.rules import ruled_name
from exporter.share.gate import Gate
from exporter.share.targets import refuse_archive
from exporter.sources.common.home import Home

BEGIN, END = "<!-- convexport:begin -->", "<!-- convexport:end -->"
_HEADING = (
    "## Imported memory\n\n`convexport export dsh --write-instructions` replaces everything between its two markers."
)
_MARKER = re.compile(rb"^<!-- convexport:(begin|end) -->(?=\r?$)", re.MULTILINE)


class Merge(Struct):
    path: str
    project: str | None
    """None if the archive knows no project in that folder."""
    memories: int
    changed: bool
    size: int


def load(gate: Gate, entries: list[Entry]) -> list[Memory]:
    """Each text once, however many agents and machines had it. Those that apply everywhere come first."""
    found: dict[str, Memory] = {}
    for entry in sorted(entries, key=lambda e: (e.project != GLOBAL_PROJECT, e.source, e.native_id, e.machine or "")):
        if entry.kind == "memory" and isinstance(memory := gate.load(entry), Memory):
            found.setdefault(memory.text.strip(), memory)
    return list(found.values())


def section(memory: Memory) -> str:
    return f"### {memory.source}: {' '.join(memory.origin.split())}\n\n{memory.text.strip()}"


def prepare(gate: Gate, folder: Path, source: str | None, project: str | None, home: Home) -> tuple[Merge, bytes]:
    """The file as it should be: with the memories of the folder's project, and those that apply everywhere."""
    if not folder.is_dir():
        raise ConvexportError(f"{folder} is not a folder. Name the project's folder after --write-instructions.")
    path = _target(folder)
    refuse_archive(path, gate.archive)
    before = path.read_bytes() if path.exists() else b""
    start, end = _span(before, path)
    rest = (before[:start] + before[end:]).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    project = gate.project_named(project) if project else _project_in(folder, gate, home)
    entries = [entry for entry in gate.select(Filters(source)) if entry.project in (project, GLOBAL_PROJECT)]
    memories = [m for m in load(gate, entries) if m.text.strip() not in rest and not _is_file(m, folder)]
    after = before
    if memories or start < end:
        # A marker inside a memory would end the block early.
        body = "\n\n".join([_HEADING, *map(section, memories)]).replace("<!-- convexport:", "<!-- convexport ")
        newline = b"\r\n" if b"\r\n" in before else b"\n"
        block = f"{BEGIN}\n{body}\n{END}".encode().replace(b"\r\n", b"\n").replace(b"\n", newline)
        after = (
            before[:start] + block + before[end:] if start < end else before + newline * bool(before) + block + newline
        )
    return Merge(str(path), project, len(memories), after != before, len(after)), after


def write(merge: Merge, data: bytes) -> None:
    path = Path(merge.path)
    if merge.changed:
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        files.write(path, data, 0o666 if mode is None else mode)
        if mode is not None:
            path.chmod(mode)


def _target(folder: Path) -> Path:
    """AGENTS.md is often a link to CLAUDE.md, and stays one. In a cloned repository it could lead anywhere."""
    path = folder / "AGENTS.md"
    real = Path(os.path.realpath(path))
    if (
        not real.is_relative_to(os.path.realpath(folder))
        or real.suffix != ".md"
        or (real.exists() and not real.is_file())
    ):
        raise ConvexportError(f"{path} is not a Markdown file of this project, or a link to one. Make it one.")
    return real if path.is_symlink() else path


def _span(data: bytes, path: Path) -> tuple[int, int]:
    """Where the block stands; an empty span if there is none."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ConvexportError(f"{path} is in UTF-16. Save it as UTF-8, and try again.")
    skip = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    marks = list(_MARKER.finditer(data[skip:]))
    if not marks:
        return 0, 0
    if [mark[1] for mark in marks] != [b"begin", b"end"]:
        line = data.count(b"\n", 0, skip + marks[-1].start()) + 1
        raise ConvexportError(f"{path}:{line}: expected one {BEGIN} and then one {END}. Mend or remove the markers.")
    return skip + marks[0].start(), skip + marks[1].end()


def _project_in(folder: Path, gate: Gate, home: Home) -> str | None:
    """The project that a build would file the folder under, else the one that worked there, else that of its name."""
    entries, rules = gate.entries, gate.archive.settings.projects
    known, own_name = {entry.project for entry in entries}, detect(Memory("", "", "", str(folder)), home)
    if (detected := ruled_name(rules, own_name, str(folder)) or own_name) in known:
        return detected
    if joined := project_of_checkout(folder, entries, home):
        return joined
    if worked := next((entry.project for entry in entries if entry.cwd == str(folder)), None):
        return worked
    named = [project for project in known if project.rpartition("/")[2].lower() == folder.name.lower()]
    return named[0] if len(named) == 1 else None


def _is_file(memory: Memory, folder: Path) -> bool:
    """Whether it is this very AGENTS.md as it was: what the user has since deleted must not come back."""
    return memory.cwd == str(folder) and memory.origin.endswith(f"{folder.name}/AGENTS.md")
