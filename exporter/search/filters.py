"""Which documents and fields a search looks at. `static/search-filters.js` in the default theme keeps the same."""

import json
from collections.abc import Collection

from exporter.archive.choices import check_source, project_named
from exporter.archive.filters import Filters
from exporter.errors import UsageError, unknown
from exporter.search import passages
from exporter.search.lookup import Lookup

ROLES = {
    "user": (passages.USER, passages.NOTE),
    "assistant": (passages.ASSISTANT, passages.PLAN, passages.THINKING),
    "tool": (passages.TOOL,),
    "event": (passages.EVENT,),
}


def fields_of(filters: Filters) -> Collection[int]:
    if filters.role and filters.role not in ROLES:
        raise UsageError(unknown("role", filters.role, ROLES))
    return ROLES[filters.role] if filters.role else range(len(passages.FIELDS))


def ids_of(filters: Filters, lookup: Lookup) -> list[str]:
    """Newest first."""
    days, on_facts = filters.days(lookup.timezone), filters.on_facts
    project = filters.project and project_named(filters.project, set(lookup.projects), lookup.former_projects)
    if filters.source:
        check_source(filters.source, lookup.sources)
    return [
        id
        for number, id in enumerate(lookup.ids)
        if (not filters.source or lookup.sources[number] == filters.source)
        and (not project or lookup.projects[number] == project)
        and days.reached_by(lookup.first_days[number], lookup.last_days[number])
        and (not on_facts or filters.keeps_facts(json.loads(lookup.items[number])))
    ]
