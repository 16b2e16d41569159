"""The mark that stands where something was hidden, and the rules that make marks. Both are part of the format."""

import re

OPENING = "[REDACTED:"
MARK = re.compile(r"\[REDACTED:([a-z0-9-]+)\]")

Makers = dict[str, list[str]]
"""For each kind of mark in a document, the names of the rules that made them."""
LITERAL, PATTERN = "literal", "pattern"
OWN_RULES = frozenset({LITERAL, PATTERN})
"""The user's own, from `redact.literals` and `redact.patterns`."""
BEFORE_FORMAT_3 = "before-format-3"
"""Stands for the rule of a mark in a file of format 1 or 2, which did not note it."""

LITERAL_KIND = "secret"
BY_NAME = frozenset({"password", "secret", "token", "api-key"})
"""The kinds of the built-in rules that go by the name before a value."""
DISTINCTIVE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)\S{10,}")
"""A text that is too long and too odd to be a mere word or number."""


def mark(kind: str) -> str:
    return f"{OPENING}{kind}]"


def kind_of(mark: str) -> str:
    return mark.removeprefix(OPENING).removesuffix("]")


def joined_makers(*each: Makers) -> Makers:
    """In a fixed order, so that two machines write the same front matter."""
    kinds = sorted({kind for makers in each for kind in makers})
    return {kind: sorted({rule for makers in each for rule in makers.get(kind, ())}) for kind in kinds}
