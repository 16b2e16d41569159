"""Shares an archive between machines through git: pull, build, commit, push."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive import runs
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.kept_out import keep_out
from exporter.archive.location import MARK
from exporter.archive.repository import GitError
from exporter.build import Options, build
from exporter.commands.sync import outgoing
from exporter.commands.sync.git import Git, Upstream
from exporter.commands.sync.incoming import Pulled, pull
from exporter.commands.sync.lost_files import recover
from exporter.errors import ConvexportError
from exporter.ingest.report import Report

_TRIES = 4
_PUSHED_LATER = "The build is committed here, and the next sync pushes it."
_NOT_COMMITTED = "The archive is built, but nothing was committed or pushed. Settle this, and sync again."


class Synced(Struct):
    build: Report
    pulled: int = 0
    """Files that other machines had changed."""
    commits: list[str] = []
    added_bytes: int = 0
    remote: str | None = None
    pushed: bool = False
    failure: str | None = None
    """Why nothing was pushed, and what became of the build."""
    recovered: list[str] = []
    """Files that were missing here, and came back from git."""
    not_committed: dict[str, str] = {}
    """Each file that differs from the commit, with the reason."""


def sync(
    root: Path, options: Options, progress: parallel.Progress, waiting: Callable[[], None], tell: Callable[[str], None]
) -> Synced:
    """The pull comes first, so that what another machine has hidden or forgotten never reaches the remote from here."""
    with runs.noting_failure(root, "sync"):
        result = _sync(root, options, progress, waiting, tell)
    if result.failure:
        runs.note_failure(root, "sync", result.failure)
    else:
        runs.note_success(root, "sync")
        if result.remote:
            runs.note_success(root, "push")
    return result


def _sync(
    root: Path, options: Options, progress: parallel.Progress, waiting: Callable[[], None], tell: Callable[[str], None]
) -> Synced:
    git = Git.of_archive(root)
    if not (root / MARK).exists() and git.content("HEAD", MARK):
        git.set_files("HEAD", {MARK})
    archive = ArchiveFolder.create(root)
    archive.cache.mkdir(mode=0o700, exist_ok=True)
    result = Synced(Report(str(root)))
    with FileLock(archive.cache / "sync.lock"):
        for attempt in range(_TRIES):
            upstream, pulled, may_commit = None, Pulled(), True
            try:
                upstream = git.fetch()
            except GitError as error:
                result.failure = f"{error}\n{_PUSHED_LATER}"
            with archive.locked(waiting):
                result.recovered += _recover(git, archive, upstream)
                try:
                    pulled = _pull(git, upstream)
                except ConvexportError as error:
                    result.failure, may_commit = f"{error}\n{_NOT_COMMITTED}", False
            result.pulled += pulled.files
            report = build(
                root, replace(options, purge=bool(pulled.files), bases=pulled.bases), progress, waiting
            ).report
            result.build = (
                replace(result.build, problems=result.build.problems + report.problems) if attempt else report
            )
            if may_commit:
                with archive.locked(waiting):
                    _commit(git, options.machine, upstream, result, tell)
            if result.failure or not upstream or _push(git, upstream, result, last=attempt == _TRIES - 1):
                break
    return result


def _recover(git: Git, archive: ArchiveFolder, upstream: Upstream | None) -> list[str]:
    """Also from what was last pushed, since the user may have committed a deletion."""
    head = git.resolve("HEAD")
    pushed = git.maybe("merge-base", "HEAD", upstream.commit) if head and upstream and upstream.commit else None
    with archive.written_anew() as anew:
        paths = recover(git, archive, head, anew) if head else []
    return paths + recover(git, archive, pushed, set()) if pushed and pushed != head else paths


def _pull(git: Git, upstream: Upstream | None) -> Pulled:
    """Commits that waited for the remote were made under older rules, so they are made anew."""
    if upstream is None:
        return Pulled()
    git.take_back(outgoing.REPLACEABLE)
    return pull(git, upstream) if upstream.commit else Pulled()


def _commit(
    git: Git, machine: str | None, upstream: Upstream | None, result: Synced, tell: Callable[[str], None]
) -> None:
    catalog = Catalog(ArchiveFolder(git.root), parallel.cores())
    result.commits, result.added_bytes = [], 0
    kept_out = keep_out(catalog)
    with git.own_index():
        changes = outgoing.changes(git, catalog, kept_out.paths)
    if changes:
        result.added_bytes = outgoing.check_size(git, catalog, changes, upstream, tell)
        message = outgoing.message(git, changes, catalog, machine or catalog.archive.settings.machine)
        git.commit_only(changes, f"{message}\n{outgoing.REPLACEABLE}\n" if git("remote") else message)
        result.commits = [message.partition("\n")[0]]
    result.not_committed = outgoing.left_out(git, catalog)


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
            result.failure = f"{error}\n{_PUSHED_LATER}"
    return True
