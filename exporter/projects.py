"""Which project a working directory belongs to, and the user's rules that rename projects."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory
from exporter.sources.common.base import open_regular
from exporter.sources.common.home import Home
from exporter.sources.common.notes import SourceError

_USUAL_HOME = re.compile(r"(?:(?:/var|/usr)?/home/[^/]+|(?:[A-Z]:|/mnt/[a-z])?/Users/[^/]+|/root)(?:/|\Z)", re.I)
# Agents make these worktrees and remove them again, so there is often no repository left to ask.
_AGENT_WORKTREE = re.compile(r"/\.(?:claude/)?worktrees/.*")
_REMOTE = re.compile(
    r"(?:[a-z][a-z0-9+.-]*://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/:@]{2,}):(?!//))/*([^?#]+)", re.I
)


class Repository(Struct):
    root: Path
    """Of the main worktree."""
    top: Path
    """Of the worktree that was asked about."""
    remote: str | None


def normal_remote(url: str | None) -> str | None:
    """`host/owner/name`, with no credentials; None for a remote that is a local path."""
    found = _REMOTE.match(url.strip()) if url else None
    if found and not found[0].lower().startswith("file:"):
        host = (found[1] or found[2]).lower().removeprefix("www.").removeprefix("ssh.")
        return f"{host}/{unquote(found[3]).strip('/').removesuffix('.git')}"
    return url if url and re.fullmatch(r"[\w-]+(\.[\w-]+)+(/[\w.~-]+)+", url) else None


def detect(document: Conversation | Memory, home: Home) -> str:
    """The project's own name. A remote found on the way is noted in a conversation."""
    remote = document.git_remote if isinstance(document, Conversation) else None
    repository = None
    if document.cwd and not remote:
        folder = local_folder(document.cwd, home)
        repository = find_repository(folder, home) if folder else None
        remote = repository.remote if repository else None
    if remote:
        if isinstance(document, Conversation):
            document.git_remote = remote
        return remote.lower().removeprefix("github.com/")
    if document.cwd:
        return _folder_name(str(repository.root) if repository else document.cwd, home)
    return document.project or (GLOBAL_PROJECT if isinstance(document, Memory) else NO_PROJECT)


def note_repository_root(conversation: Conversation, home: Home) -> None:
    """Where the agent worked below the top of a checkout, so that the files that it changed can be named from there."""
    folder = local_folder(conversation.cwd, home) if conversation.cwd else None
    repository = find_repository(folder, home) if folder else None
    if conversation.cwd and folder and repository and repository.top != folder:
        below = len(folder.relative_to(repository.top).as_posix())
        conversation.details["repository_root"] = conversation.cwd.rstrip("/\\")[: -below - 1]


def renamed(rules: dict[str, list[str] | str], own_name: str, cwd: str | None, remote: str | None) -> str:
    """The name that the first matching rule gives, else the project's own."""
    for name, patterns in rules.items():
        if matches([patterns] if isinstance(patterns, str) else patterns, own_name, cwd, remote):
            return name
    return own_name


def matches(patterns: list[str], name: str, cwd: str | None, remote: str | None) -> bool:
    folder = _slashes(cwd) if cwd else ""
    folders = [folder, _USUAL_HOME.sub("~/", folder, 1).rstrip("/") if _USUAL_HOME.match(folder) else folder]
    for pattern in patterns:
        wanted = (normal_remote(pattern) or _slashes(pattern)).lower().replace("[", "[[]")
        if any(fnmatchcase(text.lower(), wanted) for text in (name, f"~/{name}", remote, *folders) if text):
            return True
        if any(fnmatchcase(folder.lower(), f"{wanted}/*") for folder in folders):
            return True
    return False


def local_folder(cwd: str, home: Home) -> Path | None:
    """Where a recorded folder is on this machine, whether or not it still exists."""
    if "\0" in cwd or cwd.startswith(("//", "\\\\")):  # looking at a network path would be a request
        return None
    path = Path(os.path.normpath(cwd))
    if path.is_absolute() and (not home.confined or path.is_relative_to(home.path)):
        return path
    usual = _USUAL_HOME.match(_slashes(cwd)) if home.confined else None
    moved = Path(os.path.normpath(home.path / _slashes(cwd)[usual.end() :])) if usual else None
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


def _slashes(path: str) -> str:
    """One spelling for the ways in which agents record a Windows path."""
    path = re.sub(r"\A(?://\?/|/)?([a-z]):", lambda drive: drive[1].upper() + ":", path.replace("\\", "/"), flags=re.I)
    return path.rstrip("/") or "/"


def _folder_name(cwd: str, home: Home) -> str:
    folder, own = _slashes(cwd), _slashes(str(home.path)) + "/"
    if (folder + "/").startswith(own) and own != "//":
        folder = "~/" + folder[len(own) :]
    elif _USUAL_HOME.match(folder):
        folder = _USUAL_HOME.sub("~/", folder, 1)
    outer = _AGENT_WORKTREE.sub("", folder)
    return (folder if outer in ("~", "") else outer).removeprefix("~/") or "~"
