"""The git checkouts on this machine's disk."""

import os
import re
from pathlib import Path

from msgspec import Struct

from exporter.model import Conversation
from exporter.projects.folders import USUAL_HOME, slashes
from exporter.projects.remotes import normal_remote
from exporter.sources.common.base import open_regular
from exporter.sources.common.home import Home
from exporter.sources.common.notes import SourceError


class Repository(Struct):
    root: Path
    """Of the main worktree."""
    top: Path
    """Of the worktree that was asked about."""
    remote: str | None


def repository_at(cwd: str, home: Home) -> Repository | None:
    """The one around a recorded folder."""
    folder = local_folder(cwd, home)
    return find_repository(folder, home) if folder else None


def note_repository_root(conversation: Conversation, home: Home) -> None:
    """Where the agent worked below the top of a checkout, so that the files that it changed can be named from there."""
    folder = local_folder(conversation.cwd, home) if conversation.cwd else None
    repository = find_repository(folder, home) if folder else None
    if conversation.cwd and folder and repository and repository.top != folder:
        below = len(folder.relative_to(repository.top).as_posix())
        conversation.details["repository_root"] = conversation.cwd.rstrip("/\\")[: -below - 1]


def local_folder(cwd: str, home: Home) -> Path | None:
    """Where a recorded folder is on this machine, whether or not it still exists."""
    if "\0" in cwd or cwd.startswith(("//", "\\\\")):  # looking at a network path would be a request
        return None
    path = Path(os.path.normpath(cwd))
    if path.is_absolute() and (not home.confined or path.is_relative_to(home.path)):
        return path
    usual = USUAL_HOME.match(slashes(cwd)) if home.confined else None
    moved = Path(os.path.normpath(home.path / slashes(cwd)[usual.end() :])) if usual else None
    return moved if moved and moved.is_relative_to(home.path) else None


def find_repository(folder: Path, home: Home) -> Repository | None:
    """Reads git's own files: running git in a folder that a transcript names could run that folder's hooks."""
    for top in (folder, *folder.parents):
        # A repository of dotfiles in the home does not make one project of every folder below it.
        if top == home.path != folder or not may_look_at(top, home):
            return None
        git = top / ".git"
        if os.path.isfile(git):
            git = Path(os.path.normpath(top / _text(git).removeprefix("gitdir:").strip()))
            git = local_folder(str(git), home) or top / ".git"
        elif not os.path.isdir(git):
            continue
        if git.parent.name == "worktrees":
            git = git.parent.parent
        remote = _remote(_text(git / "config")) if may_look_at(git, home) else None
        return Repository(git.parent if git.name == ".git" else top, top, remote)
    return None


def may_look_at(path: Path, home: Home) -> bool:
    return not home.confined or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(home.path))


def _text(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return file.read(1 << 20).decode(errors="replace")
    except (OSError, ValueError, SourceError):
        return ""


def _remote(config: str) -> str | None:
    """`origin`, else the first remote."""
    sections = re.findall(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', config, re.MULTILINE)
    return normal_remote(dict(reversed(sections)).get("origin") or sections[0][1]) if sections else None
