"""A bounded look through the folders where people keep their code."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

DEPTH = 4
MAX_FOLDERS = 20_000

_NO_PROJECTS = {"node_modules", "__pycache__", "site-packages", "venv", "vendor", "target", "dist", "build"}
_PROGRAMS = {"AppData", "Library", "Applications", "snap", "anaconda3", "miniconda3", "miniforge3"}
# macOS asks the user for permission when a program enters one of these.
_GUARDED = {"Desktop", "Documents", "Downloads", "Movies", "Music", "Pictures"}


def code_folders(root: Path, *, is_home: bool) -> Iterator[tuple[str, set[str]]]:
    """`root` and the folders below it, nearest first, each with the names in it. Links are not followed."""
    shunned = _PROGRAMS | _GUARDED if sys.platform == "darwin" else _PROGRAMS
    waiting = deque([(str(root), DEPTH)])
    for visited in range(MAX_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:  # most of these folders have nothing to do with any agent
            continue
        yield folder, set(entries)
        if visited and ".git" in entries:  # one more level finds the repositories inside a repository
            depth = min(depth, 1)
        skipped = _NO_PROJECTS | shunned if is_home and not visited else _NO_PROJECTS
        for name, is_folder in sorted(entries.items()):
            if depth and is_folder and not name.startswith(".") and name not in skipped:
                waiting.append((os.path.join(folder, name), depth - 1))
