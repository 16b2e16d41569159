"""Puts an agent's own files of one conversation back where it reads them."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Copy, item_names, read_manifest
from exporter.archive.raw import RawCopies
from exporter.errors import ConvexportError
from exporter.redact.marks import OPENING

# Rows of a database, files from outside the home, and the piece of its origin that a Codex fork's copy holds.
_NOT_THE_AGENTS_FILE = re.compile(r"\.(?:db|sqlite3?|vscdb)[/.]|^elsewhere/")
_CUT_OF_ORIGIN = ".base-"


class PutBack(Struct):
    written: list[Path] = []
    replaced: dict[Path, Path] = {}
    """Each file that was cut short, with the name under which it is kept."""
    cut_short: list[Path] = []
    """Those that the user chose to leave."""


def put_back(
    archive: ArchiveFolder, source: str, id: str, home: Path, may_replace: Callable[[Path], bool], result: PutBack
) -> bool:
    """False, with nothing written, if the agent lacks the files and this machine has no copy that it could take."""
    copies = _copies(archive, source, id)
    try:
        places = {path: files.inside(home, path) for path in copies}
    except ValueError as error:
        raise ConvexportError(f"{id}: {error}") from None
    if not copies or not all(raw or places[path].is_file() for path, (_, raw) in copies.items()):
        return False
    for path, (copy, raw) in copies.items():
        file = places[path]
        if raw and not os.path.lexists(file):
            files.write(file, raw.chunks(copy), 0o600)
            result.written.append(file)
        elif raw and _is_cut_short(file, copy, raw):
            if may_replace(file):
                result.replaced[file] = _keep(file)
                files.write(file, raw.chunks(copy), 0o600)
            else:
                result.cut_short.append(file)
    return True


def archived_file(archive: ArchiveFolder, source: str, id: str, name: str) -> bytes:
    """The largest raw copy of the conversation's files with that name. Empty if this machine has none."""
    copies = _copies(archive, source, id)
    held = [(copy, raw) for path, (copy, raw) in copies.items() if raw and path.endswith(f"/{name}")]
    if not held:
        return b""
    copy, raw = max(held, key=lambda one: one[0].size)
    return b"".join(raw.chunks(copy))


def _copies(archive: ArchiveFolder, source: str, id: str) -> dict[str, tuple[Copy, RawCopies | None]]:
    """The largest of each path, with the place that holds it if this machine has it."""
    found = []
    for name in item_names(archive.root):
        try:
            manifest = read_manifest(archive.root, name) if f"/{source}/" in name else None
        except (OSError, ValueError):
            continue  # `verify` and `restore` report it
        if manifest and id in manifest.conversations:
            raw = RawCopies(archive.raw, name)
            for copy in manifest.copies:
                held = raw.path(copy).is_file()
                path = raw.true_path(copy) if held and OPENING in copy.path else copy.path
                if not _NOT_THE_AGENTS_FILE.search(path) and _CUT_OF_ORIGIN not in path:
                    found.append((held, copy.size, path, copy, raw))
    if any(held for held, *_ in found):
        found = [one for one in found if one[0]]
    return {path: (copy, raw if held else None) for held, _, path, copy, raw in sorted(found, key=lambda one: one[:3])}


def _is_cut_short(file: Path, copy: Copy, raw: RawCopies) -> bool:
    """Whether the copy starts with every byte of the file. Any other file is the agent's newer version, however small.

    A crash can leave zeros where the last blocks were not yet written, so those don't count.
    """
    if not file.is_file() or file.stat().st_size >= copy.size:
        return False
    return b"".join(raw.chunks(copy)).startswith(file.read_bytes().rstrip(b"\0"))


def _keep(file: Path) -> Path:
    """The suffix comes last, so that the agent does not take it for another session."""
    for number in range(1, 100):
        kept = file.with_name(f"{file.name}.truncated-{number}")
        if not os.path.lexists(kept):
            files.write(kept, file.read_bytes(), 0o600)
            return kept
    raise ConvexportError(f"{file} has too many truncated copies beside it. Remove some.")
