"""Finds the projects that are checkouts of one repository, which no longer exist to be asked."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import tomli_w
from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.model import NO_PROJECT
from exporter.projects import normal_remote


class Join(Struct):
    remote: str
    name: str
    rule: str
    """For `[projects]` in `site.toml`."""
    moves: dict[str, int]
    """The number of conversations that would leave each project."""
    by_files: list[str]
    """The projects that never named the remote, but changed the same files."""


def joins(entries: Iterable[Entry]) -> list[Join]:
    projects: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        # A home is no checkout.
        if entry.kind == "conversation" and entry.project not in (NO_PROJECT, "~"):
            projects[entry.project].append(entry)
    remotes = {name: _remote_of(members) for name, members in projects.items()}
    files = {name: _files_of(members) for name, members in projects.items()}
    found = []
    unplaced = [name for name in projects if not remotes[name]]
    for remote, _ in Counter(filter(None, remotes.values())).most_common():
        sure = [name for name in projects if remotes[name] == remote]
        alike = _alike(sure, unplaced, files)
        unplaced = [name for name in unplaced if name not in alike]
        if len(sure + alike) > 1:
            new_name = remote.removeprefix("github.com/")
            members = [entry for name in sure + alike for entry in projects[name]]
            rule = tomli_w.dumps({new_name: sorted({entry.detected_project or entry.project for entry in members})})
            moves = Counter(entry.project for entry in members if entry.project != new_name)
            found.append(Join(remote, new_name, rule, dict(moves.most_common()), sorted(alike)))
    return found


def _remote_of(entries: list[Entry]) -> str | None:
    """The one that git recorded, else the one that most of its conversations pushed to or fetched from."""
    recorded = Counter(entry.git_remote for entry in entries if entry.git_remote)
    seen = Counter(remote for entry in entries for remote in set(map(normal_remote, entry.remotes)) if remote)
    return next((remote.lower() for remote, _ in (recorded or seen).most_common(1)), None)


def _files_of(entries: list[Entry]) -> set[str]:
    """Only paths of some depth: every project has a README.md and a src/main.py."""
    return {path for entry in entries for path in entry.files if path.count("/") >= 2 and not path.startswith("/")}


def _alike(sure: list[str], others: list[str], files: dict[str, set[str]]) -> list[str]:
    """Those with two or more files, and at least half of theirs, among the files that the sure ones changed."""
    known = {path for name in sure for path in files[name]}
    return [name for name in others if len(files[name] & known) >= max(2, len(files[name]) / 2)]
