"""The name that a conversation's project has by itself, before any join or rule."""

import re

from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory
from exporter.projects.checkouts import repository_at
from exporter.projects.folders import USUAL_HOME, slashes
from exporter.projects.remotes import project_of_remote
from exporter.sources.common.home import Home

# Agents make these worktrees and remove them again, so there is often no repository left to ask.
_AGENT_WORKTREE = re.compile(r"/\.(?:claude/)?worktrees/.*")


def detect(document: Conversation | Memory, home: Home) -> str:
    """The project's own name. A remote found on the way is noted in a conversation."""
    remote = document.git_remote if isinstance(document, Conversation) else None
    repository = None
    if document.cwd and not remote:
        repository = repository_at(document.cwd, home)
        remote = repository.remote if repository else None
    if remote:
        if isinstance(document, Conversation):
            document.git_remote = remote
        return project_of_remote(remote)
    if document.cwd:
        return project_of_folder(str(repository.root) if repository else document.cwd, str(home.path))
    return document.project or (GLOBAL_PROJECT if isinstance(document, Memory) else NO_PROJECT)


def project_of_folder(cwd: str, home: str = "/") -> str:
    """Its path from `home`, or from a home in a usual place."""
    folder, own = slashes(cwd), slashes(home) + "/"
    if (folder + "/").startswith(own) and own != "//":
        folder = "~/" + folder[len(own) :]
    elif USUAL_HOME.match(folder):
        folder = USUAL_HOME.sub("~/", folder, 1)
    outer = _AGENT_WORKTREE.sub("", folder)
    return (folder if outer in ("~", "") else outer).removeprefix("~/") or "~"
