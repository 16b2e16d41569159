"""The few words around a hit."""

from itertools import islice

from exporter.search.passages import Passage
from exporter.search.query import Query
from exporter.search.segment import GAP
from exporter.search.words import located, terms, words

_BEFORE, _AFTER = 60, 160  # characters


def find_passage(passages: list[Passage], field: int, offset: int) -> tuple[Passage, int]:
    """The passage that holds a field's word number `offset`, and where in its text that word starts."""
    in_field = [passage for passage in passages if passage.field == field]
    for passage in in_field:
        length = len(words(passage.text)) + GAP
        if offset < length:
            return passage, _start_of_word(passage.text, offset)
        offset -= length
    return in_field[-1], 0


def _start_of_word(text: str, number: int) -> int:
    skipped = 0
    for line in text.split("\n"):
        count = len(words(line))
        if number < count:
            return skipped + next(islice(located(line), number, None))[1]
        number -= count
        skipped += len(line) + 1
    return 0


def snippet(text: str, position: int, query: Query) -> tuple[str, list[tuple[int, int]]]:
    """One line of text around `position`, and the start and end of each word in it that the query names."""
    start, end = max(position - _BEFORE, 0), position + _AFTER
    before, after = text[start:position], text[position:end]
    if start:
        before = "…" + before.split(" ", 1)[-1]
    if end < len(text):
        after = (after.rsplit(" ", 1)[0] if " " in after[_BEFORE:] else after) + "…"
    line = " ".join((before + after).split())
    found = [(terms(word), first, last) for word, first, last in located(line)]
    marks = set()
    for wanted, prefix in query.wanted:
        for index in range(len(found) - len(wanted) + 1):
            row = found[index : index + len(wanted)]
            ends = any(one.startswith(wanted[-1]) for one in row[-1][0]) if prefix else wanted[-1] in row[-1][0]
            if ends and all(one in word[0] for one, word in zip(wanted[:-1], row, strict=False)):
                marks.add((row[0][1], row[-1][2]))
    return line, _joined(sorted(marks))


def _joined(marks: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in marks:
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
