"""`--match best`: BM25F over whole documents. `static/search-best.js` in the default theme gives the same scores."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from exporter.search.passages import FIELDS, TITLE
from exporter.search.positions import Part, by_span, followed, occurrences
from exporter.search.query import Clause
from exporter.search.question import Question, Word, forms_of
from exporter.search.segment import SegmentReader
from exporter.search.spelling import correction

WEIGHTS = {
    "title": 4,
    "note": 8,
    "user": 3,
    "plan": 3,
    "assistant": 1,
    "memory": 1,
    "thinking": 0.3,
    "event": 0.2,
    "tool": 0.05,
}
_SATURATION, _BY_LENGTH = 3, 0.9  # BM25's k1 and b
_PAIR, _PAIR_DISTANCE = 0.6, 2
_ALWAYS_SOUGHT, _SOUGHT_UP_TO = 3, 5000
"""Beyond the talk, words are sought rarest first: this many, and more until they were said this often in all."""

Positions = dict[Part, list[int]]


class Sought(NamedTuple):
    word: Word
    positions: Positions
    """Of all its forms, in the parts where it was sought."""
    rarity: float
    documents: Collection[str]
    everywhere: bool


class Ranking(NamedTuple):
    scores: dict[str, float]
    """Near 1 for a good match, for each document with one of the words."""
    shares: dict[str, float]
    """How much of the question a document has, rare words counting most."""
    sought: list[Sought]
    corrections: dict[str, str]
    rare_terms: list[str]
    """The rarest first."""


class Scorer:
    """`lengths` has the size of each field, for every document of the archive."""

    def __init__(self, lengths: dict[str, list[int]], fields: Collection[int]) -> None:
        self._lengths, self._fields = lengths, fields
        self._means = [sum(sizes) / max(sum(map(bool, sizes)), 1) for sizes in zip(*lengths.values(), strict=True)]
        self._weights = [WEIGHTS[field] for field in FIELDS]

    def term(self, positions: Positions) -> tuple[float, dict[str, float]]:
        """Its rarity, and from 0 to 1 how much each document is about it. Logs would make every word look common."""
        frequencies: defaultdict[str, float] = defaultdict(float)
        spoken = set()
        for part, found in positions.items():
            for (_, field, id, _, _), count in by_span(part, found):
                if field in self._fields:
                    length = 1 if field == TITLE else self._lengths[id][field] / self._means[field]
                    frequencies[id] += count * self._weights[field] / (1 - _BY_LENGTH + _BY_LENGTH * length)
                    if part.talk:
                        spoken.add(id)
        having = len(spoken) or len(frequencies) or 1
        rarity = log(1 + (len(self._lengths) - having + 0.5) / (having + 0.5))
        return rarity, {id: frequency / (frequency + _SATURATION) for id, frequency in frequencies.items()}


def rank(question: Question, segments: Sequence[SegmentReader], titles: Part, scorer: Scorer, whole: bool) -> Ranking:
    """With `whole`, every word is sought beyond the talk."""
    parts: list[Part] = [*segments, titles]
    said = [_positions([part for part in parts if part.talk], word.forms) for word in question.words]
    counts = [sum(count for part in one for _, count in by_span(part, one[part])) for one in said]
    order = sorted(range(len(said)), key=counts.__getitem__)
    scores: defaultdict[str, float] = defaultdict(float)
    sought: dict[int, Sought] = {}
    corrections, spent = {}, 0
    for turn, index in enumerate(order):
        word, spent = question.words[index], spent + counts[index]
        everywhere = whole or word.required or turn < _ALWAYS_SOUGHT or spent <= _SOUGHT_UP_TO
        positions = said[index] | _positions([part for part in parts if everywhere and not part.talk], word.forms)
        if not counts[index] and (meant := _meant(word, positions, segments)):
            corrections[question.text[word.start : word.end]] = meant
            word = word._replace(whole=Clause((meant,), False), forms=forms_of(meant, question.endings))
            positions = _positions(parts, word.forms)
        forms = scorer.term(positions)
        exact = _positions([part for part in positions if positions[part]], word.whole)
        _add(scores, 0.5, *forms)
        _add(scores, 0.5, *(forms if _total(exact) == _total(positions) else scorer.term(exact)))
        sought[index] = Sought(word, positions, forms[0], forms[1].keys(), everywhere)

    found = [sought[index] for index in range(len(order))]
    for pair in pairwise(range(len(found))):
        first, second = (found[index] for index in sorted(pair, key=counts.__getitem__))
        both = [part for part in first.positions if second.positions.get(part)]
        near = {p: followed(first.positions[p], second.positions[p], -_PAIR_DISTANCE, _PAIR_DISTANCE) for p in both}
        _add(scores, _PAIR, *scorer.term(near))

    total, required = sum(one.rarity for one in found), [one.documents for one in found if one.word.required]
    shares = _shares([id for id in scores if all(id in documents for documents in required)], found)
    final = {id: scores[id] / total for id in shares}
    return Ranking(final, shares, found, corrections, [one for index in order for one in found[index].word.whole.terms])


def lacking(id: str, found: list[Sought]) -> list[Sought]:
    """Two characters that straddle two words are not missed where both words stand."""
    had = {index for one in found if id in one.documents for index in range(one.word.start, one.word.end)}
    return [one for one in found if one.word.start not in had or one.word.end - 1 not in had]


def _shares(ids: list[str], found: list[Sought]) -> dict[str, float]:
    total, shares = sum(one.rarity for one in found), {}
    known: dict[tuple[bool, ...], float] = {}
    for id in ids:
        has = tuple([id in one.documents for one in found])
        if has not in known:
            known[has] = max(1 - sum(one.rarity for one in lacking(id, found)) / total, 0)
        shares[id] = known[has]
    return shares


def _meant(word: Word, positions: Positions, segments: Sequence[SegmentReader]) -> str | None:
    if word.required or len(word.whole.terms) > 1 or any(any(by_span(part, positions[part])) for part in positions):
        return None
    return correction(word.whole.terms[0], segments)


def _positions(parts: Sequence[Part], clause: Clause) -> Positions:
    return {part: occurrences(part, clause) for part in parts}


def _total(positions: Positions) -> int:
    return sum(map(len, positions.values()))


def _add(scores: defaultdict[str, float], weight: float, rarity: float, strengths: dict[str, float]) -> None:
    for id, strength in strengths.items():
        scores[id] += weight * rarity * strength
