"""How conversations are related: sub-agents, forks and plans; and the memories that a memory can link to."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from exporter.activity.commits import Commit
from exporter.activity.days import total
from exporter.activity.facts import FileChanged, files_changed
from exporter.activity.gaps import Gaps, all_gaps
from exporter.activity.pull_requests import PullRequest
from exporter.archive.entry import Entry


class Relative(Struct):
    id: str
    title: str
    call: str | None = None
    """The call that started it, where the sub-agent recorded that."""
    message: int = 0
    """Where in it the plan stands."""


class Share(Struct):
    """What one sub-agent changed, committed and opened."""

    id: str
    files: list[FileChanged]
    commits: list[Commit]
    pull_requests: list[PullRequest]


class Family(Struct):
    parent: Relative | None = None
    forked_from: Relative | None = None
    children: list[Relative] = []
    forks: list[Relative] = []
    plan_made_in: dict[int, Relative] = {}
    plan_carried_out_in: dict[int, list[Relative]] = {}
    """Both by the message of this conversation that holds the plan."""
    sub_agents_cost: float | None = None
    shares: list[Share] = []
    """Of its sub-agents and theirs."""
    sub_agents_gaps: Gaps | None = None
    memories: dict[str, str] = {}
    """For a memory: the ids of those that lay on the same machine and apply to its project, by origin."""


def families(entries: list[Entry]) -> Iterator[tuple[Entry, Family]]:
    """Only conversations among `entries` are named: a published site may leave the others out."""
    conversations = sorted((e for e in entries if e.kind == "conversation"), key=lambda e: (e.started or "", e.id))
    relatives = {entry.id: Relative(entry.id, entry.title, entry.parent_call) for entry in conversations}
    found, children = {entry.id: Family() for entry in entries}, _children(conversations)
    for entry in conversations:
        if entry.parent in relatives:
            found[entry.id].parent = relatives[entry.parent]
            found[entry.parent].children.append(relatives[entry.id])
        if entry.forked_from in relatives:
            found[entry.id].forked_from = relatives[entry.forked_from]
            found[entry.forked_from].forks.append(relatives[entry.id])
    for entry in conversations:
        found[entry.id].sub_agents_cost = total(one.cost for one in _below(entry, children))
        found[entry.id].shares = [
            Share(one.id, files_changed(one.edits), one.commits, one.pull_requests)
            for one in _below(entry, children)
            if one.edits or one.commits or one.pull_requests
        ]
        if entry.id in children:
            found[entry.id].sub_agents_gaps = all_gaps([one.gaps for one in _below(entry, children)])
    for maker, follower in _handovers(conversations):
        found[follower.id].plan_made_in[follower.message] = maker
        found[maker.id].plan_carried_out_in.setdefault(maker.message, []).append(follower)
    neighbours: defaultdict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)
    for entry in sorted((e for e in entries if e.kind == "memory"), key=lambda e: e.id):
        found[entry.id].memories = neighbours[entry.machine, entry.project]
        neighbours[entry.machine, entry.project][entry.native_id] = entry.id
    return ((entry, found[entry.id]) for entry in entries)


def _handovers(conversations: list[Entry]) -> Iterator[tuple[Relative, Relative]]:
    """Who made a plan and who carried it out. `conversations` come oldest first."""
    by_text: dict[str, Relative] = {}
    last_made: dict[str | None, Relative] = {}
    for entry in conversations:
        for plan in entry.plans:
            here = Relative(entry.id, entry.title, message=plan.message)
            if not plan.handed_over:
                by_text[plan.fingerprint] = last_made[entry.id] = here
            elif (maker := by_text.get(plan.fingerprint) or last_made.get(entry.plan_from)) and maker.id != entry.id:
                yield maker, here


def top_level(entries: list[Entry]) -> list[Entry]:
    """The conversations that listings show. A sub-agent is reached from its parent, if that is there."""
    parents = {entry.id: entry.parent for entry in entries if entry.kind == "conversation"}

    def is_reached(id: str) -> bool:
        seen = {id}
        while (parent := parents[id]) in parents and parent not in seen:
            seen.add(id := parent)
        return len(seen) > 1 and parent not in seen

    return [entry for entry in entries if entry.id in parents and not is_reached(entry.id)]


def with_descendants(entries: list[Entry]) -> list[tuple[Entry, list[Entry]]]:
    """Each of `top_level`, with its sub-agents and theirs."""
    children = _children(entries)
    return [(entry, _below(entry, children)) for entry in top_level(entries)]


def _children(entries: list[Entry]) -> dict[str | None, list[Entry]]:
    children: dict[str | None, list[Entry]] = {}
    for entry in entries:
        children.setdefault(entry.parent, []).append(entry)
    return children


def _below(entry: Entry, children: dict[str | None, list[Entry]]) -> list[Entry]:
    found, waiting = {entry.id: entry}, [entry]
    while waiting:
        more = [child for child in children.get(waiting.pop().id, []) if child.id not in found]
        found.update((child.id, child) for child in more)
        waiting += more
    return list(found.values())[1:]
