"""Finds an archive and its Markdown files. A search starts here, so it imports next to nothing."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from exporter.files import absolute

MARK = ".convexport"
CACHE = ".cache"
NOTES = "notes"
TALK = "talk"
DOCUMENTS = ("conversations", "memories")


def locate(out: str | Path | None, home: Path | None = None) -> Path:
    """The archive that a command means."""
    if named := out or os.environ.get("CONVEXPORT_OUT"):
        return absolute(named)
    here = Path.cwd()
    usual = (home or Path.home()) / "convexport-archive"
    return next((f for f in (here, *here.parents) if os.path.isfile(f / MARK)), usual)


def markdown_files(root: Path, tops: Sequence[str] = DOCUMENTS) -> Iterator[tuple[str, list[tuple[str, int, int]]]]:
    """Each folder, with the name, size and time of the Markdown files in it."""
    folders = [top for top in tops if top in DOCUMENTS or not os.path.islink(root / top)]
    while folders:
        folder, files = folders.pop(), []
        try:
            found = list(os.scandir(os.path.join(root, folder)))
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in found:  # never through a link: the archive may be a clone of someone else's
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}/{entry.name}")
            elif entry.name.endswith(".md") and entry.is_file(follow_symlinks=False):
                status = entry.stat()
                files.append((entry.name, status.st_size, status.st_mtime_ns))
        yield folder, files
