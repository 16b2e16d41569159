"""Merges the archive's settings and git files, where this machine and another have both changed one."""

import tomllib
from difflib import unified_diff
from typing import Any

from exporter import files, settings
from exporter.archive.folder import new_settings
from exporter.archive.location import MARK
from exporter.commands.sync.git import Git
from exporter.errors import ConvexportError

OWN_FILES = (MARK, settings.SHARED, ".gitignore", ".gitattributes")


def merged(git: Git, path: str, base_commit: str, their_commit: str) -> bytes:
    """Raises if the user must decide."""
    ours, theirs = (git.root / path).read_bytes(), git.content(their_commit, path)
    if theirs is None or path == MARK:
        return theirs or ours
    base = git.content(base_commit, path)
    if path != settings.SHARED:
        return theirs if ours == theirs else git.merged_text(ours, base or b"", theirs, "--union") or theirs
    if base is None and ours == new_settings():  # a new archive joins one whose time zone is already set
        return theirs
    base = files.shipped(path).read_bytes() if base is None else base
    if _table(ours) == _table(base) and _table(theirs) != _table(base):
        return git.merged_text(ours, base, theirs) or theirs
    text = git.merged_text(ours, base, theirs)
    if text is not None and _table(text) is not None:
        return text
    if _has_changes(_table(ours), _table(base), _table(theirs)):
        return ours
    before, after = (data.decode(errors="replace").splitlines() for data in (base, theirs))
    lines = [line for line in unified_diff(before, after, lineterm="", n=0) if line[:3] not in ("---", "+++", "@@ ")]
    raise ConvexportError(
        f"both machines changed {path}. The other machine's changes are:\n  " + "\n  ".join(lines) + "\n"
        f"Make them in {git.root / path} too. Lists and rules can hold both machines' entries. Where only one value "
        "fits, take the other machine's for now, and change it after the next sync."
    )


def _table(data: bytes) -> dict[str, Any] | None:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError:
        return None


def _has_changes(ours: Any, base: Any, theirs: Any) -> bool:
    """Whether all that `theirs` has set or added since `base` is in `ours`."""
    if isinstance(theirs, dict) and theirs != base:
        ours, base = (side if isinstance(side, dict) else {} for side in (ours, base))
        return all(_has_changes(ours.get(key), base.get(key), value) for key, value in theirs.items())
    if isinstance(theirs, list) and isinstance(ours, list):
        return all(value in ours or (isinstance(base, list) and value in base) for value in theirs)
    return theirs in (ours, base)
