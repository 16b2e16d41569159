"""Makes an archive keep itself, and takes that back. `plan` says what there is to do."""

import os
from collections.abc import Callable
from pathlib import Path

from exporter import parallel
from exporter.archive.folder import ArchiveFolder
from exporter.archive.location import CACHE
from exporter.build import Options, build
from exporter.commands.setup import pieces
from exporter.commands.setup.jobs import SYSTEMS
from exporter.commands.setup.plan import Plan
from exporter.commands.setup.record import Record
from exporter.commands.sync import Synced, sync
from exporter.commands.sync.git import Git
from exporter.errors import ConvexportError
from exporter.projects.checkouts import may_look_at
from exporter.sources.common.home import Home


def first_build(
    plan: Plan, progress: parallel.Progress, waiting: Callable[[], None], tell: Callable[[str], None]
) -> Synced:
    options = Options(homes=[plan.home.path] if plan.home.confined else [])
    if plan.home.confined:  # the secret scanner would keep its compiled rules in the real home
        os.environ.setdefault("KF_RULE_CACHE_DIR", str(plan.archive / CACHE / "rules"))
    if plan.new_remote:
        ArchiveFolder.create(plan.archive)  # it refuses a folder that holds other things
        git = Git(plan.archive)
        git("init", "--quiet")
        git("remote", "add", "--", "origin", plan.new_remote)
    if plan.syncs:
        return sync(plan.archive, options, progress, waiting, tell)
    return Synced(build(plan.archive, options, progress, waiting).report)


def install(plan: Plan) -> list[str]:
    """Returns what failed. The rest is installed."""
    record, failures = Record.read(plan.home.path), []
    plan.job.registered = record.job is not None and record.job.registered and not plan.starts_job
    record.archive, record.job = str(plan.archive), plan.job
    for piece in plan.pieces:
        try:
            pieces.install(piece, record)
        except (ValueError, OSError) as error:
            failures.append(f"{piece.path} is left alone: {error}")
        record.save(plan.home.path)
    if plan.starts_job:
        try:
            SYSTEMS[plan.job.system].start(Path(plan.job.file), plan.archive)
            plan.job.registered = True
        except (ConvexportError, OSError) as error:
            failures.append(f"the job is not started: {error}. Mend this and run `convexport setup` again.")
        record.save(plan.home.path)
    return failures


def undo(home: Home, tell: Callable[[str], None]) -> list[str]:
    """Returns what failed. The next undo tries those files again. The archive and its remote stay."""
    record, failures = Record.read(home.path), []
    if record.job and record.job.registered and not home.confined:
        try:
            SYSTEMS[record.job.system].stop(Path(record.archive))
        except ConvexportError as error:
            failures.append(f"the job could not be stopped: {error}")
    record.job = None
    for path, known in list(record.installed.items()):
        try:
            if not may_look_at(Path(path), home):
                raise ValueError("it lies outside the home")
            if not pieces.remove(Path(path), known):
                tell(f"Left alone: {path}: it has an entry that you wrote or changed.")
            del record.installed[path]
        except (ValueError, OSError) as error:
            failures.append(f"{path} is left alone: {error}")
    if record.installed:
        record.save(home.path)
    else:
        record.delete(home.path)
    return failures
