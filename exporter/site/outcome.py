"""What came of a conversation, for the head of its first page."""

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.commits import Commit
from exporter.activity.facts import FileChanged, files_changed
from exporter.activity.gaps import Gaps, all_gaps
from exporter.activity.plans import PlanFact
from exporter.activity.pull_requests import PullRequest
from exporter.archive.entry import Entry
from exporter.archive.family import Family, Share

_SHORT = 6  # messages; so few are on the first screen anyway


class Outcome(Struct):
    files: list[tuple[FileChanged, str]]
    commits: list[tuple[Commit, str]]
    pull_requests: list[tuple[PullRequest, str]]
    """Each with the id of the sub-agent in whose conversation it stands, or with nothing."""
    plans: list[PlanFact]
    seconds: int
    cost: float | None
    sub_agents_cost: float | None
    gaps: Gaps
    team_gaps: Gaps
    """What its own cost leaves out, and what the cost with its sub-agents does."""
    has_records: bool
    """Whether the site has a page for each pull request. A page that stands alone has none."""
    words: str = ""
    words_at: int = 0


def outcome_of(entry: Entry, family: Family) -> Outcome:
    shares = [Share("", files_changed(entry.edits), entry.commits, entry.pull_requests), *family.shares]
    commits: dict[str, tuple[Commit, str]] = {}
    opened: dict[str, tuple[PullRequest, str]] = {}
    for share in shares:
        commits |= {one.hash[:7]: (one, share.id) for one in share.commits if one.hash[:7] not in commits}
        opened |= {one.url: (one, share.id) for one in share.pull_requests if one.title or one.url not in opened}
    outcome = Outcome(
        files=_files(shares),
        commits=sorted(commits.values(), key=lambda made: made[0].time or ""),
        pull_requests=list(opened.values()),
        plans=list({plan.heading: plan for plan in entry.plans}.values()),
        seconds=sum(day.seconds for day in entry.days.values()),
        cost=entry.cost,
        sub_agents_cost=family.sub_agents_cost,
        gaps=entry.gaps,
        team_gaps=all_gaps([entry.gaps, family.sub_agents_gaps or Gaps()]),
        has_records=bool(entry.paths),
    )
    if entry.outcome and entry.message_count > _SHORT:
        outcome.words, outcome.words_at = entry.outcome.text, entry.outcome.message
    return outcome


def _files(shares: list[Share]) -> list[tuple[FileChanged, str]]:
    """A file that several changed has all their lines, and leads to the first of them."""
    found: dict[str, tuple[FileChanged, str]] = {}
    for share in shares:
        for file in share.files:
            before, id = found.get(file.path) or (replace(file, added=0, removed=0), share.id)
            found[file.path] = (
                replace(before, added=before.added + file.added, removed=before.removed + file.removed),
                id,
            )
    return list(found.values())
