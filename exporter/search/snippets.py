"""The few words around a hit."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from exporter.search.passages import Passage, Place
from exporter.search.query import Clause
from exporter.search.segment import GAP
from exporter.search.words import located, terms, words

_BEFORE, _AFTER, _AROUND = 60, 160, 1000  # characters
_HERE = "\0"
_MARKDOWN = [
    ("`~-=*", r"(?m)^[ \t]*(?:```|~~~)[`~]*[a-z]*|^[ \t|:]*[-=*]{3}[ \t|:=*-]*$", ""),  # fences and rules
    ("#>-*+[", r"(?m)^[ \t]*(?:(?:#{1,6}|>|[-*+]|\[[ x]\])[ \t]+)+", ""),
    ("|", r"(?m)(?<=\S)[ \t]+\|[ \t]+(?=[^\n]*\|[ \t]*$)", " · "),  # tables
    ("|", r"(?m)^[ \t]*\|[ \t]|[ \t]\|[ \t]*$", " "),
    ("[", r"!?\[([^\]\n]*)\]\([^)\s\0]*\)", r"\1"),
    ("*", r"\*\*([^\s*](?:[^\n]*?[^\s*])??)\*\*", r"\1"),
    ("*", r"(?<![^\s(])\*([^\s*.](?:[^\n*]*[^\s*])?)\*(?![^\s.,:;!?)])", r"\1"),
    ("`", r"`+", ""),
]
"""A pattern is compiled and tried only where one of the signs before it stands."""


def located_in(places: list[Place], read: Callable[[str], list[Passage]]) -> Iterator[tuple[Place, Passage, int]]:
    """Each place with its passage, and where in the text its word starts. A passage comes once, at its first place."""
    spans: dict[tuple[str, int], tuple[list[Passage], list[int]]] = {}
    seen = set()
    for place in places:
        span = place.chunk, place.field
        if span not in spans:
            passages = [passage for passage in read(place.chunk) if passage.field == place.field]
            spans[span] = passages, [0, *accumulate(len(words(passage.text)) + GAP for passage in passages[:-1])]
        passages, starts = spans[span]
        number = bisect_right(starts, place.offset) - 1
        if (span, number) not in seen:
            seen.add((span, number))
            yield place, passages[number], _start_of_word(passages[number].text, place.offset - starts[number])


def _start_of_word(text: str, number: int) -> int:
    skipped = 0
    for line in text.split("\n"):
        count = len(words(line))
        if number < count:
            return skipped + next(islice(located(line), number, None))[1]
        number -= count
        skipped += len(line) + 1
    return 0


def plain(markdown: str) -> str:
    """As one line, without its signs."""
    for signs, pattern, replacement in _MARKDOWN:
        if any(sign in markdown for sign in signs):
            markdown = re.sub(pattern, replacement, markdown)
    return " ".join(markdown.split())


def passage_line(markdown: str) -> str:
    """The same for a whole passage. A dot keeps a heading, an item or a row from running into the next."""
    lines = filter(None, (plain(line).removeprefix("· ") for line in markdown.split("\n")))
    return re.sub(r"(?<=[.,:;!?。：！？]) · ", " ", " · ".join(lines))


def line_at(text: str, position: int, is_prose: bool) -> str:
    """One line of text around `position`. Prose loses its Markdown signs."""
    if is_prose:
        text = f"{text[max(position - _AROUND, 0) : position]}{_HERE}{text[position : position + _AROUND]}"
        text = plain(text)
        position, text = max(text.find(_HERE), 0), text.replace(_HERE, "")
    start, end = max(position - _BEFORE, 0), position + _AFTER
    before, after = text[start:position], text[position:end]
    if start:
        before = "…" + before.split(" ", 1)[-1]
    if end < len(text):
        after = (after.rsplit(" ", 1)[0] if " " in after[_BEFORE:] else after) + "…"
    return " ".join((before + after).split())


def marks(line: str, clauses: list[Clause]) -> list[tuple[int, int]]:
    """The start and end of each place where one of the clauses stands."""
    found = [(terms(word), first, last) for word, first, last in located(line)]
    spots = set()
    for wanted, prefix in clauses:
        for index in range(len(found) - len(wanted) + 1):
            row = found[index : index + len(wanted)]
            ends = any(one.startswith(wanted[-1]) for one in row[-1][0]) if prefix else wanted[-1] in row[-1][0]
            if ends and all(one in word[0] for one, word in zip(wanted[:-1], row, strict=False)):
                spots.add((row[0][1], row[-1][2]))
    return _joined(sorted(spots))


def _joined(spots: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in spots:
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
