"""What got done in each project, short enough to paste into a stand-up."""

import re
from collections import defaultdict

from msgspec import Struct

from exporter.activity.amounts import counted
from exporter.activity.commits import Commit
from exporter.activity.outcome import fitted
from exporter.activity.pull_requests import branch_of
from exporter.activity.statements import sentences
from exporter.activity.title_words import TRUNKS
from exporter.archive.journal import Work, WorkDay
from exporter.archive.markdown.syntax import label

_LINES = 16
"""For all projects together, besides pull requests, which are never left out."""
_ROOM = 160
"""For the words of one line."""
_REVIEW = re.compile(r"(?i)\W*(?:\S+ ){0,4}?(?:code-|security-)?review\b")
_HOUSEKEEPING = re.compile(r"(?i)(?:fixup!|wip\b|chore|style|(?:fix |go )?(?:lint|fmt|format)|address)")


class _Line(Struct):
    weight: float
    text: str
    conversations: set[str]


def project_sections(days: list[WorkDay]) -> list[str]:
    """The busiest project first."""
    work: defaultdict[str, list[Work]] = defaultdict(list)
    for day in days:
        for one in day.projects:
            work[one.project] += one.conversations
    opened = {project: _pull_requests(each) for project, each in work.items()}
    others = {project: sorted(_lines(each), key=lambda line: -line.weight) for project, each in work.items()}
    ranked = sorted(
        ((index > 0, -line.weight, project) for project, lines in others.items() for index, line in enumerate(lines))
    )
    room = max(_LINES - sum(map(len, opened.values())) - 2 * (len(work) - 1), len(work))
    shown = [project for _, _, project in ranked[:room]]
    sections = []
    for project in sorted(work, key=lambda name: (-len(opened[name]), -len(work[name]), name)):
        count = shown.count(project)
        lines = [*opened[project], *(line.text for line in others[project][:count])]
        if rest := {id for line in others[project][count:] for id in line.conversations}:
            lines.append(f"And {counted(len(rest), 'more conversation')}")
        sections += [f"## {label(project)}", "\n".join(f"- {line}" for line in lines)]
    return sections


def _pull_requests(work: list[Work]) -> list[str]:
    lines: dict[str, str] = {}
    for one in work:
        for opened in one.pull_requests:
            commits = [commit for commit in one.commits if (commit.time or "") <= (opened.time or "")]
            if opened.title or opened.url not in lines:
                title = opened.title or (commits[-1].subject if commits else _words(one))
                lines[opened.url] = f"Opened [#{opened.number}]({opened.url}): {_plain(title)}"
    return [lines[url] for url in sorted(lines, key=lambda url: (len(url), url))]


def _lines(work: list[Work]) -> list[_Line]:
    """One for each branch with commits, for the reviews, for each repeated chore, and for each other conversation."""
    in_pull_requests = {branch_of(pr, one.commits, one.branch) for one in work for pr in one.pull_requests} - {""}
    titles = {opened.title for one in work for opened in one.pull_requests}
    commits: defaultdict[str, dict[str, Commit]] = defaultdict(dict)
    makers: defaultdict[str, set[str]] = defaultdict(set)
    talks: defaultdict[str, list[Work]] = defaultdict(list)
    for one in work:
        for commit in one.commits:
            branch = commit.branch or one.branch or ""
            # A quiet commit names no branch, so it counts for the pull request that its conversation opened.
            is_told = branch in in_pull_requests or bool(one.pull_requests and not commit.branch)
            if not is_told and commit.subject not in titles and not commit.subject.lower().startswith("merge "):
                piece = one.id if branch in ("", *TRUNKS) else branch
                commits[piece][commit.subject] = commit
                makers[piece].add(one.id)
    busy = {one.id for one in work if one.commits or one.pull_requests}
    for one in work:
        if one.id not in busy:
            talks["" if _REVIEW.match(one.title) and not one.files else one.title.partition(" · ")[0]].append(one)
    made = [_commits_line(list(commits[piece].values()), makers[piece]) for piece in commits]
    return made + [_talk_line(title, each) for title, each in talks.items()]


def _commits_line(commits: list[Commit], conversations: set[str]) -> _Line:
    subjects = [commit.subject.rstrip(".") for commit in commits if commit.subject]
    told = fitted(sorted(subjects, key=lambda subject: bool(_HOUSEKEEPING.match(subject))), _ROOM)
    more = f", and {counted(len(commits) - len(told), 'more commit')}" if len(commits) > len(told) else ""
    text = f"{_plain('; '.join(told))}{more}" if told else counted(len(commits), "commit")
    return _Line(100 + len(commits), text, conversations)


def _talk_line(title: str, work: list[Work]) -> _Line:
    """For conversations that made no commit. With no `title`, they are reviews."""
    ids, branches = {one.id for one in work}, sorted({one.branch or "" for one in work} - {"", *TRUNKS})
    if len(ids) > 1:
        where = f" on {', '.join(branches)}" if 0 < len(branches) <= 3 else ""
        text = f"{title.rstrip('.')} ({len(ids)} times)" if title else f"{len(ids)} reviews{where}"
        return _Line(10 + len(ids), _plain(text), ids)
    main = max(work, key=lambda one: one.seconds)
    weight = min(sum(len(one.files) * 5 + one.seconds / 60 for one in work), 99) if main.outcome else 0
    return _Line(weight, _plain(_words(main) if title else f"Review: {_words(main)}"), ids)


def _words(work: Work) -> str:
    return " ".join(fitted(sentences(work.outcome), _ROOM)) if work.outcome else work.title


def _plain(text: str) -> str:
    return label(text.replace("`", ""))
