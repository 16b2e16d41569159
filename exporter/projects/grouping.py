"""Decides which conversations belong to one repository. The result depends on nothing but the conversations given.

The remotes that they show come first. From those, a repository's name passes on to the conversations that share its
commits or its folders. What no remote reaches is then joined under the name of a folder. In doubt, nothing is joined.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from exporter.projects.claims import Claims, checkouts_by_name
from exporter.projects.folders import home_of, is_generic, is_generic_name, main_checkout, named_after
from exporter.projects.history import Ties, ties_by_commits
from exporter.projects.members import Joined, Member
from exporter.projects.remotes import bare_name, owner_and_name
from exporter.projects.renames import latest_names
from exporter.projects.unions import groups_of


def joins_of(members: list[Member], is_ruled: Callable[[str], bool]) -> dict[str, Joined]:
    """By id, for those whose project is not their own. `is_ruled` tells whether a rule names a project."""
    latest = latest_names([(member, name) for member in members if (name := _remote_then(member))], is_ruled)
    found = {member.id: joined for member in members if (joined := _by_remote(member, latest))}
    # One that shows several repositories, and recorded none, belongs to neither.
    members = [member for member in members if member.id in found or not member.clues.origins]
    ties = ties_by_commits(members, _projects(found))
    _pass_on(members, ties, found)
    found |= _by_path(members, found, latest)
    found |= _without_remote(members, ties, found)
    found |= _by_name_of_worktree(members, found)
    return {m.id: found[m.id] for m in members if m.id in found and found[m.id].project != m.name}


def _projects(found: dict[str, Joined]) -> dict[str, str]:
    return {id: joined.project for id, joined in found.items()}


def _remote_then(member: Member) -> str | None:
    return min(member.clues.origins) if len(member.clues.origins) == 1 else member.remote


def _by_remote(member: Member, latest: dict[str, str]) -> Joined | None:
    """What git printed outweighs the recorded remote, which may have been read from the folder long afterwards.

    One of the same name does not: it is as likely a fork that a branch was pushed to.
    """
    origins, name = member.clues.origins, member.remote
    is_one = len({latest.get(origin, origin) for origin in origins}) == 1
    if is_one and not (name and bare_name(name) in map(bare_name, origins)):
        name = max(origins, key=lambda origin: origin == latest.get(origin))
    if name is None:
        return None
    return Joined(latest[name], "renamed") if latest.get(name, name) != name else Joined(name, "remote")


def _pass_on(members: list[Member], ties: Ties, found: dict[str, Joined]) -> None:
    """Adds to `found` in rounds. Commits go before folders, since a folder may have served two repositories."""
    by_remotes = Claims(members, _projects(found))
    waiting = [member for member in members if member.id not in found]
    while True:
        more = {member.id: joined for member in waiting if (joined := _by_ties(member, ties, found, by_remotes))}
        if not more:
            claims = Claims(members, _projects(found))
            more = {member.id: joined for member in waiting if (joined := claims.repository_of(member))}
        if not more:
            return
        found |= more
        waiting = [member for member in waiting if member.id not in more]


def _by_ties(member: Member, ties: Ties, found: dict[str, Joined], claims: Claims) -> Joined | None:
    """Where its folder says the same, that is the reason given, so that a later log does not rewrite its file."""
    tied = {(found[id].project, reason) for id, reason in ties.get(member.id, {}).items() if id in found}
    if len({project for project, _ in tied}) != 1:
        return None
    joined, by_folder = Joined(*min(tied)), claims.repository_of(member)
    return by_folder if by_folder and by_folder.project == joined.project else joined


def _by_path(members: list[Member], found: dict[str, Joined], latest: dict[str, str]) -> dict[str, Joined]:
    """A folder's last name is no evidence, but a path that ends in both the owner and the name of a remote is."""
    claims, remotes, joined = Claims(members, _projects(found)), defaultdict(set), {}
    for name in {*latest, *_projects(found).values()}:
        remotes[owner_and_name(name)].add(latest.get(name, name))
    for member in members:
        folder, fitting = member.folder, remotes[owner_and_name(member.folder)]
        is_open = member.id not in found and folder not in claims
        if is_open and len(fitting) == 1 and not is_generic_name(folder.rpartition("/")[0]):
            joined[member.id] = Joined(min(fitting), "path")
    return joined


def _without_remote(members: list[Member], ties: Ties, found: dict[str, Joined]) -> dict[str, Joined]:
    """Each group takes the name of the folder of its first conversation, since that stays as the group grows."""
    claims = Claims(members, _projects(found))
    left = {member.id: member for member in members if member.id not in found and member.folder not in claims}
    joined: dict[str, Joined] = {}
    for group in groups_of(_pairs(left, ties)):
        inside = [left[name] for name in group if name in left]
        naming = (member for member in inside if not is_generic(member.folder) and not named_after(member.folder))
        if first := min(naming, key=lambda member: (member.started, member.id), default=None):
            reasons = _reasons(inside, first, ties)
            joined |= {member.id: Joined(main_checkout(first.name), reasons[member.id]) for member in inside}
    return joined


def _pairs(left: dict[str, Member], ties: Ties) -> Iterator[tuple[str, str]]:
    """Of a conversation's id with another's, or with a folder."""
    for member in left.values():
        yield from ((member.id, id) for id in ties.get(member.id, ()) if id in left)
        folders = (member.folder, *map(main_checkout, member.clues.worktrees))
        yield from ((member.id, folder) for folder in folders if not is_generic(folder))


def _reasons(group: list[Member], first: Member, ties: Ties) -> dict[str, str]:
    """By id. The conversations of one folder have one reason."""
    by_folder, folders = defaultdict[str, set[str]](set), {member.id: member.folder for member in group}
    for member in group:
        tied = ties.get(member.id, {}).items()
        by_folder[member.folder] |= {reason for id, reason in tied if folders.get(id, member.folder) != member.folder}
    by_folder[first.folder] = set()
    return {member.id: min(by_folder[member.folder], default="worktree") for member in group}


def _by_name_of_worktree(members: list[Member], found: dict[str, Joined]) -> dict[str, Joined]:
    """A tool's worktree belongs to the checkout that it is named after, if a single project has such a folder."""
    checkouts, joined = checkouts_by_name(members), {}
    projects = {
        key: {found[member.id].project if member.id in found else member.name for member in inside}
        for key, inside in checkouts.items()
    }
    for member in members:
        if member.id not in found and (name := named_after(member.folder)):
            fitting = projects.get((home_of(member.folder), name), set())
            if len(fitting) == 1:
                joined[member.id] = Joined(min(fitting), "worktree")
    return joined
