"""The ways in which agents write an edit, as lines that are added, removed or kept."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from msgspec import Struct

_MOST_COMPARED = 250_000  # old lines times new lines
_HEADER = re.compile(
    r"\[.+#[0-9A-Fa-f]{4}\]\Z|(?:PUT|CUT) [<>\d]|\*\*\* |@@|diff --git |index [0-9a-f]+\.\.|Index: |={20}"
)
_FILE_START = re.compile(
    r"^(?:\*\*\* (?:Add|Update|Delete) File: |diff --git (?:.*\n){1,5}?--- |--- .*\n\+\+\+ )", re.MULTILINE
)
_FILE = re.compile(
    r"^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |--- (?:a/)?(?=.*\n\+\+\+ )|\+\+\+ (?:b/)?(?=.*\n@@))"
    r"(?!/dev/null)([^\t\n]+)",
    re.MULTILINE,
)
_HASHED_FILE = re.compile(r"^\[(.+)#[0-9A-Fa-f]{4}\]$", re.MULTILINE)  # oh-my-pi
_SEARCH = re.compile(r"^[<-]{5,9} SEARCH>?\r?$", re.MULTILINE)
_DIVIDER = re.compile(r"={5,9}\r?")
_REPLACE = re.compile(r"[>+]{5,9} REPLACE\r?")


class Diff(Struct):
    hunks: list[tuple[str, str]]
    """Lines of one kind together, each with its sign. The kinds are "added", "removed", "kept" and "header"."""
    added: int
    removed: int


def between(old: str, new: str) -> Diff:
    return _diff(_compared(_lines(old), _lines(new)))


def from_patch(patch: str) -> Diff:
    """A unified diff, a Codex patch, or SEARCH and REPLACE blocks."""
    return _diff(_replacements(_lines(patch)) if _SEARCH.search(patch) else _unified(_lines(patch)))


def has_replacements(text: str) -> bool:
    """Whether it is made of SEARCH and REPLACE blocks."""
    return bool(_SEARCH.match(text.lstrip()))


def by_file(patch: str) -> list[tuple[str, str]]:
    """Each file's name with its part of the patch. The name is empty where the patch gives none."""
    start, name = (_HASHED_FILE, _HASHED_FILE) if _HASHED_FILE.search(patch[:300]) else (_FILE_START, _FILE)
    starts = [found.start() for found in start.finditer(patch)][1:]
    parts = [patch[start:end] for start, end in pairwise([0, *starts, len(patch)])]
    return [(names[-1].strip() if (names := name.findall(part)) else "", part) for part in parts]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _diff(lines: Iterator[tuple[str, str]]) -> Diff:
    groups = [(kind, [line for _, line in group]) for kind, group in groupby(lines, key=lambda line: line[0])]
    added, removed = (sum(len(group) for kind, group in groups if kind == one) for one in ("added", "removed"))
    return Diff([(kind, "\n".join(group)) for kind, group in groups], added, removed)


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    steps = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_COMPARED and not set(old).isdisjoint(new):
        steps = list(SequenceMatcher(None, old, new, autojunk=False).get_opcodes())
    for step, old_start, old_end, new_start, new_end in steps:
        if step == "equal":
            yield from (("kept", " " + line) for line in old[old_start:old_end])
        else:
            yield from (("removed", "-" + line) for line in old[old_start:old_end])
            yield from (("added", "+" + line) for line in new[new_start:new_end])


def _unified(lines: list[str]) -> Iterator[tuple[str, str]]:
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line in ("*** Begin Patch", "*** End Patch"):
            continue
        names_file = (line[:4], after[:4]) == ("--- ", "+++ ") or (before[:4], line[:4]) == ("--- ", "+++ ")
        yield (
            "header" if names_file or _HEADER.match(line) else {"+": "added", "-": "removed"}.get(line[:1], "kept"),
            line,
        )


def _replacements(lines: list[str]) -> Iterator[tuple[str, str]]:
    sides: list[list[str]] = []
    for line in lines:
        if not sides and _SEARCH.fullmatch(line):
            sides = [[]]
            yield "header", "@@"
        elif len(sides) == 1 and _DIVIDER.fullmatch(line):
            sides.append([])
        elif len(sides) == 2 and _REPLACE.fullmatch(line):
            yield from _compared(*sides)
            sides = []
        elif not sides or (sides == [[]] and line.startswith((":start_line:", ":end_line:"))):
            yield "header", line
        elif sides != [[]] or line != "-------":  # Roo Code's rule under the line number
            sides[-1].append(line)
    if sides:
        yield from _compared(sides[0], sides[1] if len(sides) == 2 else [])
