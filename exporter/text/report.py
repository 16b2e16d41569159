"""The days of a journal as Markdown: short for a stand-up, or day by day."""

from datetime import date

from exporter.activity.amounts import ESTIMATE, counted, money
from exporter.activity.days import total
from exporter.activity.gaps import Gaps
from exporter.activity.outcome import fitted
from exporter.activity.statements import sentences
from exporter.activity.titles import whole_title
from exporter.archive.entry import Entry
from exporter.archive.journal import ProjectDay, Work, WorkDay
from exporter.archive.markdown.syntax import fits_inline, label, span
from exporter.text.standup import project_sections


def report(days: list[WorkDay], entries: list[Entry], gaps: Gaps, detail: bool) -> str:
    work = [one for day in days for project in day.projects for one in project.conversations]
    _complete_titles(work, {entry.id: entry for entry in entries})
    first, last = days[0].day, days[-1].day
    counts = {
        "conversation": len({one.id for one in work}),
        "commit": len({commit.hash for one in work for commit in one.commits}),
        "pull request": len({pr.url for one in work for pr in one.pull_requests}),
    }
    totals = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    cost = total(day.cost for day in days)
    heading = f"# Work on {first}" if first == last else f"# Work from {first} to {last}"
    parts = [heading, _with_cost(totals, cost, bool(gaps))]
    parts += _days(days) if detail else project_sections(days)
    notes = [ESTIMATE] if cost is not None else []
    if gaps:
        notes.append(label(str(gaps)))
    return "\n\n".join([*parts, f"_{' '.join(notes)}_"] if notes else parts)


def _complete_titles(work: list[Work], entries: dict[str, Entry]) -> None:
    """One that breaks off gets the rest of its sentence, or gives way to what came of it."""
    for one in work:
        entry = entries[one.id]
        other = fitted(sentences(entry.outcome.text), 0)[0] if entry.outcome else entry.git_branch or "Untitled"
        one.title = whole_title(entry.title, entry.first_prompt) or other


def _days(days: list[WorkDay]) -> list[str]:
    parts = []
    for day in days:
        parts.append(_with_cost(f"## {date.fromisoformat(day.day):%A}, {day.day}", day.cost, day.cost_partial))
        for project in day.projects:
            parts += [f"### {label(project.project)}", _project(project)]
    return parts


def _project(project: ProjectDay) -> str:
    """Conversations of one branch stand together, since they are one piece of work."""
    branches: dict[str | None, list[Work]] = {}
    for work in project.conversations:
        branches.setdefault(work.branch, []).append(work)
    lines = []
    for branch, group in branches.items():
        if branch:
            lines.append(f"- Branch {span(branch) if fits_inline(branch) else label(branch)}")
        lines += (f"  {line}" if branch else line for work in group for line in _lines(work))
    return "\n".join(lines)


def _lines(work: Work) -> list[str]:
    title = label(work.title.replace("`", ""))
    changed = f" · {counted(len(work.files), 'file')} changed" if work.files else ""
    return [
        _with_cost(f"- **{title}**{changed}", work.cost, work.cost_partial),
        *([f"  - {label(work.outcome)}"] if work.outcome else []),
        *(f"  - Pull request [#{pr.number}]({pr.url}) {label(pr.title)}".rstrip() for pr in work.pull_requests),
        *(f"  - `{commit.hash[:8]}` {label(commit.subject)}" for commit in work.commits),
    ]


def _with_cost(text: str, cost: float | None, is_partial: bool) -> str:
    return text if cost is None else f"{text} · {money(cost, is_partial)}"
