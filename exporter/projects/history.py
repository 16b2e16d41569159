"""Finds the conversations whose commits show that they took place in one repository.

Repositories that come from one template share commits too. A clone of a template has a name of its own, and goes on
with commits that nobody else sees.
"""

from collections import defaultdict
from collections.abc import Iterator

from exporter.projects.folders import is_generic, is_generic_name
from exporter.projects.members import Member
from exporter.projects.remotes import bare_name

_MAIN_BRANCHES = (None, "main", "master", "trunk", "develop")
_MOST_COMPARED = 12
"""Of the conversations that list one commit. A script may have run thousands of them on the same checkout."""

Ties = dict[str, dict[str, str]]
"""For a conversation's id: the ids that it is tied to, each with the reason."""


def ties_by_commits(members: list[Member], known: dict[str, str]) -> Ties:
    """`known` has the repositories of those that show a remote. Ties between two of these are left out."""
    history, ties = _History(members, known), defaultdict[str, dict[str, str]](dict)
    for reason, pairs in (("history", history.same_logs()), ("commit", history.made_and_seen())):
        for one, other in pairs:
            ties[one.id][other.id] = ties[other.id][one.id] = reason
    return ties


class _History:
    def __init__(self, members: list[Member], known: dict[str, str]) -> None:
        self._members, self._known = members, known
        self._commits = {member.id: member.commits for member in members}
        self._holders = defaultdict[int, list[Member]](list)
        for member in sorted(members, key=lambda member: (member.id not in known, member.started, member.id)):
            for commit in self._commits[member.id]:
                self._holders[commit].append(member)
        self._diverged = self._places_with_own_commits()
        self._of_two_remotes = {
            commit
            for commit, holders in self._holders.items()
            if len(holders) > 2 and len({known[holder.id] for holder in holders if holder.id in known}) > 1
        }

    def made_and_seen(self) -> Iterator[tuple[Member, Member]]:
        """A commit that the first made shows in a log of the second."""
        for maker in self._members:
            for viewer in self._sharing(maker, maker.clues.made):
                may_be_clone = maker.branch in _MAIN_BRANCHES and _place(viewer) in self._diverged
                if not may_be_clone or self._have_one_name(maker, viewer):
                    yield maker, viewer

    def same_logs(self) -> Iterator[tuple[Member, Member]]:
        """The newest commit in a log of the first shows in the second, with another, and the two have one name."""
        for one in self._members:
            for other in self._sharing(one, one.clues.tips, _MOST_COMPARED):
                without_remote = {_place(member) for member in (one, other) if member.id not in self._known}
                is_like = self._diverged.isdisjoint(without_remote) and self._have_one_name(one, other)
                if is_like and len(self._commits[one.id] & self._commits[other.id]) > 1:
                    yield one, other

    def _sharing(self, member: Member, commits: list[int], most: int | None = None) -> list[Member]:
        """The others that hold one of these commits. A commit that two remotes have tells nothing."""
        found, known = dict[str, Member](), self._known
        for commit in commits:
            if commit not in self._of_two_remotes:
                holders = self._holders[commit][:most]
                found.update((other.id, other) for other in holders if member.id not in known or other.id not in known)
        return [other for other in found.values() if other is not member]

    def _have_one_name(self, one: Member, other: Member) -> bool:
        return not self._names(one).isdisjoint(self._names(other))

    def _names(self, member: Member) -> set[str]:
        paths = (member.folder, self._known.get(member.id))
        return {bare_name(path) for path in paths if path and not is_generic_name(path)}

    def _places_with_own_commits(self) -> set[str]:
        """Where commits were made on the main branch, and no commit that was made there has shown elsewhere."""
        committing, seen_elsewhere = set(), set()
        for member in self._members:
            place = _place(member)
            if member.clues.made and member.branch in _MAIN_BRANCHES:
                committing.add(place)
            if any(_place(holder) != place for commit in member.clues.made for holder in self._holders[commit]):
                seen_elsewhere.add(place)
        return committing - seen_elsewhere


def _place(member: Member) -> str:
    return member.id if is_generic(member.folder) else member.folder
