"""Refuses a place to write to that belongs to an archive."""

import os
from pathlib import Path

from exporter import settings
from exporter.archive.folder import FOLDERS, ArchiveFolder
from exporter.archive.location import CACHE, MARK, NOTES
from exporter.errors import ConvexportError

_OWN_FILES = (MARK, settings.SHARED, settings.LOCAL, "README.md", ".gitignore", ".gitattributes")
_OWN_NAMES = (*FOLDERS, NOTES, CACHE, ".git", *_OWN_FILES)


def refuse_archive(target: Path, archive: ArchiveFolder) -> None:
    """Raises if `target` is an archive's folder or one of its own files, however links or letter case spell it.

    Any archive counts, not only the open one. A place of the user's own in its folder, such as `public/`, is allowed.
    """
    real = Path(os.path.realpath(target))
    roots = [archive.root, *(f for f in (real, *real.parents, *target.parents) if os.path.isfile(f / MARK))]
    own = [archive.raw, archive.cache, *(root / name for root in roots for name in _OWN_NAMES)]
    own += [path for root in roots for path in root.glob(f"{MARK}-*")]
    place = _resolved(target)
    if place in map(_resolved, roots) or any(place.is_relative_to(_resolved(path)) for path in own):
        raise ConvexportError(f"{target} is part of an archive. Name a file or folder outside it.")


def _resolved(path: Path) -> Path:
    """The path without links, and in lower case, since macOS and Windows ignore case."""
    return Path(os.path.realpath(path).lower())
