"""Counts over conversations, in all and over time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import TypeVar

from msgspec import Struct

from exporter.activity.days import Day, total
from exporter.activity.gaps import Gaps, gaps_in
from exporter.archive.entry import Entry
from exporter.archive.filters import Days
from exporter.model import Usage

_MOST_PERIODS = 48
Number = TypeVar("Number", int, float)


class Tally(Struct):
    conversations: int = 0
    messages: int = 0
    prompts: int = 0
    tool_calls: int = 0
    tokens: Usage = Usage()
    sources: dict[str, int] = {}
    """Conversations by source; and likewise by project and by model. Most first."""
    projects: dict[str, int] = {}
    models: dict[str, int] = {}
    tools: dict[str, int] = {}
    """Calls by tool."""
    cost: float | None = None
    """Dollars, for the models whose price is known."""
    cost_partial: bool = False
    """Tokens or prices are known to be missing from it."""
    cost_by_source: dict[str, float] = {}
    cost_by_project: dict[str, float] = {}
    cost_by_model: dict[str, float] = {}


class Statistics(Tally):
    memories: int = 0
    first: str | None = None
    last: str | None = None
    period: str = "month"
    """day, week, month or year: the shortest that gives a readable chart."""
    periods: dict[str, Tally] = {}
    """By their first day, with no gaps. A conversation counts in each in which it has talk or spent tokens."""
    cost_by_day: dict[str, float] = {}
    unpriced_models: list[str] = []
    lacking_tokens: list[str] = []
    """The ids of the conversations whose agents recorded only some of their tokens, or none."""
    partial_sources: list[str] = []
    """Those whose cost is only a part; and likewise the projects and the models."""
    partial_projects: list[str] = []
    partial_models: list[str] = []

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.unpriced_models, self.lacking_tokens)


Share = tuple[Entry, str, Day]
"""One day of one conversation."""


def statistics(entries: list[Entry], span: Days = Days()) -> Statistics:  # noqa: B008
    """Of the days in `span`."""
    conversations = [entry for entry in entries if entry.kind == "conversation"]
    shares = [(e, name, day) for e in conversations for name, day in e.days.items() if span.reached_by(name, name)]
    result = Statistics(memories=len(entries) - len(conversations))
    _count(result, [entry for entry, _, _ in shares] if any(span) else conversations, shares)
    _note_gaps(result, [share for share in shares if share[2].is_partial])
    dated = [share for share in shares if share[1]]
    if not dated:
        return result
    result.cost_by_day = dict(sorted(_dollars((name, day.dollars) for _, name, day in dated).items()))
    result.first, result.last = min(name for _, name, _ in dated), max(name for _, name, _ in dated)
    first, last = date.fromisoformat(result.first), date.fromisoformat(result.last)
    lengths = {"day": 1, "week": 7, "month": 31, "year": 366}
    result.period = next((name for name, days in lengths.items() if (last - first).days < days * _MOST_PERIODS), "year")
    groups: dict[date, list[Share]] = {}
    start = _start(first, result.period)
    while start <= last:
        groups[start] = []
        start = _start(start + timedelta(lengths[result.period]), result.period)
    for share in dated:
        groups[_start(date.fromisoformat(share[1]), result.period)].append(share)
    for start, group in groups.items():
        talking = [entry for entry, _, day in group if day.first_said is not None or day.spent]
        result.periods[start.isoformat()] = _count(Tally(), talking, group)
    return result


def _note_gaps(result: Statistics, partial: list[Share]) -> None:
    gaps = gaps_in((entry.id, day) for entry, _, day in partial)
    result.unpriced_models, result.lacking_tokens = gaps.unpriced, gaps.lacking_tokens
    result.partial_sources = sorted({entry.source for entry, _, _ in partial})
    result.partial_projects = sorted({entry.project for entry, _, _ in partial})
    models = {model for _, _, day in partial for model, spent in day.spent.items() if spent.unpriced}
    models.update(model for entry, _, day in partial if day.lacks_tokens for model in day.spent or entry.models)
    result.partial_models = sorted(models)


def _start(day: date, period: str) -> date:
    if period in ("day", "week"):
        return day - timedelta(day.weekday() if period == "week" else 0)
    return day.replace(day=1, month=1 if period == "year" else day.month)


def _count(tally: Tally, counted: list[Entry], shares: list[Share]) -> Tally:
    entries, days = {entry.id: entry for entry in counted}.values(), [day for _, _, day in shares]
    tools: Counter[str] = Counter()
    for day in days:
        tools.update(day.tools)
    tally.conversations, tally.tool_calls = len(entries), tools.total()
    tally.messages, tally.prompts = sum(day.messages for day in days), sum(day.prompts for day in days)
    tally.tokens = sum((spent.tokens for day in days for spent in day.spent.values()), Usage())
    tally.sources = _most_first(Counter(entry.source for entry in entries))
    tally.projects = _most_first(Counter(entry.project for entry in entries))
    tally.models = _most_first(Counter(model for entry in entries for model in entry.models))
    tally.tools = _most_first(tools)
    tally.cost = total(day.dollars for day in days)
    tally.cost_partial = any(day.is_partial for day in days)
    tally.cost_by_source = _dollars((entry.source, day.dollars) for entry, _, day in shares)
    tally.cost_by_project = _dollars((entry.project, day.dollars) for entry, _, day in shares)
    tally.cost_by_model = _dollars((model, spent.dollars) for day in days for model, spent in day.spent.items())
    return tally


def _dollars(amounts: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    for name, amount in amounts:
        if amount is not None:
            sums[name] += amount
    return _most_first({name: round(amount, 6) for name, amount in sums.items()})


def _most_first(counts: Mapping[str, Number]) -> dict[str, Number]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
