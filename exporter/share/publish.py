"""Pages for other people: a site of chosen conversations, or one page."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from exporter import files, parallel
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.errors import ConvexportError
from exporter.share.choice import Choice, choose
from exporter.share.gate import Gate
from exporter.share.host_limits import passed_limits
from exporter.share.masked_copy import masked_copy
from exporter.share.targets import refuse_archive
from exporter.site import build_site
from exporter.site.documents import page_path, single_page

if TYPE_CHECKING:
    from exporter.share.lock import Lock  # it needs the extra

MARK = ".convexport-published"
"""Lists the files that were published to a folder. Only those are ever removed from it."""


class NewConversation(Struct):
    id: str
    title: str
    project: str


class Published(Struct):
    page: str
    conversations: int
    memories: int
    left_out: int
    """Images and attachments."""
    masked: dict[str, int]
    """How often a `home`, a `login`, a `host`, a `name` and an `address` was replaced."""
    masked_names: dict[str, list[str]]
    """Which ones were looked for."""
    other_homes: list[str]
    """Paths that stay and look like the home of someone whom the archive does not know."""
    secrets: int
    not_chosen: int
    excluded: int
    """These two count conversations and memories."""
    locked: bool
    withdrawn: list[str]
    """The ids and projects that were named, but have been forgotten or excluded."""
    new: list[NewConversation]
    """Those that the folder did not have. Empty the first time, and after a change of passphrase."""
    warnings: list[str]
    """The limits of static hosts that the site passes."""


def publish(
    gate: Gate,
    projects: list[str],
    ids: list[str],
    target: Path,
    images: bool,
    progress: parallel.Progress,
    lock: "Lock | None" = None,
) -> Published:
    earlier = _published_in(target, gate.archive)
    if "lock.json" in earlier and not lock:
        raise ConvexportError(f"{target} is a locked site. Add --lock, or name a new folder to publish in the open.")
    choice = _choice(gate, projects, ids, target, earlier)
    entries = choice.entries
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
    owner, memories = gate.mask.owner, sum(entry.kind == "memory" for entry in entries)
    return Published(
        page=str(target / "index.html"),
        conversations=len(entries) - memories,
        memories=memories,
        left_out=copy.left_out,
        masked=dict(sorted(copy.masked.items())),
        masked_names={
            "home": sorted(owner.homes),
            "login": sorted(owner.logins),
            "host": sorted(owner.hosts),
            "name": sorted(owner.names),
            "address": sorted(owner.addresses),
        },
        other_homes=sorted(copy.other_homes),
        secrets=sum(sum(entry.redactions.values()) for entry in copy.entries),
        not_chosen=len(gate.by_id) - len(entries),
        excluded=len(gate.refused),
        locked=lock is not None,
        withdrawn=choice.withdrawn,
        new=_new(entries, earlier, lock),
        warnings=list(passed_limits({path: (target / path).stat().st_size for path in paths})),
    )


def _choice(gate: Gate, projects: list[str], ids: list[str], target: Path, earlier: set[str]) -> Choice:
    published = [found[1] for path in earlier if (found := re.fullmatch(r"conversations/([0-9a-f]{16})\.html", path))]
    try:
        choice = choose(gate, projects, ids, published)
    except ConvexportError as error:
        if not earlier:
            raise
        raise ConvexportError(
            f"{error}\n{target} still shows all that it did. If that name has left the archive, publish without it."
        ) from None
    if choice.withdrawn and not earlier:  # there is nothing to take down
        raise ConvexportError(f"{choice.withdrawn[0]!r} is excluded or forgotten, so it does not leave the archive.")
    return choice


def _new(entries: list[Entry], earlier: set[str], lock: "Lock | None") -> list[NewConversation]:
    """The conversations, without sub-agents, whose pages are not among the `earlier` files."""

    def was_there(page: str) -> bool:
        return page in earlier or (lock is not None and lock.name_of(page) in earlier)

    if not was_there("recent/index.html"):
        return []
    conversations = (entry for entry in entries if entry.kind == "conversation" and not entry.parent)
    return [NewConversation(e.id, e.title, e.project) for e in conversations if not was_there(page_path(e.id, 1))]


def export_page(gate: Gate, name: str, target: Path, images: bool, only_talk: bool) -> int:
    """Returns how many images and attachments it left out."""
    entry = gate.find(name)
    refuse_archive(target, gate.archive)
    if target.is_dir():
        raise ConvexportError(f"{target} is a folder. Name a file, such as {target / 'conversation.html'}.")
    with masked_copy(gate, [entry], images) as copy:
        files.write(target, single_page(copy.archive, copy.archive.load(copy.entries[0]), images, only_talk))
    return copy.left_out


def _published_in(target: Path, archive: ArchiveFolder) -> set[str]:
    refuse_archive(target, archive)
    with suppress(FileNotFoundError):
        return set((target / MARK).read_text("utf-8").splitlines()) - {""}
    if target.exists() and set(os.listdir(target)) - {".git", "CNAME", ".nojekyll", ".DS_Store"}:
        raise ConvexportError(f"{target} holds files that `publish` did not write. Name a new or empty folder.")
    return set()


def _write_list(target: Path, paths: set[str]) -> None:
    files.write_if_changed(target / MARK, "".join(f"{path}\n" for path in sorted(paths)).encode())
