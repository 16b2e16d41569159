"""The agents that delete their own history, and after how many days."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.base import Item
from exporter.sources.common.dig import dig
from exporter.sources.common.editors import without_comments
from exporter.sources.common.notes import Json

_DAY = 86400
_USUAL_DAYS = 30.0
_DAYS_IN = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


class Retention(Struct):
    days: float
    sessions: int | None = None
    """How many of the newest it keeps in each project."""


class Rule(Struct):
    file: str
    setting: str
    parse: Callable[[str], Json]
    retention: Callable[[Json], Retention | None]
    """From the settings. None if they turn it off."""


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else _USUAL_DAYS


def _period(text: object) -> float:
    """The days in one of Gemini's periods, such as "2w". 0 for anything else."""
    found = re.fullmatch(r"(\d{1,9})([hdwm])", str(text))
    return int(found[1]) * _DAYS_IN[found[2]] if found else 0


def _gemini(settings: Json) -> Retention | None:
    """Gemini deletes nothing if it finds a value invalid."""
    enabled, age, most, least = (
        dig(settings, "general", "sessionRetention", key) for key in ("enabled", "maxAge", "maxCount", "minRetention")
    )
    days = _period(age) if age else _USUAL_DAYS
    sessions = int(most) if isinstance(most, int | float) else None
    if enabled is False or days < (_period(least) or 1) or (sessions is not None and sessions < 1):
        return None
    return Retention(days, sessions)


RULES = {
    "claude-code": Rule(
        "settings.json", "cleanupPeriodDays", json.loads, lambda s: Retention(_number(dig(s, "cleanupPeriodDays")))
    ),
    "gemini-cli": Rule(
        "settings.json", "general.sessionRetention", lambda text: json.loads(without_comments(text)), _gemini
    ),
    "grok": Rule(
        "config.toml",
        "storage.cleanup_ttl_days",
        tomllib.loads,
        lambda s: Retention(_number(dig(s, "storage", "cleanup_ttl_days")) or _USUAL_DAYS),
    ),
}


def retention_of(rule: Rule, folder: Path) -> Retention | None:
    """Settings that can't be read count as the agent's defaults."""
    try:
        return rule.retention(rule.parse((folder / rule.file).read_text("utf-8-sig")))
    except (OSError, ValueError, OverflowError):
        return rule.retention({})


def due_times(retention: Retention, items: list[Item]) -> dict[str, float]:
    """When each session goes, by its key. One that is beyond the number kept is due since it was written."""
    written = {item.key: max(file.mtime_ns for file in item.files) / 1e9 for item in items}
    due = {key: time + min(retention.days, 1e6) * _DAY for key, time in written.items()}
    if retention.sessions:
        projects = defaultdict(set)
        for item in items:
            for folder in (Path(file.path).parent for file in item.files):
                if folder.name == "chats":
                    projects[folder].add(item.key)
        for keys in projects.values():
            due |= {key: written[key] for key in sorted(keys, key=lambda key: -written[key])[retention.sessions :]}
    return due
