"""The work of each day, by project. What a sub-agent did counts for the conversation that started it."""

from collections import defaultdict
from datetime import tzinfo

from msgspec import Struct

from exporter.activity.commits import Commit
from exporter.activity.days import day_of, total
from exporter.activity.pull_requests import PullRequest
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.filters import Days


class Work(Struct):
    """One conversation on one day."""

    id: str
    title: str
    source: str
    branch: str | None
    message: int
    """Where that day starts in it."""
    started: str
    seconds: int
    files: list[str]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    cost: float | None
    cost_partial: bool
    """Tokens or prices are known to be missing from it."""
    outcome: str | None
    """Of that day."""


class ProjectDay(Struct):
    project: str
    conversations: list[Work]
    cost: float | None
    cost_partial: bool


class WorkDay(Struct):
    day: str
    projects: list[ProjectDay]
    cost: float | None
    cost_partial: bool


def journal(entries: list[Entry], zone: tzinfo, span: Days = Days()) -> list[WorkDay]:  # noqa: B008
    """Oldest first. A conversation belongs to each day on which it, or a sub-agent of it, has talk or spent tokens."""
    found: defaultdict[str, defaultdict[str, list[Work]]] = defaultdict(lambda: defaultdict(list))
    for entry, below in with_descendants(entries):
        team = [entry, *below]
        for day in sorted({day for one in team for day in one.work_days if span.reached_by(day, day)}):
            found[day][entry.project].append(_work(team, day, zone))
    days = []
    for day in sorted(found):
        projects = [_project_day(name, work) for name, work in found[day].items()]
        projects.sort(key=lambda project: (-len(project.conversations), project.project))
        cost, is_partial = total(one.cost for one in projects), any(one.cost_partial for one in projects)
        days.append(WorkDay(day, projects, cost, is_partial))
    return days


def _project_day(project: str, work: list[Work]) -> ProjectDay:
    in_order = sorted(work, key=lambda one: (one.started, one.id))
    return ProjectDay(project, in_order, total(one.cost for one in work), any(one.cost_partial for one in work))


def _work(team: list[Entry], day: str, zone: tzinfo) -> Work:
    entry, own = team[0], team[0].days.get(day)
    # An amended commit comes again with the same subject and a new hash.
    commits = {c.subject: c for one in team for c in one.commits if day_of(c.time, zone) == day}
    opened = {p.url: p for one in team for p in one.pull_requests if day_of(p.time, zone) == day}
    return Work(
        id=entry.id,
        title=entry.title,
        source=entry.source,
        outcome=entry.outcome_on(day),
        branch=entry.git_branch,
        message=(own.first_said or 0) if own else 0,
        started=entry.started or "",
        seconds=own.seconds if own else 0,
        files=list(dict.fromkeys(e.path for one in team for e in one.edits if day_of(e.time, zone) == day)),
        commits=list(commits.values()),
        pull_requests=list(opened.values()),
        cost=total(one.days[day].dollars for one in team if day in one.days),
        cost_partial=any(one.days[day].is_partial for one in team if day in one.days),
    )
