"""Builds whenever an agent has written something, and sleeps in between."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles
from msgspec.structs import replace

from exporter import parallel, settings
from exporter.archive.folder import ArchiveFolder
from exporter.build import Options, build, homes_named, sources_named
from exporter.commands import upgrades
from exporter.commands.sync import Synced, sync
from exporter.commands.sync.git import Git
from exporter.errors import ConvexportError
from exporter.ingest.discovery import Discovery
from exporter.ingest.report import Report
from exporter.sources.common.notes import Problem

POLL_SECONDS = 2
SYNC_SECONDS = 300
LOOK_AROUND_SECONDS = 900
"""Aider's first history in a folder that no source knows can only be found by searching."""


def watch(
    root: Path, options: Options, waiting: Callable[[], None], tell: Callable[[str], None] | None = None
) -> Iterator[Report | Synced | Exception]:
    """Builds at once, and again after each change. A build that fails gives its error, and the watch goes on.

    With `tell`, for its warnings, it syncs too: at once, and then at most every `SYNC_SECONDS`.
    It ends when convexport has been upgraded, since it would go on with the old redaction rules.
    """
    code = upgrades.installed_code()
    homes_named(options.homes)  # a wrong call ends it at once
    if tell:
        Git.of_archive(root)
    sources_named(options, ArchiveFolder.create(root))
    watcher, told, next_sync = _Watcher(root), set[Problem](), 0.0
    for _ in watcher.changes():
        if upgrades.installed_code() != code:
            return
        try:
            built = build(root, options, waiting=waiting)
            watcher.learn(built.discovery)
            yield replace(built.report, problems=[each for each in built.report.problems if each not in told])
            told = set(built.report.problems)
            if tell and time.monotonic() >= next_sync:
                next_sync = time.monotonic() + SYNC_SECONDS
                yield sync(root, options, parallel.no_progress, waiting, tell)
            elif tell:
                watcher.wake_by = next_sync
        except (ConvexportError, OSError) as error:
            yield error


class _Watcher:
    """The system watches the agents' folders. Places that do not exist yet, projects and the settings are polled
    with one `stat` each, since watching them would mean watching the whole home."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.wake_by = 0.0
        """On the monotonic clock: it yields then, though nothing has changed."""
        self._folders: list[Path] = []
        self._always = {str(root / name) for name in (settings.SHARED, settings.LOCAL)} | upgrades.SIGNS
        self._singles = self._always

    def learn(self, discovery: Discovery) -> None:
        """Takes from a build where there is anything to watch."""
        owned = (place for s in discovery.sources if s.owns_locations for place in discovery.looked_in[s.key])
        self._folders = sorted(place for place in set(owned) if os.path.isdir(place))
        inside = tuple(os.path.join(folder, "") for folder in self._folders)
        places = (*discovery.project_folders, *(place for places in discovery.looked_in.values() for place in places))
        paths = {*map(str, places), *discovery.files}
        self._singles = self._always | {path for path in paths if not os.path.join(path, "").startswith(inside)}

    def changes(self) -> Iterator[None]:
        """Yields at once, and then after each change. Whatever happens while the caller builds is noticed after it."""
        polling = False
        while True:
            try:
                yield from self._until_the_folders_change(polling)
            except FileNotFoundError:
                self._folders = list(filter(os.path.isdir, self._folders))
            except (OSError, RuntimeError):  # the system has no watches left, or a folder is closed to us
                if polling:
                    raise
                polling = True

    def _until_the_folders_change(self, polling: bool) -> Iterator[None]:
        folders, stamps = self._folders, None
        for changed in _events(folders, self._root, polling):
            now = _stamps(self._singles)  # a path that is new to it counts as changed: it may have, before it was known
            if changed or now != stamps or time.monotonic() >= self.wake_by:
                stamps, built = now, time.monotonic()
                self.wake_by = built + LOOK_AROUND_SECONDS
                yield
                if self._folders != folders:
                    return
                time.sleep(min(30, time.monotonic() - built))  # a busy agent gets half of the time at most


def _events(folders: list[Path], root: Path, polling: bool) -> Iterator[bool]:
    """Whether anything changed, at least every `POLL_SECONDS`. The watch is in place before the first."""
    while not folders:
        yield False
        time.sleep(POLL_SECONDS)
    for events in watchfiles.watch(
        *folders,
        watch_filter=lambda change, path: not path.endswith("-shm") and not Path(path).is_relative_to(root),
        debounce=POLL_SECONDS * 1000,
        step=300,
        rust_timeout=POLL_SECONDS * 1000,
        yield_on_timeout=True,
        force_polling=polling or None,
        poll_delay_ms=10_000,
        ignore_permission_denied=True,
    ):
        yield bool(events)


def _stamps(paths: set[str]) -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for path in paths:
        try:
            found = os.stat(path)
            stamps[path] = (found.st_size, found.st_mtime_ns)
        except OSError:
            stamps[path] = None
    return stamps
