"""Pages for other people: a site of chosen conversations, or one page."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from exporter import files, parallel
from exporter.archive.entry import Entry
from exporter.archive.folder import FOLDERS, ArchiveFolder
from exporter.archive.location import CACHE
from exporter.errors import ConvexportError
from exporter.model import GLOBAL_PROJECT
from exporter.share.gate import Gate
from exporter.share.masked_copy import masked_copy
from exporter.site import build_site
from exporter.site.documents import single_page

if TYPE_CHECKING:
    from exporter.share.lock import Lock  # it needs the extra

MARK = ".convexport-published"
"""Lists the files that were published to a folder. Only those are ever removed from it."""


class Published(Struct):
    page: str
    conversations: int
    memories: int
    left_out: int
    """Images and attachments."""
    masked: dict[str, int]
    """How often a `home`, a `login` and a `host` was replaced."""
    masked_names: dict[str, list[str]]
    """Which ones were looked for."""
    other_homes: list[str]
    """Paths that stay and look like the home of someone whom the archive does not know."""
    secrets: int
    not_chosen: int
    excluded: int
    """These two count conversations and memories."""
    locked: bool


def choose(gate: Gate, projects: list[str], ids: list[str]) -> list[Entry]:
    """With their sub-agents, and a project with its memories. With no choice, all but the global memories."""
    wanted = {gate.project_named(name) for name in projects}
    chosen = {gate.find(name).id for name in ids} | {e.id for e in gate.entries if e.project in wanted}
    if not (projects or ids):
        chosen = {entry.id for entry in gate.entries if entry.project != GLOBAL_PROJECT}
    chosen = gate.with_sub_agents(chosen)
    return [entry for entry in gate.entries if entry.id in chosen]


def publish(
    gate: Gate,
    entries: list[Entry],
    target: Path,
    images: bool,
    progress: parallel.Progress,
    lock: "Lock | None" = None,
) -> Published:
    earlier = _published_in(target, gate.archive)
    if "lock.json" in earlier and not lock:
        raise ConvexportError(f"{target} is a locked site. Add --lock, or name a new folder to publish in the open.")
    with masked_copy(gate, entries, images, progress) as copy:
        build_site(copy.archive, copy.entries, parallel.cores(), progress)
        root = copy.archive.root / "site"
        site = {p.relative_to(root).as_posix(): p for p in sorted(root.rglob("*")) if p.is_file() and p.name[0] != "."}
        paths = {".nojekyll", *(lock.names(site) if lock else site)}
        _write_list(target, earlier | paths)
        files.write_if_changed(target / ".nojekyll", b"")
        for path, data in lock.locked(site, target) if lock else ((p, file.read_bytes()) for p, file in site.items()):
            files.write_if_changed(target / path, data)
    for path in earlier.difference(paths):
        if Path(os.path.realpath((target / path).parent)).is_relative_to(os.path.realpath(target)):
            files.remove(target / path, target)
    _write_list(target, paths)
    memories = sum(entry.kind == "memory" for entry in entries)
    return Published(
        page=str(target / "index.html"),
        conversations=len(entries) - memories,
        memories=memories,
        left_out=copy.left_out,
        masked=dict(sorted(copy.masked.items())),
        masked_names={
            "home": sorted(gate.mask.homes),
            "login": sorted(gate.mask.logins),
            "host": sorted(gate.mask.hosts),
        },
        other_homes=sorted(copy.other_homes),
        secrets=sum(sum(entry.redactions.values()) for entry in copy.entries),
        not_chosen=len(gate.by_id) - len(entries),
        excluded=len(gate.refused),
        locked=lock is not None,
    )


def export_page(gate: Gate, name: str, target: Path, images: bool, only_talk: bool) -> int:
    """Returns how many images and attachments it left out."""
    entry = gate.find(name)
    if target.is_dir():
        raise ConvexportError(f"{target} is a folder. Name a file, such as {target / 'conversation.html'}.")
    with masked_copy(gate, [entry], images) as copy:
        files.write(target, single_page(copy.archive, copy.archive.load(copy.entries[0]), images, only_talk))
    return copy.left_out


def _published_in(target: Path, archive: ArchiveFolder) -> set[str]:
    real, root = Path(os.path.realpath(target)), Path(os.path.realpath(archive.root))
    if real == root or any(real.is_relative_to(root / name) for name in (*FOLDERS, CACHE, ".git")):
        raise ConvexportError(f"{target} is part of the archive. Name a folder of its own with --to.")
    with suppress(FileNotFoundError):
        return set((target / MARK).read_text("utf-8").splitlines()) - {""}
    if target.exists() and set(os.listdir(target)) - {".git", "CNAME", ".nojekyll", ".DS_Store"}:
        raise ConvexportError(f"{target} holds files that `publish` did not write. Name a new or empty folder.")
    return set()


def _write_list(target: Path, paths: set[str]) -> None:
    files.write_if_changed(target / MARK, "".join(f"{path}\n" for path in sorted(paths)).encode())
