"""Decides whether a find is also hidden where it stands bare: in other messages, the title, paths and the project."""

import re

from exporter.redact.terms import is_technical_name
from exporter.redact.values import is_placeholder, is_random

_BY_FORM = {"private-key", "known-form", "kingfisher"}
_BY_PLACE = {"url", "header", "command", "argument", "manifest"}
_SETTING = re.compile(r"""(?:[A-Z0-9](?:=|: )|--[a-z-]{1,30}[= ])\\*["']?\Z""")
_JUMBLED = re.compile(r"\d[A-Za-z]++\d++[A-Za-z]++\d++[A-Za-z]|[a-z\d](?:[A-Z]++[a-z\d]{1,2}){2}[A-Z]")
"""Numbers or capitals that follow each other more closely than in a name."""
_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_./:@ ][A-Za-z0-9]+)+")
_AS_A_NAME = re.compile(r"""(?i)(?:user|name|db|database|host|image)["']? ?[:=] ?["']?\Z|/\Z""")
_NEARBY = 200


def spreads(text: str, start: int, end: int, kind: str, rule: str) -> bool:
    """Whether `text[start:end]` is surely a value, and too unusual to stand in ordinary text by chance."""
    value = text[start : min(end, start + 300)]
    if len(value) < 8:
        return False
    if rule in _BY_FORM:
        return "\n" not in value
    if value.isalnum() and not value.isalpha() and _JUMBLED.search(value):  # the quick answer for most of a dump
        return True
    if rule in _BY_PLACE or _is_in_a_setting(text, start):
        is_unusual = _is_unusual(value)
    else:
        is_unusual = kind == "password" and len(value) >= 10 and _is_mixed(value) and not _WORDS.fullmatch(value)
    if is_unusual and not _is_also_a_name(text, start, value):
        return not is_technical_name(value)
    return is_random(value, 12) and not is_technical_name(value)


def _is_in_a_setting(text: str, start: int) -> bool:
    """Whether the value at `start` is set as in an env file, a query, a Compose file or a flag."""
    return text.endswith("=", 0, start) or bool(_SETTING.search(text, max(0, start - 35), start))


def _is_mixed(value: str) -> bool:
    return bool(re.search("[A-Za-z]", value) and re.search(r"[0-9!#$%^&*]", value))


def _is_unusual(password: str) -> bool:
    """A word or two can be a project's name as well, and so can a word with a small number."""
    if _WORDS.fullmatch(password):
        has_a_number = bool(re.search(r"\d{3}|\d[A-Za-z]", password))
        return (
            has_a_number or len(re.split(r"[\W_]", password)) >= 4 or (_is_mixed(password) and not password.islower())
        )
    if password.isalpha():
        return len(password) >= 20
    if password.isdigit():
        return not is_placeholder(password)
    return len(password) >= 10 or not re.fullmatch(r"[a-z]+\d", password)


def _is_also_a_name(text: str, start: int, value: str) -> bool:
    """In a set-up for development, the user, the database and the password often all have the project's name."""
    for first, last in (max(0, start - _NEARBY), start), (start + len(value), start + len(value) + _NEARBY):
        other = text.find(value, first, last)
        if other >= 0 and _AS_A_NAME.search(text, max(0, other - 15), other):
            return True
    return False
