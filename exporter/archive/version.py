"""The version of the archive's format. A change that an older release would misread raises it, with a migration."""

import tomllib
from pathlib import Path

from exporter import __version__, files
from exporter.archive.location import MARK
from exporter.errors import ConvexportError

FORMAT = 3


def check_format(root: Path) -> int:
    try:
        found = tomllib.loads((root / MARK).read_text("utf-8-sig")).get("format")
    except ValueError:
        found = None
    if not isinstance(found, int) or found < 1:
        raise ConvexportError(f"{root / MARK} is damaged. Restore it from git, or make it read: format = {FORMAT}")
    if found > FORMAT:
        raise ConvexportError(f"{root}: {too_new(found)}. Nothing was changed. Upgrade convexport to open it.")
    return found


def raise_format(root: Path) -> None:
    """Before anything is written, so that an older release on another machine refuses what it would misread.

    Files of formats 1 and 2 read as they are. Each is written anew by the next build that meets it.
    """
    if check_format(root) < FORMAT:
        files.write(root / MARK, f"format = {FORMAT}\n".encode())


def too_new(found: int) -> str:
    return f"it has format {found}, which is newer than the format {FORMAT} that convexport {__version__} knows"
