"""Keeps `site.local.toml`, which git ignores, from being lost to `git clean -x`.

Git spares no ignored file, only a folder that is a repository of its own. So the file has a spare among the raw
copies. That is a hard link where the disk allows one, so that a change in place is kept even before the next build.
"""

import os
import shutil
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from exporter import files
from exporter.archive.hashes import short_hash
from exporter.errors import ConvexportError
from exporter.settings import LOCAL, read_table

IGNORED = "/.convexport-*"
"""The line of `.gitignore` for the two names below, and for the witness in `spares`."""
_WITNESS = ".convexport-local"
"""A clean removes this file too, which tells a clean from the owner's own deleting or rewriting of the settings."""
_SIGNPOST = ".convexport-raw"
"""A folder that says where the spare lies if not in `raw/`, since the lost file itself may have set `raw_dir`."""
_REPOSITORY = {
    "objects/keep": "",
    "refs/keep": "",
    "config": "# Only here so that `git clean` spares the folder around it.\n[core]\n\tbare = true\n",
    "HEAD": "ref: refs/heads/main\n",
}


def shield(folder: Path) -> None:
    """Make the folder an empty repository. It is bare, so that git also refuses to clean or commit from inside it."""
    if not (folder / ".git/HEAD").exists() and not (folder / ".git").is_file():
        for name, text in _REPOSITORY.items():
            files.write(folder / ".git" / name, text.encode(), 0o600)


def has_spare(root: Path) -> bool:
    """Whether the folder was an archive, even if a clean has removed all that was not committed."""
    return _spare(root) is not None


def keep(root: Path, raw: Path) -> None:
    """Bring the spare up to date."""
    file, spare = root / LOCAL, raw / LOCAL
    if not file.exists():
        return
    with suppress(OSError):  # an editor may have saved it readable for all
        file.chmod(0o600)
    if raw == root / "raw" and not raw.is_symlink():
        files.link(file, spare)
        shutil.rmtree(root / _SIGNPOST, ignore_errors=True)
    else:
        is_inside = raw.resolve().is_relative_to(root.resolve())
        if not is_inside:  # several archives may share the folder
            spare = raw.resolve() / f"{short_hash(os.fsencode(root.resolve()))}.{LOCAL}"
        files.link(file, spare)
        shield(root / _SIGNPOST)
        files.write_if_changed(root / _SIGNPOST / "spare", os.fsencode(spare.relative_to(root) if is_inside else spare))
    _leave_witness(root)


def bring_back(root: Path) -> None:
    """After a clean, put the file back. If its owner has begun a new one meanwhile, add to that what it lacks."""
    if (root / _WITNESS).exists() or not (spare := _spare(root)):
        return
    file = root / LOCAL
    if not spare.exists():
        if file.exists():
            return
        raise ConvexportError(
            f"{file} is gone, and its spare {spare} can't be reached. Connect that disk, or write the file anew."
        )
    if not file.exists():
        files.link(spare, file)
    elif not files.holds(file, spare.read_bytes()):
        import tomlkit

        read_table(file)  # it names a mistake in the new file
        document = tomlkit.parse(files.read_text(file))
        _add_missing(document, read_table(spare))
        files.write(file.resolve(), tomlkit.dumps(document).encode(), 0o600)
    with suppress(OSError):  # an archive on a read-only disk still opens
        _leave_witness(root)


def _spare(root: Path) -> Path | None:
    if (root / _SIGNPOST / ".git").is_dir():  # which no clone of someone else's archive can hold
        with suppress(FileNotFoundError):
            return root / os.fsdecode((root / _SIGNPOST / "spare").read_bytes())
    return root / "raw" / LOCAL if (root / "raw" / LOCAL).is_file() else None


def _leave_witness(root: Path) -> None:
    files.write_if_changed(root / _WITNESS, f"When this file is gone, {LOCAL} is restored from its spare.\n".encode())


def _add_missing(table: MutableMapping[str, Any], kept: dict[str, Any]) -> None:
    for key, value in kept.items():
        if key not in table:
            table[key] = value
        elif isinstance(value, dict) and isinstance(table[key], MutableMapping):
            _add_missing(table[key], value)
        elif isinstance(value, list) and isinstance(table[key], list):
            table[key].extend([each for each in value if each not in table[key]])
