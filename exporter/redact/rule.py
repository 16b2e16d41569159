"""What a built-in rule is made of, and how it sees a text."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

Span = tuple[int, int, str]
"""Start, end and kind."""

BLANK = "\x1a"
"""Stands for each character of an existing mark while the rules run."""
NEARBY = 400
"""How many characters on either side of a value are read to judge it."""
COLOUR = re.compile(r"(?:\x1b|\\u001[bB])\[[0-9;]{0,40}[mK]")
LINE_START = re.compile(r"(?:^|[→\t:])[-+#\s\d]*$")
"""Matches what stands before a line's own text: indentation, a line number, grep's prefix or a diff's sign."""

_ESCAPE = re.compile(r"\\(?:\\?[nr]|t)")
_UNESCAPED = {"\\\\n": "\r\r\n", "\\n": "\r\n", "\\\\r": "\r\r\r", "\\r": "\r\r", "\\t": "\t\t"}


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


class Assignment(NamedTuple):
    """A name and its value, with the text around them."""

    before: str
    name: str
    sign: str
    """All that stands between the name and the value, quotes included."""
    value: str
    after: str
    is_quoted: bool

    @property
    def line_before(self) -> str:
        return self.before.rpartition("\n")[2]

    @property
    def starts_its_line(self) -> bool:
        return bool(LINE_START.search(self.line_before[-40:]))

    @property
    def has_a_quoted_name(self) -> bool:
        return self.sign.lstrip("\\").startswith(('"', "'"))

    @property
    def is_plainly_set(self) -> bool:
        """Whether it has the form of an env file, a flag, a query or a connection string, where a value is no code."""
        sign = self.sign.rstrip("\\\"'")
        if self.name.startswith("-"):
            return not sign.startswith(":")
        if self.name.isupper():
            return sign == "=" or (not self.is_quoted and sign.strip() in (":=", "?=", ":-", ""))
        return sign == "=" and self.before.endswith((";", "?", "&"))


def unescape(text: str) -> str:
    """Turns JSON's escapes for line breaks and tabs into white space of the same length, so positions stay true."""
    return _ESCAPE.sub(lambda escape: _UNESCAPED[escape[0]], text) if "\\" in text else text


def line_before(text: str, position: int, limit: int = 200) -> str:
    return text[max(0, position - limit) : position].rpartition("\n")[2]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
