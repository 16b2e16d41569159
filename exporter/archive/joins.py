"""The joins that a build has made, and the names that projects had before."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.model import GLOBAL_PROJECT, NO_PROJECT
from exporter.projects.remotes import project_of_remote

REASONS = {
    "remote": "git named this remote",
    "renamed": "an earlier name or a mirror of this remote",
    "folder": "in a folder of this repository",
    "worktree": "in a worktree of this repository",
    "path": "its folder's path ends in this remote's owner and name",
    "commit": "a commit made on one side shows on the other",
    "history": "the same name, and the same commits in the log",
    "parent": "started by a conversation of this project",
}


class JoinedPart(Struct):
    """The conversations that came to a project from one other."""

    name: str
    conversations: int
    reasons: list[str]
    """Keys of `REASONS`, the most frequent first."""

    @property
    def why(self) -> str:
        return explained(self.reasons)


def explained(reasons: list[str]) -> str:
    return "; ".join(REASONS.get(reason, reason) for reason in reasons)


def joined_into(entries: Iterable[Entry]) -> dict[str, list[JoinedPart]]:
    """By project, the largest first. A sub-agent always follows its parent, so it is not counted."""
    found = defaultdict[tuple[str, str], Counter[str]](Counter)
    for entry in entries:
        if entry.joined_by and entry.joined_by != "parent" and entry.kind == "conversation":
            found[entry.project, entry.own_project][entry.joined_by] += 1
    joins = defaultdict(list)
    for (project, name), counts in sorted(found.items(), key=lambda pair: (-pair[1].total(), pair[0])):
        reasons = sorted(counts, key=lambda reason: (-counts[reason], reason))
        joins[project].append(JoinedPart(name, counts.total(), reasons))
    return dict(joins)


def former_names(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """For each name that no project has any more, the projects that its conversations are now in."""
    current, former = {NO_PROJECT, GLOBAL_PROJECT}, defaultdict(set)
    for entry in entries:
        current.add(entry.project)
        for name in _names_of(entry):
            former[name].add(entry.project)
    return {name: sorted(projects) for name, projects in sorted(former.items()) if name not in current}


def _names_of(entry: Entry) -> set[str]:
    """All that its project has gone by. A remote that it recorded and was then taken from is another repository."""
    recorded = project_of_remote(entry.git_remote) if entry.git_remote else None
    names = {entry.detected_project, entry.joined_name}
    if not entry.parent:
        names |= {recorded, *(entry.remotes if len(entry.remotes) == 1 else ())}
    if recorded == entry.detected_project and entry.joined_by in ("remote", "parent"):
        names.discard(recorded)
    return set(filter(None, names))
