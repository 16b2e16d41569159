"""What belongs to the conversations that the user keeps out of git, and so must stay out with them.

A build lists those files in the repository's `info/exclude`. Git then leaves them out of commits made by hand too.
Since `git clean -x` removes them all, with their edits and notes, each has a spare among the raw copies.
"""

import os
import re
import tempfile
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive.catalog import Catalog, Damage
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.location import DOCUMENTS, NOTES
from exporter.archive.manifest import manifest_path, valid_manifests
from exporter.archive.names import folder_name
from exporter.archive.notes import note_paths
from exporter.archive.repository import Repository, ignore_line
from exporter.model import GLOBAL_PROJECT, NO_PROJECT

_SPARES = "kept-out"
_WITNESS = ".convexport-kept-out"
"""A clean removes this file too, which tells a clean from the owner's own deleting."""


class KeptOut(Struct, frozen=True):
    ids: set[str] = set()
    """The conversations and memories that no index page may list."""
    paths: set[str] = set()
    """Their files that no rule of the user's names: manifests, notes, assets, sub-agents and memories."""


def keep_out(catalog: Catalog) -> KeptOut:
    """Find what must stay out of git, and tell git so."""
    repository = Repository.around(catalog.archive.root)
    if repository is None:
        _keep_spares(catalog, set())
        return KeptOut()
    file = repository.folder / "info/exclude"
    before = os.fsdecode(file.read_bytes()) if file.exists() else ""
    start, end = (f"# {word} of convexport's lines for /{repository.prefix}\n" for word in ("Start", "End"))
    rules = re.sub(f"{re.escape(start)}.*?{re.escape(end)}", "", before, flags=re.DOTALL)
    found = _belonging_to(catalog, _ignored(repository, rules))
    lines = "".join(f"{ignore_line(repository.prefix + path)}\n" for path in sorted(found.paths))
    lines += "".join(f"{ignore_line(f'{repository.prefix}{NOTES}/{id}')}*\n" for id in sorted(found.ids))  # later ones
    after = start + lines + end + rules if lines else rules
    if after != before:
        files.write(file, os.fsencode(after))
    _keep_spares(catalog, found.ids)
    return found


def bring_back_after_clean(archive: ArchiveFolder) -> None:
    if not (archive.root / _WITNESS).exists():
        for path in _spares(archive):
            if not (archive.root / path).exists():
                files.link(archive.raw / _SPARES / path, archive.root / path)


def _spares(archive: ArchiveFolder) -> set[str]:
    folder = archive.raw / _SPARES
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def _keep_spares(catalog: Catalog, ids: set[str]) -> None:
    archive, root = catalog.archive, catalog.archive.root
    found: list[Entry | Damage] = [*catalog.by_id.values(), *catalog.duplicates, *catalog.damaged]
    paths = {p for each in found if each.id in ids for p in (*each.paths, *each.assets) if (root / p).is_file()}
    paths.update(path for id, notes in (note_paths(root) if ids else {}).items() if id in ids for path in notes)
    for path in paths:
        files.link(root / path, archive.raw / _SPARES / path)
    for path in _spares(archive) - paths:
        files.remove(archive.raw / _SPARES / path, archive.raw)
    if paths:
        files.write_if_changed(root / _WITNESS, b"When this file is gone, ignored conversations are restored.\n")
    else:
        (root / _WITNESS).unlink(missing_ok=True)


def _ignored(repository: Repository, rules: str) -> set[str]:
    """The Markdown that git does not track and that the user's own rules ignore."""
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        file = Path(scratch, "exclude")
        file.write_bytes(os.fsencode(rules))
        sources = (f"--exclude-from={file}", "--exclude-per-directory=.gitignore")
        return set(repository.git("ls-files", "-z", "--others", "--ignored", *sources, "--", *DOCUMENTS).split("\0"))


def _belonging_to(catalog: Catalog, ignored: set[str]) -> KeptOut:
    archive, entries = catalog.archive, [*catalog.by_id.values(), *catalog.duplicates]
    ids = {entry.id for entry in catalog.by_id.values() if entry.paths[0] in ignored}
    damaged = [damage for damage in catalog.damaged if damage.paths[0] in ignored]
    if not ids and not damaged:
        return KeptOut()
    ids = catalog.with_sub_agents(ids | {damage.id for damage in damaged if damage.id})
    manifests = {name: manifest for name, manifest in valid_manifests(archive.root) if archive.is_own(name)}
    own = {id for manifest in manifests.values() for id in manifest.conversations}

    conversations = [entry for entry in entries if entry.kind == "conversation"]
    projects = {folder_name(entry.project) for entry in conversations} - {NO_PROJECT, GLOBAL_PROJECT}
    projects -= {folder_name(entry.project) for entry in conversations if entry.id not in ids}
    ids |= {entry.id for entry in entries if entry.id in own and folder_name(entry.project) in projects}

    paths = {path for entry in entries if entry.id in ids for path in (*entry.paths, *entry.assets)}
    paths.update(path for damage in damaged for path in damage.assets)
    paths.difference_update(path for entry in entries if entry.id not in ids for path in entry.assets)
    paths.update(path for id, notes in note_paths(archive.root).items() if id in ids for path in notes)
    paths.update(manifest_path(name) for name, each in manifests.items() if not ids.isdisjoint(each.conversations))
    return KeptOut(ids, paths - ignored)
