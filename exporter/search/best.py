"""`--match best`: BM25F over whole documents. `static/search-best.js` in the default theme gives the same scores."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from exporter.search.passages import FIELDS, TITLE
from exporter.search.positions import Part, counted, followed, occurrences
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
FEW_WORDS = 3
_SOUGHT_UP_TO = 5000
"""Of more than a few words, the rarest are sought beyond the talk, until they were said this often in all."""

Positions = dict[Part, list[int]]
Counts = dict[Part, dict[int, int]]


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
        self._lengths, self._fields = lengths, set(fields)
        self._means = [sum(sizes) / max(sum(map(bool, sizes)), 1) for sizes in zip(*lengths.values(), strict=True)]
        self._weights: dict[Part, list[float]] = {}

    def term(self, counts: Counts) -> tuple[float, dict[str, float]]:
        """Its rarity, and from 0 to 1 how much each document is about it. Logs would make every word look common."""
        frequencies: defaultdict[str, float] = defaultdict(float)
        spoken = 0
        for part in sorted(filter(counts.__getitem__, counts), key=lambda part: not part.talk):
            documents, weights = part.spans.documents, self._weights_in(part)
            for index, count in counts[part].items():
                if weights[index]:
                    frequencies[documents[index]] += count * weights[index]
            if part.talk:
                spoken = len(frequencies)
        having = spoken or len(frequencies) or 1
        rarity = log(1 + (len(self._lengths) - having + 0.5) / (having + 0.5))
        return rarity, {id: frequency / (frequency + _SATURATION) for id, frequency in frequencies.items()}

    def _weights_in(self, part: Part) -> list[float]:
        """For each span."""
        if part not in self._weights:
            self._weights[part] = list(map(self._weight, part.spans.documents, part.spans.fields))
        return self._weights[part]

    def _weight(self, id: str, field: int) -> float:
        if not id or field not in self._fields:
            return 0
        length = 1 if field == TITLE else self._lengths[id][field] / self._means[field]
        return WEIGHTS[FIELDS[field]] / (1 - _BY_LENGTH + _BY_LENGTH * length)


def rank(question: Question, segments: Sequence[SegmentReader], titles: Part, scorer: Scorer, whole: bool) -> Ranking:
    """With `whole`, every word is sought beyond the talk."""
    parts: list[Part] = [*segments, titles]
    said = [_positions([part for part in parts if part.talk], word.forms) for word in question.words]
    said_counts = list(map(_counts, said))
    counts = [sum(sum(own.values()) for own in one.values()) for one in said_counts]
    order = sorted(range(len(said)), key=counts.__getitem__)
    scores: defaultdict[str, float] = defaultdict(float)
    sought: dict[int, Sought] = {}
    corrections, spent = {}, 0
    for index in order:
        word, spent = question.words[index], spent + counts[index]
        everywhere = whole or word.required or len(order) <= FEW_WORDS or spent <= _SOUGHT_UP_TO
        beyond = _positions([part for part in parts if everywhere and not part.talk], word.forms)
        positions, found_counts = said[index] | beyond, said_counts[index] | _counts(beyond)
        if not any(found_counts.values()) and (meant := _meant(word, segments)):
            corrections[question.text[word.start : word.end]] = meant
            word = word._replace(whole=Clause((meant,), False), forms=forms_of(meant, question.endings))
            positions = _positions(parts, word.forms)
            found_counts = _counts(positions)
        forms = scorer.term(found_counts)
        exact = _positions([part for part in positions if positions[part]], word.whole)
        _add(scores, 0.5, *forms)
        _add(scores, 0.5, *(forms if _total(exact) == _total(positions) else scorer.term(_counts(exact))))
        sought[index] = Sought(word, positions, forms[0], forms[1].keys(), everywhere)

    found = [sought[index] for index in range(len(order))]
    for pair in pairwise(range(len(found))):
        first, second = (found[index] for index in sorted(pair, key=counts.__getitem__))
        both = [part for part in first.positions if second.positions.get(part)]
        near = {p: followed(first.positions[p], second.positions[p], -_PAIR_DISTANCE, _PAIR_DISTANCE) for p in both}
        _add(scores, _PAIR, *scorer.term(_counts(near)))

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


def _meant(word: Word, segments: Sequence[SegmentReader]) -> str | None:
    if word.required or len(word.whole.terms) > 1:
        return None
    return correction(word.whole.terms[0], segments)


def _positions(parts: Sequence[Part], clause: Clause) -> Positions:
    return {part: occurrences(part, clause) for part in parts}


def _counts(positions: Positions) -> Counts:
    return {part: counted(part, own) for part, own in positions.items()}


def _total(positions: Positions) -> int:
    return sum(map(len, positions.values()))


def _add(scores: defaultdict[str, float], weight: float, rarity: float, strengths: dict[str, float]) -> None:
    for id, strength in strengths.items():
        scores[id] += weight * rarity * strength
