"""The agents that delete their own history, and after how many days."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.notes import Json

_USUAL_DAYS = 30.0
_DAYS_IN = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


class Rule(Struct):
    file: str
    setting: str
    days: Callable[[Json], float | None]
    """From the settings. None if they turn it off."""


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else _USUAL_DAYS


def _gemini_days(settings: Json) -> float | None:
    if dig(settings, "general", "sessionRetention", "enabled") is False:
        return None
    age = re.fullmatch(r"(\d+)([hdwm])", dig_text(settings, "general", "sessionRetention", "maxAge"))
    return int(age[1]) * _DAYS_IN[age[2]] if age else _USUAL_DAYS


RULES = {
    "claude-code": Rule("settings.json", "cleanupPeriodDays", lambda s: _number(dig(s, "cleanupPeriodDays"))),
    "gemini-cli": Rule("settings.json", "general.sessionRetention", _gemini_days),
    "grok": Rule(
        "config.toml",
        "storage.cleanup_ttl_days",
        lambda s: _number(dig(s, "storage", "cleanup_ttl_days")) or _USUAL_DAYS,
    ),
}


def days_kept(rule: Rule, folder: Path) -> float | None:
    """Settings that can't be read count as the agent's defaults."""
    try:
        text = (folder / rule.file).read_text("utf-8-sig")
        return rule.days(tomllib.loads(text) if rule.file.endswith(".toml") else json.loads(text))
    except (OSError, ValueError):
        return rule.days({})
