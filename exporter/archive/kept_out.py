"""What belongs to the conversations that the user keeps out of git, and so must stay out with them.

A build lists those files in the repository's `info/exclude`. Git then leaves them out of commits made by hand too.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec import Struct, json

from exporter import files
from exporter.activity.paths import file_name
from exporter.archive.catalog import Catalog
from exporter.archive.folder import has_own_ignore_rules
from exporter.archive.location import DOCUMENTS, NOTES, TALK, markdown_files
from exporter.archive.manifest import manifest_path, valid_manifests
from exporter.archive.names import folder_name
from exporter.archive.notes import note_paths
from exporter.archive.repository import GitProgram, Repository, ignore_line
from exporter.archive.spares import keep_spares
from exporter.archive.talk_files import short_id_in
from exporter.model import GLOBAL_PROJECT, NO_PROJECT

_FORMER_PATHS = "kept-out.json"
"""In `raw/`: for each id, the path under which git ignored it."""
_OUR_FILE = b"# Written by convexport: these belong to conversations that you keep out of git.\n/.gitignore\n"


class KeptOut(Struct, frozen=True):
    ids: set[str] = set()
    """The conversations and memories that no index page may list."""
    paths: set[str] = set()
    """Their files that no rule of the user's names: talk, manifests, notes, assets, sub-agents and memories."""


def keep_out(catalog: Catalog) -> KeptOut:
    """Find what must stay out of git, and tell git so."""
    repository = Repository.around(catalog.archive.root)
    if repository is None:
        return _keep_out_of_future_repository(catalog)
    _write_ignore_files(catalog.archive.root, [])
    file = repository.folder / "info/exclude"
    before = os.fsdecode(file.read_bytes()) if file.exists() else ""
    start, end = (f"# {word} of convexport's lines for /{repository.prefix}\n" for word in ("Start", "End"))
    rules = re.sub(f"{re.escape(start)}.*?{re.escape(end)}", "", before, flags=re.DOTALL)
    ignored = _ignored(repository, rules)
    found = _belonging_to(catalog, ignored, _moved_away(catalog, repository, ignored))
    lines = "".join(f"{ignore_line(repository.prefix)}{line[1:]}\n" for line in _lines(catalog, found))
    after = start + lines + end + rules if lines else rules
    if after != before:
        files.write(file, os.fsencode(after))
    keep_spares(catalog, found.ids)
    return found


def _lines(catalog: Catalog, found: KeptOut) -> list[str]:
    """The rules for git, from the top of the archive. They also cover talk and notes that are written later."""
    talk = (catalog.by_id[id].talk_path for id in found.ids & catalog.by_id.keys())
    starts = [*(f"{NOTES}/{id}" for id in found.ids), *(path.removesuffix(".md") for path in talk if path)]
    paths = sorted(path for path in found.paths if not path.startswith(tuple(starts)))
    return [*map(ignore_line, paths), *(f"{ignore_line(start)}*" for start in sorted(starts))]


def _keep_out_of_future_repository(catalog: Catalog) -> KeptOut:
    """The user may run `git init` and `git add` with no build between, so the rules go into the folders themselves."""
    root, found = catalog.archive.root, KeptOut()
    with _future_repository(root) as repository:
        if repository:
            ignored = _ignored(repository, "")
            found = _belonging_to(catalog, ignored, _moved_away(catalog, repository, ignored))
    _write_ignore_files(root, _lines(catalog, found))
    keep_spares(catalog, found.ids)
    return found


@contextmanager
def _future_repository(root: Path) -> Iterator[Repository | None]:
    """An empty one that stands in for it, if the user has written rules for git."""
    if not (has_own_ignore_rules(root) and shutil.which("git")):
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        GitProgram(root)("init", "--quiet", "--bare", "--template=", scratch)
        yield Repository(GitProgram(root, Path(scratch)), Path(scratch), "")


def _write_ignore_files(root: Path, lines: list[str]) -> None:
    """One in each top folder that has a rule. It ignores itself too, since it names what stays out."""
    for top in (*DOCUMENTS, TALK, NOTES, "manifest", "assets"):
        file = root / top / ".gitignore"
        if file.parent.is_symlink() or (file.exists() and not file.read_bytes().startswith(_OUR_FILE)):
            continue
        if own := [line.removeprefix(f"/{top}") for line in lines if line.startswith(f"/{top}/")]:
            files.write_if_changed(file, _OUR_FILE + os.fsencode("".join(f"{line}\n" for line in own)))
        elif file.exists():
            files.remove(file, root)


def _ignored(repository: Repository, rules: str) -> set[str]:
    """The Markdown that git does not track and that the user's own rules ignore."""
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        file = Path(scratch, "exclude")
        file.write_bytes(os.fsencode(rules))
        sources = (f"--exclude-from={file}", "--exclude-per-directory=.gitignore")
        return set(repository.git("ls-files", "-z", "--others", "--ignored", *sources, "--", *DOCUMENTS).split("\0"))


def _moved_away(catalog: Catalog, repository: Repository, ignored: set[str]) -> set[str]:
    """The ids that git would ignore if a build had not renamed their project, with later ones from the same folder."""
    before = _former_paths(catalog)
    free = {id: entry for id, entry in catalog.by_id.items() if entry.paths[0] not in ignored}
    former = {id: path for id, path in before.items() if id in free}
    folders = {free[id].cwd: path.split("/")[:2] for id, path in former.items() if free[id].cwd}
    for id, entry in free.items():
        if entry.cwd in folders and entry.kind == "conversation":
            former.setdefault(id, "/".join([*folders[entry.cwd], *entry.paths[0].split("/")[2:]]))
    moved = {}
    if former:
        tracked = _tracked_names(repository)
        former = {id: path for id, path in former.items() if file_name(free[id].paths[0]) not in tracked}
        still_ignored = repository.git.would_ignore(path for id, path in former.items() if path != free[id].paths[0])
        moved = {id: path for id, path in former.items() if path in still_ignored}
    after = moved | {id: entry.paths[0] for id, entry in catalog.by_id.items() if id not in free}
    if after != before:
        _note_former_paths(catalog, after)
    return set(moved)


def keep_out_with_projects(catalog: Catalog, projects: list[tuple[set[str], list[str]]]) -> set[str]:
    """Before conversations are joined: has `keep_out` hold each whose repository git ignores under any of its names.

    `projects` has the names and the ids of each repository. Returns the names whose folder git ignores.
    """
    root = catalog.archive.root
    samples = {name: f"{DOCUMENTS[0]}/{folder_name(name)}/any/any.md" for names, _ in projects for name in names}
    around = Repository.around(root)
    with nullcontext(around) if around else _future_repository(root) as repository:
        found = repository.git.would_ignore(set(samples.values())) if repository else set()
    ignored, before = {name for name, path in samples.items() if path in found}, _former_paths(catalog)
    if held := {id: samples[min(both)] for names, ids in projects if (both := names & ignored) for id in ids}:
        _note_former_paths(catalog, before | held)
    return ignored


def _tracked_names(repository: Repository) -> set[str]:
    """Of the files, which keep them when they move to another project."""
    return set(map(file_name, repository.git("ls-files", "-z", "--", *DOCUMENTS).split("\0")))


def _former_paths(catalog: Catalog) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError):
        return json.decode((catalog.archive.raw / _FORMER_PATHS).read_bytes(), type=dict[str, str])
    return {}


def _note_former_paths(catalog: Catalog, paths: dict[str, str]) -> None:
    files.write(catalog.archive.raw / _FORMER_PATHS, json.encode(paths, order="sorted"), 0o600)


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
    short_ids = {id[:8] for id in ids}
    talk = (f"{folder}/{name}" for folder, found in markdown_files(archive.root, [TALK]) for name, _, _ in found)
    paths.update(path for path in talk if (short_id_in(path) or "")[:8] in short_ids)
    return KeptOut(ids, paths - ignored)
