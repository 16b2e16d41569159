"""Takes back from git what the folder has lost, so that only `forget` and exclusions take anything from the remote."""

from pathlib import PurePosixPath

from exporter import files, parallel, settings
from exporter.archive import excluded, indexes, names, notes
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder, new_settings
from exporter.archive.layout import save_edited
from exporter.archive.manifest import decode_manifest
from exporter.archive.markdown.formatters import without_reformatting
from exporter.archive.staging import Staged
from exporter.archive.stored import load
from exporter.archive.talk_files import short_id_in
from exporter.commands.sync.git import Changes, Git
from exporter.commands.sync.own_files import OWN_FILES


def recover(git: Git, archive: ArchiveFolder, commit: str, anew: set[str]) -> list[str]:
    """Returns the paths that came back from `commit`. The next build joins a file that stands beside another.

    `anew` has the ids, or the settings file, that a build has written anew since the last sync.
    """
    with git.own_index():
        changed = git.changes(commit)
    # Git also calls a file deleted that is still here, once it is ignored and no longer tracked.
    changed = {path: status for path, status in changed.items() if status != "D" or not (archive.root / path).exists()}
    if settings.SHARED in anew and changed.get(settings.SHARED) == "M" and _has_default_settings(archive):
        changed[settings.SHARED] = "D"
    catalog = Catalog(archive, parallel.cores())
    wanted = _lost_documents(git, catalog, commit, changed, anew)
    wanted |= {
        path: path for path, status in changed.items() if status == "D" and _is_needed(git, archive, commit, path)
    }
    git.set_files(commit, {path for path, place in wanted.items() if path == place})
    for path, place in wanted.items():
        if path != place:
            files.write(archive.root / place, git.content(commit, path) or b"")
    # The build writes index pages anew in any case. This only takes their deletion out of what is staged.
    pages = (path for path, status in changed.items() if status == "D" and indexes.is_index_path(path))
    git.set_files(commit, {path for path in pages if indexes.holds_mark(git.content(commit, path) or b"")})
    talk = [path for path, status in changed.items() if status == "D" and short_id_in(path)]
    if talk and commit == git.resolve("HEAD"):  # likewise, but the files stay away: they may name what is now hidden
        git("reset", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul", paths=talk)
    catalog.refresh()
    assets = {path for entry in (*catalog.by_id.values(), *catalog.duplicates) for path in entry.assets}
    lost = {path for path in assets if changed.get(path) == "D"}
    git.set_files(commit, lost)
    _undo_reformatting(git, catalog, commit, changed)
    return sorted([*wanted, *lost])


def _has_default_settings(archive: ArchiveFolder) -> bool:
    return files.holds(archive.root / settings.SHARED, new_settings())


def _lost_documents(git: Git, catalog: Catalog, commit: str, changed: Changes, anew: set[str]) -> dict[str, str]:
    """For each path in `commit`, where it comes back."""
    root, wanted = catalog.archive.root, dict[str, str]()
    meant_to_go = catalog.archive.forgotten() | excluded.waiting_ids(catalog.archive)
    moved = {PurePosixPath(path).name for e in catalog.by_id.values() if e.id not in anew for path in e.paths}
    written_over = {path for id in anew & catalog.by_id.keys() for path in catalog.by_id[id].paths}
    for paths in git.documents(commit).values():
        missing = [path for path in paths if changed.get(path) == "D" and PurePosixPath(path).name not in moved]
        if not missing and not any(path in changed and path in written_over for path in paths):
            continue
        stored = git.stored(commit, paths)
        if stored is None or (id := stored.document.id) in meant_to_go:
            continue
        if id in anew and id in catalog.by_id:
            place = names.beside(root, catalog.by_id[id].paths[0])
            wanted |= {path: names.part_path(place, names.part_number(path)) for path in paths}
        elif id not in catalog.by_id or (catalog.by_id[id].damage and len(missing) < len(paths)):
            wanted |= {path: path for path in missing}
    return wanted


def _is_needed(git: Git, archive: ArchiveFolder, commit: str, path: str) -> bool:
    """A manifest goes with what is forgotten. Deleting a mark in `forgotten/` is how forgetting is undone."""
    if owner := notes.owner_of(path):
        return owner not in archive.forgotten() | excluded.waiting_ids(archive)
    if not (path.startswith("manifest/") and path.endswith(".toml")):
        return path in OWN_FILES
    try:
        manifest = decode_manifest(git.content(commit, path) or b"")
    except ValueError:
        return False
    return archive.forgotten().isdisjoint(manifest.conversations + manifest.excluded)


def _undo_reformatting(git: Git, catalog: Catalog, commit: str, changed: Changes) -> None:
    """A build does this from the raw copy. In a clone that has none, git has the original."""
    archive = catalog.archive
    for entry in catalog.by_id.values():
        if entry.edited and not entry.damage and any(changed.get(path) == "M" for path in entry.paths):
            stored, original = load(archive.root, entry.paths), git.stored(commit, entry.paths)
            if original and original.last_message == stored.last_message:
                bodies, staged = without_reformatting(stored.bodies, original.bodies), Staged(entry.id)
                if bodies != stored.bodies:
                    stored.set_bodies(bodies)
                    save_edited(archive.root, stored, [], entry.paths[0], staged)
                    staged.commit(archive.root)
