"""What the path of a working folder tells by itself. The folder may be gone, or lie on another machine."""

import re
from functools import cache

from exporter.projects.remotes import bare_name

USUAL_HOME = re.compile(r"(?:(?:/var|/usr)?/home/[^/]+|(?:[A-Z]:|/mnt/[a-z])?/Users/[^/]+|/root)(?:/|\Z)", re.I)

_WORKTREE_OF_CHECKOUT = re.compile(r"(?:/\.(?:(?:claude|kilo|kilocode)[/-])?|(?<=[^/])(?:\.|__))worktrees/.*")
"""Inside the checkout, as with Claude Code and Kilo, or beside it in `<checkout>.worktrees`, as with VS Code."""
_NAMED_WORKTREE = re.compile(
    r"(?:\.codex/worktrees/[^/]+|\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)"
)
"""In the home, where Codex, Cursor, Claude's desktop app and Conductor name a worktree after its checkout."""
_SHARED_BY_ALL = ("", "/tmp", "/private/tmp", "/var/tmp")
"""A folder directly in one of these is a container's, or is soon used for something else."""
_ANY_REPOSITORY = frozenset(
    "app apps build checkout clone code data demo desktop dev documents downloads git github project projects "  # noqa: SIM905
    "repo repos repository repositories sandbox scratch source sources src temp test tmp work workdir workspace "
    "workspaces html www".split()
)
"""The names of folders that hold now this repository and now that one, or many."""


@cache
def slashes(path: str) -> str:
    """One spelling for the ways in which agents record a Windows path."""
    path = re.sub(r"\A(?://\?/|/)?([a-z]):", lambda drive: drive[1].upper() + ":", path.replace("\\", "/"), flags=re.I)
    return path.rstrip("/") or "/"


def home_of(folder: str) -> str:
    """With no final slash, and empty for a folder that lies in no usual home."""
    found = USUAL_HOME.match(folder)
    return found[0].rstrip("/") if found else ""


@cache
def main_checkout(folder: str) -> str:
    """The checkout that a worktree belongs to, where its path tells that. Any other folder is returned as it is."""
    outer = _WORKTREE_OF_CHECKOUT.sub("", folder)
    return folder if outer in ("", "~", home_of(folder)) else outer


def named_after(folder: str) -> str | None:
    """For a worktree that a tool has put in the home: the last name of the checkout that it was made from."""
    found = _NAMED_WORKTREE.match(folder, len(home_of(folder)) + 1)
    return found[1] if found else None


@cache
def is_generic(folder: str) -> bool:
    """Whether its path may stand for any repository: a home, a temporary folder, or a container's `/workspace`."""
    return folder.rpartition("/")[0] in _SHARED_BY_ALL or is_generic_name(folder)


@cache
def is_generic_name(path: str) -> bool:
    """Whether the last name of a folder or remote tells nothing of the repository."""
    return path == home_of(path) or bare_name(path) in _ANY_REPOSITORY


def parents_of(folder: str) -> list[str]:
    """The nearest first."""
    names = folder.split("/")
    return ["/".join(names[:length]) for length in range(len(names) - 1, 1, -1)]
