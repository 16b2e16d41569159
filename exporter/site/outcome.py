"""What came of a conversation, for the head of its first page."""

import re

from msgspec import Struct

from exporter.activity.facts import Commit, FileChanged, PullRequest, files_changed
from exporter.activity.plans import PlanFact
from exporter.archive.entry import Entry
from exporter.archive.family import Family

_SHORT = 6  # messages; so few are on the first screen anyway
_TABLE = re.compile(r"(?:^\|.*\n?)+", re.MULTILINE)


class Outcome(Struct):
    files: list[FileChanged]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    plans: list[PlanFact]
    seconds: int
    cost: float | None
    sub_agents_cost: float | None
    unpriced: list[str]
    last_reply: str = ""
    last_reply_at: int = 0


def outcome_of(entry: Entry, family: Family) -> Outcome:
    outcome = Outcome(
        files=files_changed(entry.edits),
        commits=entry.commits,
        pull_requests=entry.pull_requests,
        plans=list({plan.heading: plan for plan in entry.plans}.values()),
        seconds=sum(day.seconds for day in entry.days.values()),
        cost=entry.cost,
        sub_agents_cost=family.sub_agents_cost,
        unpriced=entry.unpriced_models,
    )
    if entry.last_reply and entry.message_count > _SHORT:
        outcome.last_reply_at, text = entry.last_reply
        outcome.last_reply = _TABLE.sub("…\n", text)  # it is shown as one paragraph
    return outcome
