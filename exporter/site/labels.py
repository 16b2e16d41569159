"""How projects, sources, numbers and times are written for a reader."""

import hashlib
import re
import shlex
from collections.abc import Iterable
from datetime import UTC, date, tzinfo
from functools import lru_cache

from msgspec import Struct

from exporter.activity.days import moment_of
from exporter.archive.entry import Entry
from exporter.archive.hashes import short_hash
from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PROJECTS = {NO_PROJECT: "No project", GLOBAL_PROJECT: "All projects (global)", "~": "Home folder"}
_COLOURS = {
    "gemini-cli": 0,
    "claude-code": 1,
    "codex": 2,
    "cursor": 3,
    "copilot": 4,
    "opencode": 5,
    "aider": 6,
    "cline": 8,
    "claude-ai": 9,
    "chatgpt": 10,
    "roo-code": 11,
    "copilot-cli": 12,
    "dsh": 13,
    "kimi": 14,
    "openclaw": 15,
}


class Labels(Struct):
    names: dict[str, str]
    commands: dict[str, str]

    @classmethod
    def of(cls, documents: Iterable[Entry | Conversation | Memory]) -> "Labels":
        from exporter.sources.registry import all_sources

        sources = [source for key in sorted({d.source for d in documents}) if (source := all_sources().get(key))]
        return cls({s.key: s.name for s in sources}, {s.key: s.resume for s in sources if s.keeps_files})

    def source(self, key: str) -> str:
        return self.names.get(key, key)

    def resume(self, entry: Entry) -> str:
        """The command that continues a conversation."""
        if not entry.resumable or not entry.has_safe_id:
            return ""
        return self.commands.get(entry.source, "").replace("{id}", shlex.quote(entry.native_id))


def project_name(project: str) -> str:
    return _PROJECTS.get(project or NO_PROJECT, project)


def project_page(project: str) -> str:
    return f"projects/{_file_name(project)}.html"


def pull_request_page(url: str) -> str:
    return f"pulls/{url.rpartition('/')[2][:12]}-{short_hash(url.encode(errors='replace'))[:8]}.html"


def source_page(source: str) -> str:
    return f"sources/{source if re.fullmatch('[a-z][a-z0-9-]{3,40}', source) else _file_name(source)}.html"


def _file_name(name: str) -> str:
    """Valid everywhere, and distinct on a case-blind disk."""
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[-40:].strip("-")
    return f"{slug or 'project'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def colour(source: str) -> int:
    """Which of the theme's colours marks a source, on every page. Number 7 is the grey of "Others"."""
    return _COLOURS.get(source, 8 + sum(source.encode()) % 8)


def compact(number: float) -> str:
    """12.3k, 4M."""
    for limit, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= limit * 0.9995:
            return f"{number / limit:.3g}{unit}"
    return f"{number:g}"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 999_500 else f"{max(round(count / 1e3), 1)} kB"


def day(time: str | None, zone: tzinfo = UTC) -> str:
    found = moment_of(time, zone)
    return f"{MONTHS[found.month - 1]} {found.day}, {found.year}" if found else time or ""


def moment(time: str, zone: tzinfo = UTC) -> str:
    """What a reader without JavaScript sees."""
    found = moment_of(time, zone)
    if not found or "T" not in time:
        return day(time, zone)
    return f"{day(time, zone)}, {found:%H:%M}" + (f" {found.tzname()}" if time.endswith("Z") else "")


def clock(time: str | None, since: str | None, zone: tzinfo = UTC) -> str:
    """Only the time of day, if `since` is on the same day."""
    if not time:
        return ""
    day, hour = _day_and_hour(time, zone)
    return hour if hour and since and _day_and_hour(since, zone)[0] == day else moment(time, zone)


@lru_cache(16)
def _day_and_hour(time: str, zone: tzinfo) -> tuple[date | None, str]:
    found = moment_of(time, zone)
    return (found.date(), f"{found.hour:02}:{found.minute:02}") if found and "T" in time else (None, "")
