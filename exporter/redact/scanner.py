"""The built-in rules."""

import re
from collections.abc import Iterator

VERSION = 1
"""Raise it when the rules find more: the next build then cleans what is already archived."""

Span = tuple[int, int, str]
"""Start, end and kind."""

_RULES = {
    "github-token": re.compile(r"gh[pousr]_[A-Za-z0-9]{36,}"),
    "anthropic-key": re.compile(r"sk-ant-[\w-]{40,}"),
}


def find(text: str, field: str = "") -> Iterator[Span]:
    """The secrets in `text`. `field` is the key, or the preceding argument, whose value it is in a tool's input."""
    for kind, rule in _RULES.items():
        for found in rule.finditer(text):
            yield found.start(), found.end(), kind
