"""How this machine's last build and sync went, and whether a watch is running. `status` reads it."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from msgspec import Struct

from exporter import files
from exporter.archive.cache import read_cache, write_cache
from exporter.archive.location import CACHE, MARK

LOG = f"{CACHE}/job.log"
_JOB_ID = f"{CACHE}/job.pid"


class Run(Struct):
    succeeded: float | None = None
    failed: float | None = None
    failure: str = ""
    homes: list[str] = []
    """Those that the last build was given with `--home`."""

    @property
    def is_failing(self) -> bool:
        return (self.failed or 0) > (self.succeeded or 0)


def last(root: Path, what: str) -> Run:
    return read_cache(root / CACHE / f"last-{what}", Run)


def note_success(root: Path, what: str, homes: list[str] | None = None) -> None:
    run = last(root, what)
    run.succeeded, run.homes = time.time(), homes or []
    write_cache(root / CACHE / f"last-{what}", Run, run)


def note_failure(root: Path, what: str, failure: str) -> None:
    if (root / MARK).is_file():
        run = last(root, what)
        run.failed, run.failure = time.time(), failure
        write_cache(root / CACHE / f"last-{what}", Run, run)


@contextmanager
def noting_failure(root: Path, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        note_failure(root, what, str(error) or type(error).__name__)
        raise


def claim_watch(root: Path, is_job: bool = False) -> BaseFileLock | None:
    """The lock that a watch holds while it runs. None if another has it."""
    (root / CACHE).mkdir(mode=0o700, exist_ok=True)
    lock = FileLock(root / CACHE / "watch.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    (root / _JOB_ID).unlink(missing_ok=True)
    if is_job:
        (root / _JOB_ID).write_text(str(os.getpid()))
    return lock


def renewed_claim(root: Path, claim: BaseFileLock | None, is_job: bool) -> BaseFileLock | None:
    """If the cache was deleted, nobody can see the lock any more, and another job may have started."""
    is_seen = files.holds(root / _JOB_ID, b"%d" % os.getpid()) if is_job else (root / CACHE / "watch.lock").exists()
    if claim and is_seen:
        return claim
    if claim:
        claim.release()
    return claim_watch(root, is_job)


def is_watched(root: Path) -> bool:
    if not (root / CACHE / "watch.lock").exists():
        return False
    if lock := claim_watch(root):
        lock.release()
    return lock is None


def end_job(root: Path) -> None:
    """For cron, which starts a job and can't stop it."""
    if is_watched(root) and (root / _JOB_ID).exists():
        os.kill(int((root / _JOB_ID).read_text()), signal.SIGTERM)
