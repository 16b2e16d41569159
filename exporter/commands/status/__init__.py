"""Answers "is my history safe?" for one archive on this machine. It builds nothing and uses no network."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from exporter.archive import runs
from exporter.archive.catalog import Catalog
from exporter.archive.folder import FORGOTTEN
from exporter.archive.location import DOCUMENTS, MARK, NOTES
from exporter.archive.manifest import item_name
from exporter.archive.repository import without_password
from exporter.build import Options, homes_named, sources_named
from exporter.commands.setup.agents import found_in
from exporter.commands.setup.record import Record
from exporter.commands.status.joins import Join, joins
from exporter.commands.status.retention import RULES, due_times, retention_of
from exporter.commands.sync.git import Git
from exporter.errors import ConvexportError
from exporter.ingest.build_cache import BuildCache, fingerprint
from exporter.ingest.discovery import Discovery, Found
from exporter.ingest.memory_origins import MemoryOrigins
from exporter.sources import registry
from exporter.sources.common.base import Item
from exporter.sources.common.home import Home

_STALE = 3600
"""A watch builds at least every 15 minutes."""


class Failure(Struct):
    command: str
    time: datetime
    message: str
    resolved: bool


class Deletion(Struct):
    source: str
    name: str
    after_days: float
    setting: str
    next: datetime
    """When its oldest session is due."""
    next_unarchived: datetime | None
    max_sessions: int | None
    """How many it keeps in each project, if it counts them."""


class JobState(Struct):
    system: str | None
    installed: bool
    running: bool
    log: str


class Status(Struct, kw_only=True):
    archive: str
    homes: list[str]
    conversations: int
    last_build: datetime | None
    last_push: datetime | None
    """When a sync last left the remote with everything."""
    last_failure: Failure | None
    unarchived: dict[str, int]
    """By source, the sessions and memory files that are new or have changed."""
    remote: str | None = None
    uncommitted_files: int = 0
    unpushed_commits: int = 0
    job: JobState
    raw: str
    deletions: list[Deletion]
    joins: list[Join]
    needs_you: list[str] = []


def status(catalog: Catalog, named_homes: Sequence[str]) -> Status:
    """With no homes named, it looks at those of the last build."""
    archive, root = catalog.archive, catalog.archive.root
    built, synced, pushed = (runs.last(root, what) for what in ("build", "sync", "push"))
    homes = homes_named(named_homes or list(filter(os.path.isdir, built.homes)))
    found, waiting, closed = _look(catalog, homes)
    record = next((r for home in homes if (r := Record.read(home.path)).archive == str(root)), Record())
    job = record.job
    result = Status(
        archive=str(root),
        homes=[str(home.path) for home in homes],
        conversations=sum(entry.kind == "conversation" for entry in catalog.entries),
        last_build=_time(built.succeeded) if built.succeeded else None,
        last_push=_time(pushed.succeeded) if pushed.succeeded else None,
        last_failure=_failure({"build": built, "sync": synced}),
        unarchived=dict(Counter(each.source for each in waiting)),
        job=JobState(
            job.system if job else None,
            job is not None and os.path.isfile(job.file),
            runs.is_watched(root),
            str(root / runs.LOG),
        ),
        raw=str(archive.raw),
        deletions=_deletions(homes, found, waiting),
        joins=joins(catalog.entries),
    )
    _ask_git(root, result)
    result.needs_you = _needs(result, record, catalog) + [
        f"{place} can't be read: permission denied." for place in closed
    ]
    return result


def _look(catalog: Catalog, homes: list[Home]) -> tuple[list[Found], list[Found], list[str]]:
    """What the agents hold, the part of it that no build has seen as it is now, and the places closed to us."""
    archive = catalog.archive
    cache, settings = BuildCache.read(archive), archive.settings
    discovery = Discovery(sources_named(Options(), archive), homes, settings.folders, cache.remembered)
    found, waiting = MemoryOrigins(catalog, homes).settle(discovery.in_homes()), []
    for each in found:
        known = cache.items.get(item_name(settings.machine, each.source, each.key))
        if known is None or known.fingerprint != fingerprint(each.item):
            waiting.append(each)
    return found, waiting, [problem.file for problem in discovery.problems() if problem.kind == "no permission"]


def _deletions(homes: list[Home], found: list[Found], waiting: list[Found]) -> list[Deletion]:
    deletions = []
    for number, home in enumerate(homes):
        for key, folder in found_in(home).items():
            retention = retention_of(RULES[key], folder) if key in RULES else None
            if retention and (sessions := _sessions(found, key, number)):
                due = due_times(retention, sessions)
                at_risk = [due[item.key] for item in _sessions(waiting, key, number)]
                name, setting = registry.all_sources()[key].name, f"{RULES[key].setting} in {folder / RULES[key].file}"
                first, first_at_risk = _time(min(due.values())), _time(min(at_risk)) if at_risk else None
                deletions.append(Deletion(key, name, retention.days, setting, first, first_at_risk, retention.sessions))
    return deletions


def _sessions(found: list[Found], source: str, home: int) -> list[Item]:
    items = (each.item for each in found if (each.source, each.home) == (source, home))
    return [item for item in items if item.files and not item.memory]


def _failure(last: dict[str, runs.Run]) -> Failure | None:
    """One that still stands, else the latest."""
    command, run = max(last.items(), key=lambda each: (each[1].is_failing, each[1].failed or 0))
    return Failure(command, _time(run.failed), run.failure, not run.is_failing) if run.failed else None


def _ask_git(root: Path, result: Status) -> None:
    git = Git(root)
    try:
        if not (remotes := git("remote").split()) or not ((root / ".git").exists() or git("ls-files", "--", MARK)):
            return
        result.remote = without_password(
            git("remote", "get-url", "origin" if "origin" in remotes else remotes[0])
        ).strip()
    except ConvexportError:  # no repository, or no git
        return
    changed = git("--no-optional-locks", "status", "--porcelain", "-uall", "--", *DOCUMENTS, NOTES, FORGOTTEN)
    result.uncommitted_files = len(changed.splitlines())
    result.unpushed_commits = int(git.maybe("rev-list", "--count", "HEAD", "--not", "--remotes") or 0)


def _needs(result: Status, record: Record, catalog: Catalog) -> list[str]:
    needs, job, failure = [], record.job, result.last_failure
    is_fresh = result.last_build is not None and time.time() - result.last_build.timestamp() < _STALE
    is_kept_up = result.job.running and is_fresh
    if failure and not failure.resolved:
        needs.append(f"The last {failure.command} failed. Mend the cause, and run `convexport {failure.command}`.")
    if result.unarchived and not is_kept_up:
        needs.append("Some history is not archived. Run `convexport build`, or `convexport setup` to keep it so.")
    if (result.uncommitted_files or result.unpushed_commits) and not (is_kept_up and job and "--sync" in job.command):
        needs.append("Some history is only on this machine. Run `convexport sync`.")
    if job and not (result.job.installed and os.path.isfile(job.command[0])):
        needs.append("The job's file or its program is gone. Run `convexport setup`.")
    elif job and job.registered and not job.follows_upgrades:
        needs.append("The job may still run an earlier release. Run `convexport setup`.")
    elif job and job.registered and not result.job.running and not is_fresh:
        needs.append(f"The job is not running. See its log, and what {job.system} says of it.")
    if catalog.damaged:
        needs.append("Some Markdown can't be read. `convexport verify` names it.")
    if result.conversations and result.last_build and not os.path.isdir(result.raw):
        needs.append("The folder of the raw copies is missing. Is its disk connected?")
    return needs


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
