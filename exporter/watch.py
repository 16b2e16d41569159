"""Tells when an agent has written something, and sleeps in between."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from exporter import settings
from exporter.archive.catalog import Catalog
from exporter.archive.store import Archive
from exporter.build import Options, homes_named, sources_named
from exporter.errors import ConvexportError
from exporter.ingest.discovery import Discovery

POLL_SECONDS = 2


def changes(root: Path, options: Options) -> Iterator[None]:
    """Yields at once, and then after each change. Whatever happens while the caller builds is noticed after it.

    The agents' folders are watched by the system. Places that do not exist yet, projects and the settings are
    polled with one `stat` each: watching them would mean watching the whole home.
    """
    polling = False
    while True:
        places, singles = _places(root, options)
        folders = [place for place in places if os.path.isdir(place)]
        stamps, due = _stamps(singles), True
        try:
            for changed in _events(folders, root, polling):
                if folders != [place for place in places if os.path.isdir(place)]:
                    break
                if due or changed or stamps != _stamps(singles):
                    stamps, started = _stamps(singles), time.monotonic()
                    yield
                    now_places, now_singles = _places(root, options)
                    if now_places != places:
                        break
                    due = not set(now_singles) <= set(singles)  # they may have changed before they were known
                    stamps = _stamps(now_singles) | {path: stamps[path] for path in now_singles if path in stamps}
                    singles = now_singles
                    time.sleep(min(30, time.monotonic() - started))  # a busy agent gets half of the time at most
        except FileNotFoundError:
            continue  # a folder went away
        except (OSError, RuntimeError):  # the system has no watches left, or a folder is closed to us
            if polling:
                raise
            polling = True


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


def _places(root: Path, options: Options) -> tuple[list[Path], list[str]]:
    """The folders to watch whole, and the single paths to poll."""
    singles = [str(root / name) for name in (settings.SHARED, settings.LOCAL)]
    try:
        archive = Archive(root)
        discovery = Discovery(sources_named(options, archive), homes_named(options.homes), archive.settings.folders, {})
    except ConvexportError:
        return [], singles  # the build says what is wrong, and mending the settings starts the next
    places: list[Path] = []
    for source in discovery.sources:
        for home in discovery.homes:
            found = discovery.locations(source, home)
            places += found if source.owns_locations else ()
            singles += map(str, found)
    found_in_projects = discovery.in_projects(Catalog(archive).by_id.values())
    singles += [*map(str, discovery.project_folders), *(f.path for each in found_in_projects for f in each.item.files)]
    return sorted(set(places)), sorted(set(singles) - {str(place) for place in places if os.path.isdir(place)})


def _stamps(paths: list[str]) -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for path in paths:
        try:
            found = os.stat(path)
            stamps[path] = (found.st_size, found.st_mtime_ns)
        except OSError:
            stamps[path] = None
    return stamps
