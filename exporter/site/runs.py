"""Text as runs, each with the class that colours it."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

Runs = list[tuple[str, str]]
"""Pairs of a class, empty for plain text, and the text."""


def joined(pieces: Iterable[tuple[str, str]]) -> Runs:
    """Neighbours of one class become one run."""
    groups = groupby(filter(itemgetter(1), pieces), itemgetter(0))
    return [(name, "".join(map(itemgetter(1), group))) for name, group in groups]
