"""`--match meaning`: how near a document's talk lies to the question, joined with the ranking by words."""

from collections.abc import Callable, Collection

import numpy as np

from exporter import parallel
from exporter.search.embedding import Vectors, chosen_model
from exporter.search.matching import ByWords, Matches
from exporter.search.passages import TITLE, Place
from exporter.search.reader import IndexReader
from exporter.search.vectors import Rows, current_vectors

_WEIGHT = 0.2  # of one standard deviation, beside a score by words near 1
_BY_LENGTH, _TITLE = 0.3, 0.2
_NEAR = 0.03
_LEAST_SCORE = 0.4  # of the best
_PLACES = 5


def match_meaning(
    index: IndexReader,
    by_words: ByWords,
    fields: Collection[int],
    progress: parallel.Progress,
    say: Callable[[str], None],
) -> Matches:
    model = chosen_model(index.root, say)
    kept = (rows[np.isin(rows["field"], list(fields))] for rows in current_vectors(index, model, progress))
    talk = {id: rows for id, rows in zip(index.lookup.ids, kept, strict=True) if len(rows)}
    if not talk:  # only tools or events are searched, and they have no vectors
        return by_words.fitting()
    asked = model.vector(by_words.corrected())
    vectors = [rows["vector"].astype(np.float32) for rows in talk.values()]
    by_meaning = dict(zip(talk, _nearness(vectors, asked).tolist(), strict=True))
    scores = {id: by_words.score(id, _WEIGHT * by_meaning.get(id, 0)) for id in by_words.allowed()}
    least = _LEAST_SCORE * max((score for id, score in scores.items() if id not in by_words.pasted), default=0)
    scores = {id: score for id, score in scores.items() if score >= max(least, 0) or by_words.has_all_of_few(id)}
    matches = by_words.matches(scores, by_words.is_good(scores) or _is_near(np.concatenate(vectors), asked))

    def places(ids: list[str]) -> list[list[Place]]:
        found = []
        for id, worded in zip(ids, matches.places(ids), strict=True):
            near = _nearest(talk[id], asked) if id in talk else []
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


def _is_near(vectors: Vectors, asked: Vectors) -> bool:
    """Whether a piece is clearly nearer to the question than any two pieces are to each other on average.

    Among many pieces, one is somewhat nearer by luck.
    """
    total, count = vectors.sum(axis=0), len(vectors)
    usual = (total @ total - count) / max(count * (count - 1), 1)
    return bool((vectors @ asked).max() >= usual + _NEAR * np.log(count) * (1 - usual))


def _nearest(rows: Rows, asked: Vectors) -> list[Place]:
    rows = rows[rows["field"] != TITLE]
    order = np.argsort(-(rows["vector"] @ asked))[:_PLACES]
    return [Place(0, 0, int(row["field"]), int(row["offset"]), row["chunk"].decode()) for row in rows[order]]
