"""The geometry of the charts and the calendar. The theme draws them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from datetime import date, timedelta
from math import ceil, sqrt

from msgspec import Struct

from exporter.archive.journal import WorkDay
from exporter.archive.statistics import Statistics, Tally
from exporter.site import labels

_MOST_SERIES = 6
_OTHERS_COLOUR = 7
_WEEKS = 53


class Series(Struct):
    name: str
    colour: int
    total: float
    is_partial: bool = False


class Bar(Struct):
    """One piece of a column. `top` and `height` are hundredths of the chart's height."""

    column: int
    top: float
    height: float
    series: Series
    value: float


class Chart(Struct):
    series: list[Series]
    columns: list[str]
    bars: list[Bar]
    limit: int


class Day(Struct):
    date: str
    week: int
    weekday: int
    count: int
    level: int
    """0 to 4."""


class Calendar(Struct):
    days: list[Day]
    months: list[tuple[int, str]]
    """Names, with the week in which each month starts."""
    folder: str
    """Where the pages of its days lie, seen from its own page."""


def stacked(
    statistics: Statistics,
    counts: Callable[[Tally], Mapping[str, float]],
    colours: Mapping[str, int] = {},
    partial: Collection[str] = (),
) -> Chart | None:
    """A column for each period, split by the largest of `counts` and one piece for the rest.

    A series gets its colour from `colours`, else the first that is free. `partial` names those that are only a part.
    """
    totals = list(counts(statistics).items())
    tallies = [counts(tally) for tally in statistics.periods.values()]
    highest = max((sum(tally.values()) for tally in tallies), default=0)
    if highest <= 0:
        return None
    series, free = [], iter(range(_OTHERS_COLOUR))
    for name, total in totals[:_MOST_SERIES]:
        series.append(Series(name, colours[name] if name in colours else next(free), total, name in partial))
    others = Series("Others", _OTHERS_COLOUR, sum(total for _, total in totals[_MOST_SERIES:]))
    others.is_partial = any(name in partial for name, _ in totals[_MOST_SERIES:])
    limit, bars = _round_up(ceil(highest)), []
    for column, tally in enumerate(tallies):
        values = [tally.get(one.name, 0) for one in series]
        top = 100.0
        for one, value in zip([*series, others], [*values, round(sum(tally.values()) - sum(values), 6)], strict=True):
            if value > 0:
                top -= 100 * value / limit
                bars.append(Bar(column, round(top, 2), round(100 * value / limit, 2), one, value))
    columns = [_period_name(start, statistics.period) for start in statistics.periods]
    return Chart([*series, others] if others.total else series, columns, bars, limit)


def _round_up(number: int) -> int:
    """To a number whose half is also round."""
    unit: int = 10 ** (len(str(number)) - 1)
    return next(
        limit for tenths in (10, 12, 16, 20, 30, 40, 60, 80, 100) if _fits(limit := unit * tenths // 10, number)
    )


def _fits(limit: int, number: int) -> bool:
    return limit >= number and limit % 2 == 0


def _period_name(start: str, period: str) -> str:
    month = f"{labels.MONTHS[int(start[5:7]) - 1]} {start[:4]}"
    return start[:4] if period == "year" else month if period == "month" else labels.day(start)


def calendar(work: list[WorkDay], year: int | None = None) -> Calendar | None:
    """The days of a `year`, or else the twelve months up to the latest work."""
    counts = Counter({date.fromisoformat(one.day): sum(len(p.conversations) for p in one.projects) for one in work})
    if not counts:
        return None
    if year:
        first, last = date(year, 1, 1), date(year, 12, 31)
    else:
        last = max(counts)
        first = last - timedelta(last.weekday() + 7 * (_WEEKS - 1))
    dates = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    most = max(4, *(counts[one] for one in dates))
    days = [
        Day(one.isoformat(), index // 7, index % 7, counts[one], ceil(4 * sqrt(counts[one] / most)))
        for index, one in enumerate(dates, first.weekday())
    ]
    mondays = [(day.week, one) for day, one in zip(days, dates, strict=True) if day.weekday == 0][:-1]
    months = [(week, labels.MONTHS[one.month - 1]) for week, one in mondays if one.day <= 7]
    return Calendar(days, months, "" if year else "days/")
