"""Counts over conversations, in all and over time."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.model import Usage

_MOST_PERIODS = 48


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


class Statistics(Tally):
    memories: int = 0
    first: str | None = None
    last: str | None = None
    period: str = "month"
    """day, week, month or year: the shortest that gives a readable chart."""
    periods: dict[str, Tally] = {}
    """By their first day, with no gaps. A conversation counts where it started."""


def statistics(entries: list[Entry]) -> Statistics:
    conversations = [entry for entry in entries if entry.kind == "conversation"]
    result = Statistics(memories=len(entries) - len(conversations))
    _count(result, conversations)
    dated = [(day, entry) for entry in conversations if (day := day_of(entry.started or entry.updated))]
    if not dated:
        return result
    first, last = min(day for day, _ in dated), max(day for day, _ in dated)
    result.first, result.last = first.isoformat(), max(day_of(e.updated) or day for day, e in dated).isoformat()
    lengths = {"day": 1, "week": 7, "month": 31, "year": 366}
    result.period = next((name for name, days in lengths.items() if (last - first).days < days * _MOST_PERIODS), "year")
    groups: dict[date, list[Entry]] = {}
    start = _start(first, result.period)
    while start <= last:
        groups[start] = []
        start = _start(start + timedelta(lengths[result.period]), result.period)
    for day, entry in dated:
        groups[_start(day, result.period)].append(entry)
    result.periods = {start.isoformat(): _count(Tally(), group) for start, group in groups.items()}
    return result


def day_of(time: str | None) -> date | None:
    """None also for a year that can only be a fault in the record."""
    try:
        return date.fromisoformat(time[:10]) if time and "2000" < time < "2200" else None
    except ValueError:
        return None


def _start(day: date, period: str) -> date:
    if period in ("day", "week"):
        return day - timedelta(day.weekday() if period == "week" else 0)
    return day.replace(day=1, month=1 if period == "year" else day.month)


def _count(tally: Tally, entries: list[Entry]) -> Tally:
    tools: Counter[str] = Counter()
    for entry in entries:
        tools.update(entry.tools)
    tally.conversations, tally.tool_calls = len(entries), tools.total()
    tally.messages = sum(entry.message_count for entry in entries)
    tally.prompts = sum(entry.prompt_count for entry in entries)
    tally.tokens = sum((entry.usage for entry in entries if entry.usage), Usage())
    tally.sources = _most_first(Counter(entry.source for entry in entries).items())
    tally.projects = _most_first(Counter(entry.project for entry in entries).items())
    tally.models = _most_first(Counter(model for entry in entries for model in entry.models).items())
    tally.tools = _most_first(tools.items())
    return tally


def _most_first(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return dict(sorted(counts, key=lambda pair: (-pair[1], pair[0])))
