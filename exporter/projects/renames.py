"""Finds the remotes that are one repository: it was renamed, moved to another owner or host, or has a mirror."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations

from exporter.projects.folders import is_generic
from exporter.projects.members import Member
from exporter.projects.remotes import bare_name, owner_and_name
from exporter.projects.unions import groups_of

_MOST_SHARING = 12
"""A commit that more remotes than this have is a template's."""


class _Remote:
    """What the conversations of one remote, or of one of its folders, show."""

    def __init__(self, name: str) -> None:
        self.name, self.first = name, "9999"
        self.made: set[int] = set()
        self.commits: set[int] = set()
        self.other_remotes: set[str] = set()
        self.folders: dict[str, _Remote] = {}

    def add(self, member: Member) -> None:
        self.made.update(member.clues.made)
        self.commits.update(member.commits)
        self.other_remotes.update(member.clues.other_remotes)
        self.first = min(self.first, member.started)

    def goes_on_from(self, other: "_Remote") -> bool:
        return not self.commits.isdisjoint(other.made)


def latest_names(members: list[tuple[Member, str]], is_ruled: Callable[[str], bool]) -> dict[str, str]:
    """For each remote that has other names, the latest of them. `members` come with the remote that they show.

    A remote that a rule names stays by itself.
    """
    remotes: dict[str, _Remote] = {}
    for member, name in members:
        remote = remotes.setdefault(name, _Remote(name))
        remote.add(member)
        remote.folders.setdefault(member.folder, _Remote(name)).add(member)
    moved = {pair for member, _ in members for pair in member.clues.moved.items()}
    twins = {(one, other) for one, other in _sharing_commits(remotes) if _are_twins(remotes[one], remotes[other])}
    pairs = (pair for pair in moved | twins | _successions(remotes) if not any(map(is_ruled, pair)))
    left, first = {old for old, _ in moved}, {name: remote.first for name, remote in remotes.items()}

    latest: dict[str, str] = {}
    for names in groups_of(pairs):
        ranks = [(name not in left, not _is_detour(name, names), first.get(name, "9999"), name) for name in names]
        latest |= dict.fromkeys(names, max(ranks)[-1])
    return latest


def _sharing_commits(remotes: dict[str, _Remote]) -> set[tuple[str, str]]:
    holders = defaultdict(list)
    for name in sorted(remotes):
        for commit in remotes[name].commits:
            holders[commit].append(name)
    return {pair for names in holders.values() if 1 < len(names) <= _MOST_SHARING for pair in combinations(names, 2)}


def _are_twins(one: _Remote, other: _Remote) -> bool:
    """Each has commits of the other, or they differ only in host or spelling. A template's commits flow one way."""
    if one.goes_on_from(other) and other.goes_on_from(one):
        return True
    return owner_and_name(one.name) == owner_and_name(other.name) and len(one.commits & other.commits) > 1


def _successions(remotes: dict[str, _Remote]) -> set[tuple[str, str]]:
    """Each old remote with the one that took its place in a checkout, which kept its commits or its address.

    That also happens in a clone of a template. But a template has another name and a folder of its own, or is
    followed by the repositories of several owners.
    """
    in_folder, followers = defaultdict(list), defaultdict(set)
    for remote in remotes.values():
        for folder, there in remote.folders.items():
            if not is_generic(folder):
                in_folder[folder].append(there)
    for held in in_folder.values():
        for old, new in combinations(sorted(held, key=lambda there: (there.first, there.name)), 2):
            is_same_checkout = new.goes_on_from(old) or old.name in new.other_remotes
            if is_same_checkout and (bare_name(old.name) == bare_name(new.name) or len(remotes[old.name].folders) == 1):
                followers[old.name].add(new.name)
    return {
        (old, new)
        for old, names in followers.items()
        for new in names
        if len(remotes[old].folders) == 1 or len({owner_and_name(name)[0] for name in names}) == 1
    }


def _is_detour(name: str, names: list[str]) -> bool:
    """Whether it only leads to another of the names: by a host's alias in the SSH settings, or through a mirror."""
    host, *path = name.split("/")
    is_alias = len(path) > 1 and not re.search(r"\.[a-z]+\Z", host)
    return is_alias or (len(path) > 2 and any(name.endswith(f"/{other}") for other in names))
