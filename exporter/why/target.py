"""The file, and the lines of it, that the user asks about."""

import os
import re
from pathlib import Path

from msgspec import Struct

from exporter.errors import ConvexportError, UsageError
from exporter.files import absolute
from exporter.why.checkout import Checkout

MOST_LINES = 5000
_PLACE = re.compile(r"(.+?):(\d{1,18})(?:-(\d{1,18})|:\d+)?", re.DOTALL)


class Target(Struct):
    file: Path
    checkout: Checkout
    path: str
    """Relative to the checkout's root; without one, to the current folder where it lies under it."""
    asked: range = range(0)
    """Counted from 0. Empty for the file as a whole."""
    lines: list[str] = []


def target_of(place: str) -> Target:
    """`place` is PATH, PATH:LINE or PATH:FIRST-LAST. A file that is gone still has a history."""
    if "\0" in place:
        raise UsageError("a path can't hold a null character.")
    found = None if os.path.exists(place) else _PLACE.fullmatch(place)
    file = absolute(found[1] if found else place)
    if os.path.isdir(file):
        raise UsageError(f"{file} is a folder. Name a file, or try `convexport list --file {place}`.")
    checkout = Checkout.around(file.parent)
    base = checkout.root or (Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent)
    target = Target(file, checkout, file.relative_to(base).as_posix())
    if found:
        if not os.path.isfile(file):
            raise ConvexportError(
                f"there is no file {file}. Leave the line out to see the history of one that is gone."
            )
        target.lines = file.read_bytes().decode("utf-8-sig", "replace").removesuffix("\n").split("\n")
        target.asked = _asked(int(found[2]), int(found[3] or found[2]), target)
    return target


def _asked(first: int, last: int, target: Target) -> range:
    """A range may run past the end of the file."""
    if last < first:
        raise UsageError(f"the range {first}-{last} ends before it starts. Write {last}-{first}.")
    if not 1 <= first <= len(target.lines):
        raise UsageError(f"{target.file} has the lines 1 to {len(target.lines)}.")
    asked = range(first - 1, min(last, len(target.lines)))
    if len(asked) > MOST_LINES:
        raise UsageError(f"that is more than {MOST_LINES:,} lines. Name fewer, or the file alone for its history.")
    return asked
