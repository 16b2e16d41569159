"""Spares of the conversations that git ignores, since `git clean -x` removes those with their edits and notes."""

from exporter import files
from exporter.archive.catalog import Catalog, Damage
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import note_paths

_SPARES = "kept-out"
_WITNESS = ".convexport-kept-out"
"""A clean removes this file too, which tells a clean from the owner's own deleting."""


def bring_back_after_clean(archive: ArchiveFolder) -> None:
    if not (archive.root / _WITNESS).exists():
        for path in _spares(archive):
            if not (archive.root / path).exists():
                files.link(archive.raw / _SPARES / path, archive.root / path)


def _spares(archive: ArchiveFolder) -> set[str]:
    folder = archive.raw / _SPARES
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def keep_spares(catalog: Catalog, ids: set[str]) -> None:
    """Of these conversations and memories, and of no others."""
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
