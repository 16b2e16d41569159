"""How projects, sources, numbers and times are written for a reader."""

import hashlib
import re
import shlex
from collections.abc import Iterable

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PROJECTS = {NO_PROJECT: "No project", GLOBAL_PROJECT: "All projects (global)", "~": "Home folder"}
_TIME = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?:T(\d\d:\d\d))?")
_COLOURS = 8


class Labels(Struct):
    names: dict[str, str]
    commands: dict[str, str]

    @classmethod
    def of(cls, documents: Iterable[Entry | Conversation | Memory]) -> "Labels":
        from exporter.sources.registry import all_sources

        sources = [source for key in sorted({d.source for d in documents}) if (source := all_sources().get(key))]
        return cls({s.key: s.name for s in sources}, {s.key: s.resume for s in sources})

    def source(self, key: str) -> str:
        return self.names.get(key, key)

    def resume(self, entry: Entry) -> str:
        """The command that continues a conversation. No quoting makes an id such as `--help` safe to paste."""
        if not entry.resumable or entry.native_id[:1] in "-" or not entry.native_id.isprintable():
            return ""
        return self.commands.get(entry.source, "").replace("{id}", shlex.quote(entry.native_id))


def project_name(project: str) -> str:
    return _PROJECTS.get(project or NO_PROJECT, project)


def project_page(project: str) -> str:
    return f"projects/{_file_name(project)}.html"


def source_page(source: str) -> str:
    return f"sources/{source if re.fullmatch('[a-z][a-z0-9-]{3,40}', source) else _file_name(source)}.html"


def _file_name(name: str) -> str:
    """Valid everywhere, and distinct on a case-blind disk."""
    slug = re.sub("[^a-z0-9]+", "-", name.lower())[-40:].strip("-")
    return f"{slug or 'project'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def colour(source: str) -> int:
    """Which of the theme's colours marks a source."""
    fixed = {"claude-code": 1, "claude-ai": 1, "codex": 2, "chatgpt": 2, "cursor": 7, "copilot": 4, "gemini-cli": 0}
    return fixed.get(source, sum(source.encode()) % _COLOURS)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def compact(number: float) -> str:
    """12.3k, 4M."""
    for limit, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= limit * 0.9995:
            return f"{number / limit:.3g}{unit}"
    return f"{number:g}"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 999_500 else f"{max(round(count / 1e3), 1)} kB"


def day(time: str | None) -> str:
    found = _TIME.match(time or "")
    return _day(found) if found else time or ""


def moment(time: str) -> str:
    """What a reader without JavaScript sees."""
    found = _TIME.match(time)
    if not found:
        return time
    return f"{_day(found)}, {found[4]}{' UTC' * time.endswith('Z')}" if found[4] else _day(found)


def _day(found: re.Match[str]) -> str:
    return f"{MONTHS[int(found[2]) - 1]} {int(found[3])}, {found[1]}"
