"""Decides whether a find is also hidden where it stands bare: in other messages, the title, paths and the project."""

import re

from exporter.redact.values import is_random

_BY_FORM = {"private-key", "known-form", "kingfisher"}
_PLAINLY_SET = {"url", "header", "command"}
_ENV_NAME = re.compile(r"""(?:\b[A-Z][A-Z0-9_]*(?:=|: )|--[a-z-]+[= ])\\*["']?\Z""")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_./:][A-Za-z0-9]+)+")


def spreads(text: str, start: int, end: int, kind: str, rule: str) -> bool:
    """True if `text[start:end]` is surely a value, and too unusual to stand in ordinary text by chance."""
    value = text[start : min(end, start + 300)]
    if len(value) < 8 or len(value.split()) > 1:
        return False
    if rule in _BY_FORM or is_random(value, 12):
        return True
    if len(value) < 10 or not re.search("[A-Za-z]", value) or not re.search("[0-9]", value):
        return False
    if rule in _PLAINLY_SET or _ENV_NAME.search(text, max(0, start - 60), start):
        return kind.endswith("password") or not _NAME.fullmatch(value)
    return kind == "password" and not _NAME.fullmatch(value)
