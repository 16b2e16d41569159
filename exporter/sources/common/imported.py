"""The mark on each record of a session that `convexport resume` wrote."""

import re

from exporter.sources.common.notes import Json

IMPORTED_FROM = "convexportFrom"


def origin_of(record: Json) -> str | None:
    """The id of the conversation that this record is a copy from. It is archived there, and not again."""
    origin = record.get(IMPORTED_FROM)
    return origin if isinstance(origin, str) and re.fullmatch("[0-9a-f]{16}", origin) else None
