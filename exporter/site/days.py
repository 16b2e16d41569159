"""The pages that the calendar leads to: one for each day with work, and one for each year."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import partial

from exporter.activity.days import Day
from exporter.activity.gaps import gaps_in
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.journal import WorkDay, journal
from exporter.site import charts
from exporter.site.inventory import File


class DayPages:
    def __init__(self, entries: list[Entry], zone: tzinfo, render: Callable[..., bytes]) -> None:
        self._entries, self._render, self._work = entries, render, journal(entries, zone)
        self._teams = {entry.id: [entry, *below] for entry, below in with_descendants(entries)}
        self.calendar = charts.calendar(self._work)
        """For the home page."""
        shows_all = not self.calendar or self.calendar.days[0].date <= self._work[0].day
        self.years = [] if shows_all else sorted({int(one.day[:4]) for one in self._work})
        """Those that have a page."""

    def files(self) -> Iterator[File]:
        partial_days: defaultdict[str, list[tuple[str, Day]]] = defaultdict(list)
        for entry in self._entries:
            for name, day in entry.days.items():
                if day.is_partial:
                    partial_days[name].append((entry.id, day))
        names = ["", *(one.day for one in self._work), ""]
        for previous, one, following in zip(names, self._work, names[2:], strict=False):
            values: dict[str, object] = {"work": one, "previous": previous, "next": following}
            values |= {"gaps": gaps_in(partial_days[one.day]), "committers": self._committers(one)}
            yield f"days/{one.day}.html", values, partial(self._render, "day.html", **values)
        for year in self.years:
            values = {"calendar": charts.calendar(self._work, year), "year": year, "years": self.years}
            yield f"days/{year}.html", values, partial(self._render, "year.html", **values)

    def _committers(self, day: WorkDay) -> dict[str, list[str]]:
        """By a conversation's id: for each of the day's commits, the id of itself or of the sub-agent that made it."""
        found = {}
        for work in (work for project in day.projects for work in project.conversations if work.commits):
            makers = {(commit.hash, commit.message): one.id for one in self._teams[work.id] for commit in one.commits}
            found[work.id] = [makers[commit.hash, commit.message] for commit in work.commits]
        return found
