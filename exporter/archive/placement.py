"""Which project each conversation and memory belongs in, by the joins and the user's rules."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from msgspec import Struct, msgpack
from msgspec.structs import asdict, replace

from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory
from exporter.projects.clues import Clues, all_clues
from exporter.projects.folders import home_of, main_checkout, slashes
from exporter.projects.grouping import joins_of
from exporter.projects.members import Joined, Member
from exporter.projects.own_names import project_of_folder
from exporter.projects.remotes import is_junk, project_of_remote, remote_of_project
from exporter.projects.rules import Rules, ruled_name, ruled_name_of_joined
from exporter.redact.marks import OPENING

Placed = TypeVar("Placed", bound=Entry | Conversation | Memory)

_CLUES = msgpack.Decoder(Clues)


class Placement(Struct, frozen=True):
    """The keys of the front matter that name a document's project."""

    project: str
    detected_project: str | None = None
    joined_project: str | None = None
    joined_by: str | None = None

    @classmethod
    def of(cls, one: Entry | Conversation | Memory) -> "Placement":
        return cls(one.project, one.detected_project, one.joined_project, one.joined_by)

    def given_to(self, one: Placed) -> Placed:
        """A copy of it in this project."""
        return replace(one, **asdict(self))


def basis_of(entry: Entry) -> tuple[object, ...]:
    """All that `placements` reads of an entry, and where it is now."""
    place = (entry.cwd, entry.root, entry.git_remote, entry.git_branch)
    return entry.id, entry.parent, entry.started, place, entry.clues, Placement.of(entry)


def placements(entries: list[Entry], rules: Rules, redact: Callable[[str], str]) -> dict[str, Placement]:
    """By id. A rule that matches a conversation itself outweighs its join."""
    ruled, teams = cache(partial(ruled_name_of_joined, rules)), with_descendants(entries)
    members = [_member(entry, below) for entry, below in teams]
    joins = joins_of(members, lambda name: ruled(remote_of_project(name)) is not None)
    remotes = {name for one in members for name in (one.remote, *one.clues.origins, *one.clues.moved.values())}
    own_rule, hidden = cache(partial(ruled_name, rules)), cache(redact)

    def placed(entry: Entry, joined: Joined | None) -> Placement:
        own = _own_name(entry)
        if (name := own_rule(own, entry.cwd, entry.git_remote)) or not joined or joined.project == own:
            return _placement(own, name or own)
        target = hidden(remote_of_project(joined.project) if joined.project in remotes else joined.project)
        return _placement(own, ruled(target) or hidden(joined.project), Joined(target, joined.reason))

    found, went = {}, defaultdict[str, set[str]](set)
    for entry, below in teams:
        joined = joins.get(entry.id)
        top = found[entry.id] = placed(entry, joined)
        for child in below:
            parent = Joined(top.joined_project or _own_name(entry), "parent")
            found[child.id] = _placement(_own_name(child), top.project, parent)
        went[_own_name(entry)].add(joined.project if joined else _own_name(entry))
    for entry in entries:
        if entry.kind == "memory":  # it follows the conversations of its project, if they all went one way
            names = went[entry.own_project] if entry.own_project not in (NO_PROJECT, GLOBAL_PROJECT) else set()
            found[entry.id] = placed(entry, Joined(min(names), "folder") if len(names) == 1 else None)
    return found


def _placement(own: str, project: str, joined: Joined | None = None) -> Placement:
    if project == own:
        return Placement(project)
    if joined is None or joined.project == own:
        return Placement(project, own)
    return Placement(project, own, joined.project, joined.reason)


def _own_name(entry: Entry) -> str:
    """Earlier releases named a project after a remote that names nothing."""
    remote = entry.git_remote
    if remote and is_junk(remote) and entry.own_project == project_of_remote(remote):
        return project_of_folder(entry.cwd) if entry.cwd else NO_PROJECT
    return entry.own_project


def _member(entry: Entry, below: list[Entry]) -> Member:
    """A remote or folder with something hidden in it is no evidence, since two of them may then look the same."""
    name, remote, folder = _own_name(entry), entry.git_remote, _folder(entry)
    team = [entry, *(child for child in below if _folder(child) == folder)]
    clues = all_clues([_CLUES.decode(one.clues) for one in team if one.clues])
    is_hidden = OPENING.lower() in " ".join([name, remote or "", *clues.origins, *clues.moved.values()]).lower()
    return Member(
        id=entry.id,
        name=name,
        folder="" if is_hidden or OPENING in folder else folder,
        remote=project_of_remote(remote) if remote and not is_junk(remote) and not is_hidden else None,
        branch=entry.git_branch,
        started=entry.started or "",
        clues=Clues() if is_hidden else clues,
    )


def _folder(entry: Entry) -> str:
    """The top of its checkout, as far as that is known. A home is no checkout."""
    name, folder = _own_name(entry), main_checkout(slashes(entry.root)) if entry.root else ""
    if name == "~":
        return ""
    # The name comes from the main checkout where git's own files were still there to tell it.
    is_of_other_checkout = not entry.git_remote and not folder.endswith(main_checkout(name)) and name[:1] != "/"
    return f"{home_of(folder)}/{name}" if is_of_other_checkout and home_of(folder) else folder
