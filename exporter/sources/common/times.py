"""Recorded times, in the model's one form."""

import re
from datetime import UTC, datetime

from exporter.sources.common.notes import Json, Notes

_USUAL = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d(?:\.\d+)?Z", re.ASCII)


def timestamp(value: object, *, local: bool = False) -> str | None:
    """ISO text, or seconds to nanoseconds since the epoch, as `2026-10-01T10:00:00Z`. None for anything else.

    Text without a zone is UTC, unless the agent writes `local` times: those stay as written, with no `Z`.
    """
    try:
        if isinstance(value, str) and _USUAL.fullmatch(value):
            datetime.fromisoformat(value)  # there may be no such day
            return value[:19] + "Z"
        if isinstance(value, str) and value.replace(".", "", 1).isdigit():
            value = float(value)
        if isinstance(value, str):
            moment = datetime.fromisoformat(value.strip())
        elif isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 1e20:
            while value > 1e11:
                value /= 1000
            moment = datetime.fromtimestamp(value, UTC)
        else:
            return None
        zone = "" if local and moment.tzinfo is None else "Z"
        return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:19] + zone
    except (ValueError, OverflowError, OSError):
        return None


def record_time(record: Json, notes: Notes) -> str | None:
    """The field `timestamp`, with a problem if it holds something else than a time."""
    time = timestamp(recorded := record.get("timestamp"))
    if time is None and recorded not in (None, ""):
        notes.problem("the field 'timestamp' is not a time", "The message is archived without a time.")
    return time


def epoch(time: str | None) -> float:
    """A time of the model as seconds since the epoch; 0 for None."""
    return datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp() if time else 0
