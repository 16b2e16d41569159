"""Which repository each folder held, as far as the conversations in it show."""

from bisect import bisect
from collections import defaultdict

from exporter.projects.folders import home_of, is_generic, is_generic_name, main_checkout, named_after, parents_of
from exporter.projects.members import Joined, Member
from exporter.projects.remotes import bare_name


class Claims:
    """`known` has the repositories of some of the `members`, by id."""

    def __init__(self, members: list[Member], known: dict[str, str]) -> None:
        self._visits = defaultdict[str, list[tuple[str, str]]](list)
        """For each folder, when it held which repository."""
        self._listed = defaultdict[str, set[str]](set)
        """For each folder, the repositories that git named it a worktree of."""
        for member in members:
            if member.id in known:
                self._visits[member.folder].append((member.started, known[member.id]))
                for folder in member.clues.worktrees:
                    self._listed[main_checkout(folder)].add(known[member.id])
        self._held = {folder: {name for _, name in visits} for folder, visits in self._visits.items()}
        self._below = defaultdict[str, set[str]](set)
        for folder, visits in self._visits.items():
            visits.sort()
            for parent in parents_of(folder):
                self._below[parent] |= self._held[folder]

    def __contains__(self, folder: str) -> bool:
        return folder in self._held

    def repository_of(self, member: Member) -> Joined | None:
        """That of a conversation which shows none itself."""
        folder = member.folder
        if folder in self._held:
            name = self._held_then(folder, member.started)
            return Joined(name, "folder") if name else None
        if len(self._listed.get(folder, ())) == 1 and not is_generic(folder):
            return Joined(min(self._listed[folder]), "worktree")
        checkout = next((parent for parent in parents_of(folder) if parent in self._held), None)
        if checkout and len(self._held[checkout] | self._below[checkout]) == 1:
            name = min(self._held[checkout])
            return Joined(name, "folder") if _is_named_after(checkout, name) else None
        return None

    def _held_then(self, folder: str, time: str) -> str | None:
        """Of a folder that served several repositories, only the time between two visits of the same one is sure."""
        if len(self._held[folder]) == 1:
            name = min(self._held[folder])
            return name if _is_named_after(folder, name) or not is_generic(folder) else None
        visits = self._visits[folder]
        index = bisect(visits, (time, ""))
        is_between = 0 < index < len(visits) and visits[index - 1][1] == visits[index][1]
        return visits[index][1] if is_between and not is_generic(folder) else None


def _is_named_after(folder: str, name: str) -> bool:
    return bare_name(folder) == bare_name(name) and not is_generic_name(folder)


def checkouts_by_name(members: list[Member]) -> dict[tuple[str, str], list[Member]]:
    """The conversations that a tool's worktree may belong with, by their home and the last name of their folder."""
    found = defaultdict(list)
    for member in members:
        if member.folder and not named_after(member.folder):
            found[home_of(member.folder), member.folder.rpartition("/")[2]].append(member)
    return found
