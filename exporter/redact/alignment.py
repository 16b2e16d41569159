"""Works out what the marks in an archived text stand for, by laying it beside a new reading of its source."""

import re
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from exporter.model import Conversation, Memory
from exporter.redact.marks import MARK, OPENING
from exporter.redact.walk import RewriteAsset, rewrite_by_message

Slot = tuple[str, str]
"""A message's key, which is empty for the document's own texts, and a field's name."""
Texts = dict[Slot, list[str]]

CONTEXT = 24
SHORTEST = 6
"""A shorter secret is hidden only where it stood, since elsewhere it would be part of other words."""
_LONGEST = 8000
_MOST_LINES = 100


class Place(NamedTuple):
    """Where a hidden text stands in the new reading."""

    text: str
    start: int
    end: int
    field: str

    @property
    def secret(self) -> str:
        return self.text[self.start : self.end]


class Trace(NamedTuple):
    """One archived text that has marks, and what is behind them."""

    slot: Slot
    marked: str
    behind: list[list[Place]]
    """For each mark in turn, the places that it may stand for. There are none where the new reading lacks it."""
    plain: str | None = None
    """The text of the new reading that is the same apart from its marks. Each mark then has exactly one place."""
    rest: str = ""
    """What `plain` has gained at its end."""

    @property
    def marks(self) -> list[str]:
        return [found[0] for found in MARK.finditer(self.marked)]

    @property
    def is_of_project(self) -> bool:
        """A project's name repeats the end of the folder or of the remote, and a new reading may not have one."""
        return self.slot[1] in ("project", "detected_project", "joined_project")

    def filled(self, fillings: list[str]) -> str:
        """The archived text with these in the place of its marks."""
        between = MARK.split(self.marked)[::2]
        return "".join(text + filling for text, filling in zip(between, [*fillings, ""], strict=True))


def texts_of(document: Conversation | Memory, asset: RewriteAsset | None) -> Texts:
    found: Texts = {}

    def note(key: str, text: str, field: str) -> str:
        found.setdefault((key, field), []).append(text)
        return text

    rewrite_by_message(document, note, asset)
    return found


def has_marks(texts: Texts) -> bool:
    return any(OPENING in text for each in texts.values() for text in each)


def traces(archived: Texts, fresh: Texts) -> list[Trace]:
    """Of each archived text with marks that the new reading does not have as it is."""
    everything = [text for texts in fresh.values() for text in texts]
    found: list[Trace] = []
    taken: set[str] = set()
    for slot, texts in archived.items():
        for marked in texts:
            if OPENING not in marked or marked in fresh.get(slot, ()):
                continue
            changed = [other for other in fresh.get(slot, ()) if other not in texts]
            attempts = (aligned(slot, marked, plain) for plain in sorted(changed, key=taken.__contains__))
            trace = next(filter(None, attempts), None) or _by_context(slot, marked, changed, everything)
            taken.add(trace.plain or "")
            found.append(trace)
    return found


def aligned(slot: Slot, marked: str, plain: str) -> Trace | None:
    """None unless `plain` is the same text apart from the marks, or that text grown at its end."""
    first, *pieces = MARK.split(marked)[::2]
    if not pieces or not plain.startswith(first):
        return None
    position, behind, kinds = len(first), [], MARK.findall(marked)
    for number, piece in enumerate(pieces, 1):
        own_mark = MARK.match(plain, position)
        if own_mark and plain.startswith(piece, own_mark.end()):
            end = own_mark.end()
        else:
            last, lines = number == len(pieces), kinds[number - 1] == "private-key"
            end = _end_of_secret(plain, position, piece, last, lines)
        if end <= position:
            return None
        behind.append([Place(plain, position, end, slot[1])])
        position = end + len(piece)
    return Trace(slot, marked, behind, plain, plain[position:])


def _end_of_secret(text: str, start: int, following: str, last: bool, lines: bool) -> int:
    """A secret ends with its line, unless it is of a kind that has several or the text after it proves that it does."""
    line_end = len(text) if lines else text.find("\n", start)
    line_end = len(text) if line_end < 0 else line_end
    if not following:
        return line_end if last else start + 1
    if last and text.endswith(following) and len(text) - len(following) <= line_end:
        return len(text) - len(following)
    end = text.find(following, start + 1)
    if end > line_end and len(following.strip()) < SHORTEST:
        return -1
    return end if end <= line_end or text.count("\n", start, end) <= _MOST_LINES else -1


def _by_context(slot: Slot, marked: str, near: list[str], everything: list[str]) -> Trace:
    """For text that an edit or a newer parser has changed: what stands between the words around each mark."""
    pieces = MARK.split(marked)[::2]
    sides = ((left.rpartition("\n")[2], right.partition("\n")[0]) for left, right in pairwise(pieces))
    between = cache(partial(_between, near, everything, slot[1]))
    return Trace(slot, marked, [between(left[-CONTEXT:], right[:CONTEXT]) for left, right in sides])


def _between(near: list[str], everything: list[str], field: str, left: str, right: str) -> list[Place]:
    attempts = [(left, right, rf"[^\n]{{1,{_LONGEST}}}?")] if left and right else []
    attempts += [(left, "", r"\S+"), ("", right, r"(?<!\S)\S+?")]  # the edit may have touched one side
    for before, after, between in attempts:
        if len((before + after).strip()) < 4:
            continue
        pattern = re.compile(f"{re.escape(before)}({between}){re.escape(after)}")
        texts = near or (everything if len(before + after) >= 12 else [])
        matches = (match for text in texts if before in text and after in text for match in pattern.finditer(text))
        if places := [Place(match.string, *match.span(1), field) for match in matches]:
            return [place for place in places if OPENING in place.secret] or places
    return []
