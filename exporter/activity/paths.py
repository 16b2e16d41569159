"""Paths of the machine on which a conversation took place, which may have run another system."""

import ntpath
import posixpath
import re

_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def full(path: str, cwd: str | None) -> str:
    if not cwd or not path or path[0] in "/~" or _WINDOWS.match(path) or "://" in path:
        return path
    system = ntpath if _WINDOWS.match(cwd) else posixpath
    return str(system.normpath(system.join(cwd, path)))


def relative(path: str, folder: str | None) -> str:
    """Unchanged unless it lies in the folder."""
    if folder and path.replace("\\", "/").startswith(folder.replace("\\", "/") + "/"):
        return path[len(folder) + 1 :] or path
    return path


def file_name(path: str) -> str:
    return ntpath.basename(path)
