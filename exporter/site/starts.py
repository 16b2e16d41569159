"""The ASCII characters at which a regular expression can match. In doubt, all of them."""

import re
from functools import cache
from importlib import import_module
from typing import Any

ALL = frozenset(map(chr, range(128)))
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}


def first_characters(pattern: re.Pattern[str], line_start: bool = True) -> frozenset[str]:
    """At the start of a line, or elsewhere."""
    found, anchored = _analysed(pattern)
    return found if line_start or not anchored else frozenset()


@cache
def _analysed(pattern: re.Pattern[str]) -> tuple[frozenset[str], bool]:
    try:
        items = import_module("re._parser").parse(pattern.pattern, pattern.flags)
        found, may_be_empty = _sequence(items, pattern.flags)
        return ALL if may_be_empty else frozenset(found), _is_anchored(items)
    except Exception:  # the parser is private, and a later Python may change it
        return ALL, False


def _is_anchored(items: Any) -> bool:
    if not items:
        return False
    operation, argument = items[0]
    if str(operation) == "SUBPATTERN":
        return _is_anchored(argument[3])
    return str(operation) == "AT" and str(argument) in ("AT_BEGINNING", "AT_BEGINNING_STRING")


def _sequence(items: Any, flags: int) -> tuple[set[str], bool]:
    """The first characters, and whether it can match without taking one."""
    found: set[str] = set()
    for operation, argument in items:
        first, may_be_empty = _item(str(operation), argument, flags)
        found |= first
        if not may_be_empty:
            return found, False
    return found, True


def _item(operation: str, argument: Any, flags: int) -> tuple[set[str], bool]:
    if operation in ("AT", "ASSERT", "ASSERT_NOT"):  # they only narrow it further
        return set(), True
    if operation == "SUBPATTERN":
        return _sequence(argument[3], (flags | argument[1]) & ~argument[2])
    if operation in ("MAX_REPEAT", "MIN_REPEAT"):
        first, may_be_empty = _sequence(argument[2], flags)
        return first, may_be_empty or argument[0] == 0
    if operation == "BRANCH":
        branches = [_sequence(branch, flags) for branch in argument[1]]
        return set().union(*(first for first, _ in branches)), any(may_be_empty for _, may_be_empty in branches)
    if operation in ("LITERAL", "IN"):
        first = _members([(operation, argument)] if operation == "LITERAL" else argument, flags)
        return first | set(map(str.swapcase, first)) if flags & re.IGNORECASE else first, False
    return set(ALL), True


def _members(members: Any, flags: int) -> set[str]:
    found: set[str] = set()
    for operation, argument in members:
        if str(operation) in ("LITERAL", "RANGE"):
            low, high = argument if str(operation) == "RANGE" else (argument, argument)
            if high > 127 and flags & re.IGNORECASE:  # the Kelvin sign is a K
                return set(ALL)
            found.update(map(chr, range(low, min(high, 127) + 1)))
        elif str(operation) == "CATEGORY":
            found.update(
                re.findall(_CATEGORIES[str(argument).removeprefix("CATEGORY_")], "".join(ALL), flags & re.ASCII)
            )
        elif str(operation) != "NEGATE":
            return set(ALL)
    return set(ALL - found) if str(members[0][0]) == "NEGATE" else found
