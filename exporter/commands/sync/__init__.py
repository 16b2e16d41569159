"""Shares an archive between machines through git: pull, build, commit, push."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.build import Options, build
from exporter.commands.sync import outgoing
from exporter.commands.sync.git import Git, GitError, Upstream
from exporter.commands.sync.incoming import pull
from exporter.errors import ConvexportError
from exporter.ingest.report import Report

_TRIES = 4


class Synced(Struct):
    build: Report
    pulled: int = 0
    """Files that other machines had changed."""
    commits: list[str] = []
    added_bytes: int = 0
    remote: str | None = None
    pushed: bool = False
    failure: str | None = None
    """Why the remote could not be reached. The build is committed all the same."""


def sync(
    root: Path, options: Options, progress: parallel.Progress, waiting: Callable[[], None], tell: Callable[[str], None]
) -> Synced:
    """The pull comes first, so that what another machine has hidden or forgotten never reaches a commit here."""
    git = Git.of_archive(root)
    archive = ArchiveFolder.create(root)
    archive.cache.mkdir(mode=0o700, exist_ok=True)
    result = Synced(Report(str(root)))
    with FileLock(archive.cache / "sync.lock"):
        for attempt in range(_TRIES):
            upstream = None
            try:
                upstream = git.fetch()
                with archive.locked(waiting):
                    result.pulled += pull(git, archive, upstream) if upstream and upstream.commit else 0
            except ConvexportError as error:
                result.failure = str(error)
            report = build(root, replace(options, purge=bool(result.pulled)), progress, waiting).report
            result.build = result.build if attempt else report
            with archive.locked(waiting):
                _commit(git, options.machine, upstream, result, tell)
            if result.failure or not upstream or _push(git, upstream, result, last=attempt == _TRIES - 1):
                break
    return result


def _commit(
    git: Git, machine: str | None, upstream: Upstream | None, result: Synced, tell: Callable[[str], None]
) -> None:
    archive = ArchiveFolder(git.root)
    catalog = Catalog(archive, parallel.cores())
    if changes := outgoing.changes(git, catalog):
        result.added_bytes += outgoing.check_size(git, catalog, changes, upstream, tell)
        message = outgoing.message(changes, catalog, machine or archive.settings.machine)
        git.commit_only(changes, message)
        result.commits.append(message.partition("\n")[0])


def _push(git: Git, upstream: Upstream, result: Synced, last: bool) -> bool:
    """False if another machine pushed first, so that it is worth pulling again."""
    result.remote = upstream.remote
    if git.resolve("HEAD") != upstream.commit:
        try:
            git("push", "--quiet", "--set-upstream", upstream.remote, f"HEAD:refs/heads/{upstream.branch}")
            result.pushed = True
        except GitError as error:
            if not last and any(
                words in str(error) for words in ("fetch first", "fast-forward", "lock ref", "update ref")
            ):
                return False
            result.failure = str(error)
    return True
