"""The files that a project's conversations changed, each with its history."""

from collections import defaultdict

from msgspec import Struct

from exporter.activity.facts import FileChanged, files_changed
from exporter.archive.entry import Entry


class Visit(Struct):
    """What one conversation did to a file."""

    id: str
    title: str
    change: FileChanged


def histories(entries: list[Entry]) -> dict[str, list[Visit]]:
    """By path, those outside the project last; each newest first."""
    found: defaultdict[str, list[Visit]] = defaultdict(list)
    for entry in entries:
        for change in files_changed(entry.edits):
            found[change.path].append(Visit(entry.id, entry.title, change))
    for visits in found.values():
        visits.sort(key=lambda visit: (visit.change.first.time or "", visit.id), reverse=True)
    return {path: found[path] for path in sorted(found, key=lambda path: (path.startswith(("/", "~")), path))}
