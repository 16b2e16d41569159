"""What a built-in rule is made of."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

Span = tuple[int, int, str]
"""Start, end and kind."""

BLANK = "\x1a"
"""Stands for each character of an existing mark while the rules run."""


class Rule:
    """`pattern` is tried only where one of `triggers` starts, in any case, and `judge` picks the secrets from a match.

    A rule is not tried again inside its last match. So a scan is linear as long as no pattern fails after an
    unbounded repeat, and no judge reads far outside the match.
    """

    def __init__(self, triggers: Iterable[str], pattern: str, judge: Callable[[re.Match[str]], Iterable[Span]]) -> None:
        self.triggers = {trigger.lower() for trigger in triggers}
        self.judge = judge
        self._source = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, since most rules never meet their trigger."""
        return re.compile(self._source, re.ASCII)


def line_before(text: str, position: int, limit: int = 200) -> str:
    return text[max(0, position - limit) : position].rpartition("\n")[2]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
