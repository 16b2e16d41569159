"""`--match meaning`: how near a document's talk lies to the question, joined with the ranking by words."""

import math
from collections.abc import Callable, Collection

import numpy as np

from exporter import parallel
from exporter.search.embedding import Model, Vectors, chosen_model
from exporter.search.matching import ByWords, Matches
from exporter.search.passages import TITLE, Place
from exporter.search.reader import IndexReader
from exporter.search.vectors import Rows, current_vectors

_WEIGHT = 0.2  # of one standard deviation, beside a score by words near 1
_BY_LENGTH, _TITLE = 0.3, 0.2
_NEAR = 0.03
_LEAST_SCORE = 0.4  # of the best
_PLACES = 5
_MOST_USUAL = 0.95
_AT_ONCE = 60_000  # bytes of talk


class Meaning:
    """How near a question lies to documents and to passages."""

    def __init__(self, model: Model, question: str, talk: dict[str, Rows]) -> None:
        self._model, self._talk, self._asked = model, talk, model.vector(question)
        vectors = [rows["vector"].astype(np.float32) for rows in talk.values()]
        self._by_document = dict(zip(talk, _nearness(vectors, self._asked).tolist(), strict=True))
        pieces = np.concatenate(vectors)
        total, count = pieces.sum(axis=0), len(pieces)
        self._usual = min(float(total @ total - count) / max(count * (count - 1), 1), _MOST_USUAL)
        self.is_near = self._scaled(float((pieces @ self._asked).max())) >= _NEAR * math.log(count)
        """Whether any piece is clearly near. Among many, one is somewhat near by luck."""

    def bonus(self, id: str) -> float:
        """To add to the document's score by words."""
        return float(_WEIGHT * self._by_document.get(id, 0))

    def places(self, id: str) -> list[Place]:
        """Of its nearest pieces."""
        return _nearest(self._talk[id], self._asked) if id in self._talk else []

    def nearness(self, text: str) -> float:
        """0 if it is as near as any two pieces of the archive are on average, and 1 if it means the same."""
        return self._scaled(float(self._model.vector(" ".join(text.split())) @ self._asked))

    def _scaled(self, cosine: float) -> float:
        return (cosine - self._usual) / (1 - self._usual)


def meaning_at_hand(index: IndexReader, question: str) -> Meaning | None:
    """For a caller that can't wait: it downloads nothing, and makes only a few of the vectors that are missing."""
    model = chosen_model(index.root, say=None)
    talk = current_vectors(index, model, parallel.no_progress, _AT_ONCE)
    return Meaning(model, question, talk) if talk else None


def match_meaning(
    index: IndexReader,
    by_words: ByWords,
    fields: Collection[int],
    progress: parallel.Progress,
    say: Callable[[str], None],
) -> Matches:
    model = chosen_model(index.root, say)
    every = current_vectors(index, model, progress)
    talk = {id: own for id, rows in every.items() if len(own := rows[np.isin(rows["field"], list(fields))])}
    if not talk:  # only tools or events are searched, and they have no vectors
        return by_words.fitting()
    meaning = Meaning(model, by_words.corrected(), talk)
    scores = {id: by_words.score(id, meaning.bonus(id)) for id in by_words.allowed()}
    least = _LEAST_SCORE * max((score for id, score in scores.items() if id not in by_words.pasted), default=0)
    scores = {id: score for id, score in scores.items() if score >= max(least, 0) or by_words.has_all_of_few(id)}
    matches = by_words.matches(scores, by_words.is_good(scores) or meaning.is_near)

    def places(ids: list[str]) -> list[list[Place]]:
        found = []
        for id, worded in zip(ids, matches.places(ids), strict=True):
            near = meaning.places(id)
            found.append(worded + near if by_words.fits_well(id) else near + worded)
        return found

    return matches._replace(places=places, wants_answer=lambda id: matches.wants_answer(id) and by_words.fits_well(id))


def _nearness(documents: list[Vectors], asked: Vectors) -> Vectors:
    """By the best piece, the whole and the title. In standard deviations, since each model has a scale of its own."""
    cosines = [vectors @ asked for vectors in documents]
    centres = np.array([vectors.sum(axis=0) for vectors in documents])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    best, titles = np.array([own.max() for own in cosines]), np.array([own[0] for own in cosines])
    luck = np.concatenate(cosines).std() * np.log([len(own) for own in cosines])  # the best of many is higher anyway
    nearness: Vectors = (best + centres @ asked) / 2 + _TITLE * titles - _BY_LENGTH * luck
    nearness -= nearness.mean()
    nearness /= nearness.std() or 1
    return nearness


def _nearest(rows: Rows, asked: Vectors) -> list[Place]:
    rows = rows[rows["field"] != TITLE]
    order = np.argsort(-(rows["vector"] @ asked))[:_PLACES]
    return [Place(0, 0, int(row["field"]), int(row["offset"]), row["chunk"].decode()) for row in rows[order]]
