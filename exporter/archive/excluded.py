"""Where excluded conversations wait, out of git's sight, so that taking the rule out brings back all that they were."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from exporter import files
from exporter.archive import names
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import note_paths, owner_of
from exporter.archive.stored import DamagedFileError, load

FOLDER = "excluded"
_RULES = "rules.txt"


def put_away(archive: ArchiveFolder, entry: Entry, rules: str) -> None:
    """Copy its files. `rules` is a hash of the settings that exclude it."""
    folder = archive.raw / FOLDER / entry.id
    archive.raw.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in (*entry.paths, *entry.assets, *note_paths(archive.root).get(entry.id, [])):
        with suppress(FileNotFoundError):
            files.write(folder / path, (archive.root / path).read_bytes(), 0o600)
    files.write(folder / _RULES, rules.encode(), 0o600)
    files.flush([file for file in folder.rglob("*") if file.is_file()])


def bring_back(archive: ArchiveFolder, rules: str) -> None:
    """All that other settings than today's put away, for the build to judge anew."""
    folders = [folder for folder in _folders(archive) if not files.holds(folder / _RULES, rules.encode())]
    for folder in folders:
        places: dict[str, str] = {}
        for first, paths in _documents(folder).items():
            other = names.beside(archive.root, first)  # another machine may have archived it again meanwhile
            target = other if (archive.root / first).exists() else first
            places |= {path: names.part_path(target, names.part_number(path)) for path in paths}
        assets = [asset.relative_to(folder).as_posix() for asset in folder.glob("assets/*/*")]
        notes = [path for path in note_paths(folder).get(folder.name, []) if not (archive.root / path).exists()]
        places |= {path: path for path in (*assets, *notes)}
        for path, place in places.items():
            files.write_if_changed(archive.root / place, (folder / path).read_bytes())
        files.flush([archive.root / place for place in places.values()])
        shutil.rmtree(folder)


def waiting(archive: ArchiveFolder) -> Iterator[Entry]:
    for folder in _folders(archive):
        for paths in _documents(folder).values():
            with suppress(DamagedFileError):
                yield load(folder, paths).entry(archive.settings)


def waiting_ids(archive: ArchiveFolder) -> set[str]:
    return {folder.name for folder in _folders(archive)}


def discard(archive: ArchiveFolder, ids: set[str]) -> None:
    for folder in _folders(archive):
        if folder.name in ids:
            shutil.rmtree(folder)


def _folders(archive: ArchiveFolder) -> list[Path]:
    return sorted((archive.raw / FOLDER).glob("[0-9a-f]*"))


def _documents(folder: Path) -> dict[str, list[str]]:
    paths = (file.relative_to(folder).as_posix() for file in folder.rglob("*.md"))
    return names.grouped(path for path in paths if not owner_of(path))
