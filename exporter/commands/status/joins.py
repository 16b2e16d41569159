"""The joins that builds have made, as `status` reports them."""

import tomli_w
from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.archive.joins import joined_into
from exporter.projects.remotes import remote_of_project


class Join(Struct):
    remote: str
    """Empty where no remote is known."""
    name: str
    rule: str
    """The rule for `[projects]` in `site.toml` that would keep it as it is."""
    moves: dict[str, int]
    """The number of conversations that came from each project."""
    reasons: dict[str, list[str]]
    """For each of those projects, the kinds of evidence."""
    by_files: list[str] = []
    """Always empty, since changed files are no evidence."""


def joins(entries: list[Entry]) -> list[Join]:
    remotes = {remote_of_project(name) for entry in entries for name in entry.remotes}
    remotes |= {entry.git_remote.lower() for entry in entries if entry.git_remote}
    remote_of = {
        entry.project: entry.joined_project
        for entry in entries
        if entry.joined_project and (entry.joined_project in remotes or entry.joined_project != entry.joined_name)
    }
    return [
        Join(
            remote=remote_of.get(name, ""),
            name=name,
            rule=tomli_w.dumps({name: sorted(part.name for part in parts)}),
            moves={part.name: part.conversations for part in parts},
            reasons={part.name: part.reasons for part in parts},
        )
        for name, parts in sorted(joined_into(entries).items())
    ]
