"""What belongs to the conversations that the user keeps out of git, and so must stay out with them.

A build lists those files in the repository's `info/exclude`. Git then leaves them out of commits made by hand too.
"""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json

from exporter import files
from exporter.archive.catalog import Catalog
from exporter.archive.location import DOCUMENTS, NOTES
from exporter.archive.manifest import manifest_path, valid_manifests
from exporter.archive.names import folder_name
from exporter.archive.notes import note_paths
from exporter.archive.repository import Repository, ignore_line
from exporter.archive.spares import keep_spares
from exporter.model import GLOBAL_PROJECT, NO_PROJECT

_FORMER_PATHS = "kept-out.json"
"""In `raw/`: for each id, the path under which git ignored it."""


class KeptOut(Struct, frozen=True):
    ids: set[str] = set()
    """The conversations and memories that no index page may list."""
    paths: set[str] = set()
    """Their files that no rule of the user's names: manifests, notes, assets, sub-agents and memories."""


def keep_out(catalog: Catalog) -> KeptOut:
    """Find what must stay out of git, and tell git so."""
    repository = Repository.around(catalog.archive.root)
    if repository is None:
        keep_spares(catalog, set())
        return KeptOut()
    file = repository.folder / "info/exclude"
    before = os.fsdecode(file.read_bytes()) if file.exists() else ""
    start, end = (f"# {word} of convexport's lines for /{repository.prefix}\n" for word in ("Start", "End"))
    rules = re.sub(f"{re.escape(start)}.*?{re.escape(end)}", "", before, flags=re.DOTALL)
    ignored = _ignored(repository, rules)
    found = _belonging_to(catalog, ignored, _moved_away(catalog, repository, ignored))
    lines = "".join(f"{ignore_line(repository.prefix + path)}\n" for path in sorted(found.paths))
    lines += "".join(f"{ignore_line(f'{repository.prefix}{NOTES}/{id}')}*\n" for id in sorted(found.ids))  # later ones
    after = start + lines + end + rules if lines else rules
    if after != before:
        files.write(file, os.fsencode(after))
    keep_spares(catalog, found.ids)
    return found


def _ignored(repository: Repository, rules: str) -> set[str]:
    """The Markdown that git does not track and that the user's own rules ignore."""
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        file = Path(scratch, "exclude")
        file.write_bytes(os.fsencode(rules))
        sources = (f"--exclude-from={file}", "--exclude-per-directory=.gitignore")
        return set(repository.git("ls-files", "-z", "--others", "--ignored", *sources, "--", *DOCUMENTS).split("\0"))


def _moved_away(catalog: Catalog, repository: Repository, ignored: set[str]) -> set[str]:
    """The ids that git would ignore if a build had not renamed their project, with later ones from the same folder."""
    file, before = catalog.archive.raw / _FORMER_PATHS, dict[str, str]()
    with suppress(FileNotFoundError, ValueError):
        before = json.decode(file.read_bytes(), type=dict[str, str])
    free = {id: entry for id, entry in catalog.by_id.items() if entry.paths[0] not in ignored}
    former = {id: path for id, path in before.items() if id in free}
    folders = {free[id].cwd: path.split("/")[:2] for id, path in former.items() if free[id].cwd}
    for id, entry in free.items():
        if entry.cwd in folders and entry.kind == "conversation":
            former.setdefault(id, "/".join([*folders[entry.cwd], *entry.paths[0].split("/")[2:]]))
    moved = {}
    if former:
        tracked = set(repository.git("ls-files", "-z", "--", *DOCUMENTS).split("\0"))
        former = {id: path for id, path in former.items() if free[id].paths[0] not in tracked}
        still_ignored = repository.git.would_ignore(path for id, path in former.items() if path != free[id].paths[0])
        moved = {id: path for id, path in former.items() if path in still_ignored}
    after = moved | {id: entry.paths[0] for id, entry in catalog.by_id.items() if id not in free}
    if after != before:
        files.write(file, json.encode(after, order="sorted"), 0o600)
    return set(moved)


def _belonging_to(catalog: Catalog, ignored: set[str], moved: set[str]) -> KeptOut:
    archive, entries = catalog.archive, [*catalog.by_id.values(), *catalog.duplicates]
    ids = moved | {entry.id for entry in catalog.by_id.values() if entry.paths[0] in ignored}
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
