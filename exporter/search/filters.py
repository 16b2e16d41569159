"""Which documents and fields a search looks at. `static/search-filters.js` in the default theme keeps the same."""

from collections.abc import Collection
from typing import NamedTuple

from exporter.archive.choosing import check_source, project_named
from exporter.errors import UsageError, unknown
from exporter.search import passages
from exporter.search.lookup import Lookup

ROLES = {
    "user": (passages.USER,),
    "assistant": (passages.ASSISTANT, passages.PLAN, passages.THINKING),
    "tool": (passages.TOOL,),
    "event": (passages.EVENT,),
}


class Filters(NamedTuple):
    """`since` and `until` are days such as 2026-10-01, and keep conversations that reach into them."""

    source: str | None = None
    project: str | None = None
    role: str | None = None
    since: str | None = None
    until: str | None = None

    def fields(self) -> Collection[int]:
        if self.role and self.role not in ROLES:
            raise UsageError(unknown("role", self.role, ROLES))
        return ROLES[self.role] if self.role else range(len(passages.FIELDS))

    def ids(self, lookup: Lookup) -> list[str]:
        """Newest first."""
        since, until = _day(self.since), _day(self.until)
        project = self.project and project_named(self.project, set(lookup.projects))
        if self.source:
            check_source(self.source, lookup.sources)
        return [
            id
            for number, id in enumerate(lookup.ids)
            if (not self.source or lookup.sources[number] == self.source)
            and (not project or lookup.projects[number] == project)
            and (not since or lookup.last_days[number] >= since)
            and (not until or "" < lookup.first_days[number] <= until)
        ]


def _day(text: str | None) -> str | None:
    if not text:
        return None
    from datetime import date

    try:
        return date.fromisoformat(str(text)).isoformat()
    except ValueError:
        raise UsageError(f"{text!r} is not a day. Write it like 2026-10-01.") from None
