"""Looks into JSON of uncertain shape, where a missing or odd value is no problem worth reporting."""

from contextlib import suppress
from typing import Any

from exporter.sources.common.jsonl import loads
from exporter.sources.common.notes import Json


def embedded(value: Any) -> Any:
    """The value inside a JSON string, or None if there is none. What is no string stays as it is."""
    if not isinstance(value, str | bytes):
        return value
    with suppress(ValueError):
        return loads(value)
    return None


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in nested objects and lists, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def dig_text(value: Any, *path: str | int) -> str:
    return found if isinstance(found := dig(value, *path), str) else ""


def dig_objects(value: Any, *path: str | int) -> list[Json]:
    return [inner for inner in dig_list(value, *path) if isinstance(inner, dict)]


def dig_mapping(value: Any, *path: str | int) -> Json:
    return found if isinstance(found := dig(value, *path), dict) else {}


def dig_list(value: Any, *path: str | int) -> list[Any]:
    return found if isinstance(found := dig(value, *path), list) else []


def first_text(value: Any, *fields: str) -> str:
    """The first of these fields that holds text."""
    return next(filter(None, (dig_text(value, field) for field in fields)), "")
