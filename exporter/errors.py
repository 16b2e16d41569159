"""Failures that end a command with a message instead of a traceback."""

from collections.abc import Iterable

NOT_UTF_8 = "it is not saved as UTF-8"


class ConvexportError(Exception):
    """The work could not be done."""

    status = 1


class UsageError(ConvexportError):
    """The call itself was wrong."""

    status = 2


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """A message that names the wrong word and the nearest valid one."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, sorted(valid), n=1, cutoff=0)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")
