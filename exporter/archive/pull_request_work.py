"""The conversations behind a pull request, and the part of each that concerns it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct

from exporter.activity.commits import Commit
from exporter.activity.outcome import Exchange, fitted, outcome_of, stems
from exporter.activity.pull_requests import PullRequest, branch_of
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants

_ASKED, _DECIDED, _RESULTS, _COMMITS = 4, 8, 5, 20
"""How many of each a record lists."""
_RESULT_ROOM = 200
_WORTH_TELLING = 0.6
_GO_AHEAD = re.compile(r"(?i)(?:(?:ok|okay|yes|yeah|then|now),? )*(?:let['’]?s|go ahead|do (?:it|that)|yes)\b")

Team = list[Entry]
"""A conversation, followed by its sub-agents."""


class Behind(Struct):
    """A pull request, with the conversations that opened it, worked on its branch or made its commits."""

    pull_request: PullRequest
    branch: str
    teams: list[Team]

    @property
    def project(self) -> str:
        return self.teams[0][0].project


class Quote(Struct):
    text: str
    id: str
    message: int
    about: str = ""
    """For a decision: the question that it answers."""


class Record(Struct):
    url: str
    """Empty if it holds something that is hidden."""
    number: str
    title: str
    branch: str
    conversations: list[tuple[str, str]] = []
    """The id and the title of each, oldest first."""
    asked: list[Quote] = []
    decided: list[Quote] = []
    results: list[Quote] = []
    commits: list[Commit] = []
    more_commits: int = 0


def pull_requests_of(entries: list[Entry]) -> list[Behind]:
    """Oldest first. A branch that served several is shared out: work belongs to the next one that is opened."""
    teams = sorted(([entry, *below] for entry, below in with_descendants(entries)), key=_start)
    found: dict[str, Behind] = {}
    for team in teams:
        for opened in (opened for one in team for opened in one.pull_requests):
            behind = found.setdefault(opened.url, Behind(opened, _branch_of(opened, team), []))
            if opened.title and not behind.pull_request.title:
                behind.pull_request, behind.branch = opened, _branch_of(opened, team)
            _add(behind, team)
    in_order = sorted(found.values(), key=lambda behind: (behind.pull_request.time or "", behind.pull_request.url))
    on_branch, with_commit = defaultdict[tuple[str, str], list[Behind]](list), dict[tuple[str, str], Behind]()
    for behind in in_order:
        if behind.branch:
            on_branch[behind.project, behind.branch].append(behind)
            made = (commit for team in behind.teams for commit in _commits(team) if commit.branch == behind.branch)
            with_commit |= {(behind.project, commit.hash[:7]): behind for commit in made}
    for team in teams:
        project, commits = team[0].project, _commits(team)
        for branch in {team[0].git_branch or "", *(commit.branch for commit in commits)}:
            if candidates := on_branch.get((project, branch)):
                later = (one for one in candidates if (one.pull_request.time or "") >= _start(team)[0])
                _add(next(later, candidates[-1]), team)
        for commit in commits:
            if (project, commit.hash[:7]) in with_commit:
                _add(with_commit[project, commit.hash[:7]], team)
    return in_order


def record_of(behind: Behind, clean: Callable[[str], str] = str) -> Record:
    """`clean` is applied to each text."""
    opened = behind.pull_request
    url = opened.url if clean(opened.url) == opened.url else ""
    record = Record(url, opened.number, clean(opened.title), clean(behind.branch))
    asked, decided, results = list[tuple[float, Quote]](), list[tuple[float, Quote]](), list[tuple[float, Quote]]()
    commits: dict[str, Commit] = {}
    for team in sorted(behind.teams, key=_start):
        entry, (exchanges, made) = team[0], _share_of(team, behind)
        record.conversations.append((entry.id, clean(entry.title)))
        commits |= {commit.subject or commit.hash: commit for commit in made}  # an amended one comes again
        exchanges = _from_the_topic_on(exchanges, " ".join([opened.title, *(commit.subject for commit in made)]))
        enough = max((one.weight for one in exchanges), default=0) * _WORTH_TELLING
        for one in (one for one in exchanges if one.asked):
            quote = Quote(clean(one.asked), entry.id, one.message, clean(one.about))
            if one.decides and (asked or one.about):
                decided.append((min(len(one.asked) + len(one.about) / 3, 150), quote))
            elif not asked or one.weight >= enough:
                asked.append((one.weight if asked else float("inf"), quote))
        if outcome := outcome_of(exchanges, opened.title or entry.title):
            results.append((enough * (3 if made else 1), Quote(clean(outcome.text), entry.id, outcome.message)))
            for one in exchanges:
                if one.is_deed and one.weight >= enough and one.result[0] not in outcome.text and one.asked:
                    text = " ".join(fitted(one.result, _RESULT_ROOM))
                    results.append((one.weight, Quote(clean(text), entry.id, one.result_at)))
    record.asked, record.decided = _best(asked, _ASKED), _best(decided, _DECIDED)
    record.results = _best(results, _RESULTS)
    listed = sorted(commits.values(), key=lambda commit: commit.time or "")
    record.commits = [Commit(one.hash, clean(one.subject), one.message, one.time) for one in listed[:_COMMITS]]
    record.more_commits = len(listed) - len(record.commits)
    return record


def _from_the_topic_on(exchanges: list[Exchange], topic: str) -> list[Exchange]:
    """A conversation may open with other matters."""
    wanted = stems(topic)
    shared = [len(wanted & stems(" ".join([one.asked, *one.result]))) for one in exchanges]
    enough = max(shared, default=0) / 2
    start = next((index for index, count in enumerate(shared) if count >= enough), 0)
    # A go-ahead rests on what was asked before it, and so does a prompt that came in before any result.
    while start and (_is_go_ahead(exchanges[start]) or not exchanges[start - 1].result):
        start -= 1
    return exchanges[start:]


def _is_go_ahead(exchange: Exchange) -> bool:
    return not exchange.asked or bool(_GO_AHEAD.match(exchange.asked))


def _start(team: Team) -> tuple[str, str]:
    return team[0].started or "", team[0].id


def _commits(team: Team) -> list[Commit]:
    return [commit for one in team for commit in one.commits]


def _add(behind: Behind, team: Team) -> None:
    if all(known is not team for known in behind.teams):
        behind.teams.append(team)


def _branch_of(opened: PullRequest, team: Team) -> str:
    return branch_of(opened, _commits(team), team[0].git_branch)


def _share_of(team: Team, behind: Behind) -> tuple[list[Exchange], list[Commit]]:
    """A conversation may go from one pull request to the next. Talk belongs to the one that it leads to."""
    exchanges = team[0].exchanges
    is_ours: dict[int, bool] = {}
    made: defaultdict[int, list[Commit]] = defaultdict(list)
    for index, fact in _placed(team, exchanges):
        if isinstance(fact, Commit):
            made[index].append(fact)
        if isinstance(fact, PullRequest) and fact.message is not None:
            is_ours[index] = is_ours.get(index, False) or fact.url == behind.pull_request.url
        elif isinstance(fact, Commit) and fact.branch and behind.branch:
            is_ours[index] = is_ours.get(index, False) or fact.branch == behind.branch
    anchors = sorted(is_ours)

    def concerns(index: int) -> bool:
        if not any(is_ours.values()):  # it is here for its own branch, on which it made nothing
            return index > max(anchors, default=-1)
        return is_ours[anchors[min(bisect_left(anchors, index), len(anchors) - 1)]]

    commits = [commit for index in made if concerns(index) for commit in made[index]]
    commits = [commit for commit in commits if not behind.branch or commit.branch in ("", behind.branch)]
    return [one for index, one in enumerate(exchanges) if concerns(index)], commits


def _placed(team: Team, exchanges: list[Exchange]) -> Iterator[tuple[int, Commit | PullRequest]]:
    """Each with the index of the exchange in which it was made. A sub-agent's are placed by their time."""
    starts, ends = [one.message for one in exchanges], [one.time or "" for one in exchanges]
    for one in team:
        facts: list[Commit | PullRequest] = [*one.commits, *one.pull_requests]
        for fact in facts:
            if one is team[0]:
                index = bisect_right(starts, fact.message or 0) - 1
            else:
                index = bisect_left(ends, fact.time or "")
            yield max(min(index, len(exchanges) - 1), 0), fact


def _best(weighed: list[tuple[float, Quote]], count: int) -> list[Quote]:
    """The weightiest in their own order, each text once."""
    first: dict[str, tuple[float, Quote]] = {}
    for weight, quote in weighed:
        first.setdefault(quote.text, (weight, quote))
    chosen = sorted(first, key=lambda text: -first[text][0])[:count]
    return [quote for text, (_, quote) in first.items() if text in chosen]
