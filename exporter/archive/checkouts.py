"""Which of the archive's projects a checkout on this machine belongs to."""

from collections.abc import Collection
from pathlib import Path

from exporter.archive.entry import Entry
from exporter.archive.joins import former_names
from exporter.projects.checkouts import repository_at
from exporter.projects.own_names import project_of_folder
from exporter.projects.remotes import project_of_remote
from exporter.sources.common.home import Home


def project_of_checkout(folder: Path, entries: Collection[Entry], home: Home) -> str | None:
    """It goes by the checkout's remote, under any name that the repository has had, and with no remote by its path.

    `folder` may lie anywhere in the checkout or in a worktree of it. None if no single project of `entries` fits.
    """
    repository = repository_at(str(folder), home)
    if repository is None:
        return None
    name = project_of_folder(str(repository.root), str(home.path))
    name = project_of_remote(repository.remote) if repository.remote else name
    if any(entry.project == name for entry in entries):
        return name
    projects = former_names(entries).get(name, [])
    return projects[0] if len(projects) == 1 else None
