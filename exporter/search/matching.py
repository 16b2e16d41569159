"""Which documents a query finds, in what order, and what to tell of that. `static/search-matching.js` does the same."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from exporter.search import all_words, best
from exporter.search.passages import TITLE, Place
from exporter.search.places import Places
from exporter.search.positions import by_span, documents_with, first_in, occurrences
from exporter.search.query import Clause, Piece
from exporter.search.question import Question, read_question
from exporter.search.reader import IndexReader
from exporter.search.words import composed

NOTHING_FITS = "Nothing fits well. These come closest."
_PASTED = 100  # more than any other score
_SUB_AGENT = 0.6  # it repeats the words of the conversation that the person had
_MOST_CHECKED = 30  # chunks, for a paste with dashes
_GOOD_SHARE, _GOOD_SCORE = 0.6, 0.25
_LEAST_SHARE, _LEAST_OF_BEST = 0.3, 0.3
_CLOSEST = 3
_COUNTS = 0.1  # of the rarest word's rarity


class Matches(NamedTuple):
    scores: dict[str, int]
    """Best first."""
    places: Callable[[list[str]], list[list[Place]]]
    """For each of some documents, the best first."""
    marked: list[Clause]
    lacks: Callable[[str], list[str]]
    notes: list[str]
    wants_answer: Callable[[str], bool] = lambda id: False
    """Whether a document's hit should show the passage that answers, rather than the place of the words."""
    sought: list[best.Sought] = []


def match_all(index: IndexReader, pieces: list[Piece], ids: list[str], fields: Collection[int]) -> Matches:
    wanted = [piece.clause for piece in pieces if not piece.excluded]
    scores, places = all_words.rank(index.parts, wanted, fields)
    left_out, notes = _excluded(index, pieces, [id for id in ids if id in scores])
    ordered = _ordered({id: scores[id] for id in ids if id in scores and id not in left_out})
    return Matches(ordered, lambda some: [[places[id]] if id in places else [] for id in some], wanted, _none, notes)


class ByWords:
    """`--match best`, and the half of `--match meaning` that needs no model."""

    def __init__(self, index: IndexReader, query: str, pieces: list[Piece], ids: list[str], fields: Collection[int]):
        self._index, self._pieces, self._fields = index, pieces, fields
        self._asks = query.rstrip().endswith(("?", "？"))
        self._weights = dict.fromkeys(index.lookup.sub_agents, _SUB_AGENT)
        self.question = read_question(pieces)
        scorer = best.Scorer(dict(zip(index.lookup.ids, index.lookup.lengths, strict=True)), fields)
        self.ranking = best.rank(self.question, index.segments, index.titles, scorer, whole=TITLE not in fields)
        self.pasted = next(filter(None, (self._rows(row, ids) for row in self.question.rows)), {})
        if any(piece.excluded for piece in pieces):
            self.pasted = self._with_dashes(query)
        required = [one.documents for one in self.ranking.sought if one.word.required]
        self._ids = [id for id in ids if all(id in documents for documents in required)]
        rarest = max(one.rarity for one in self.ranking.sought if one.documents) if self.ranking.scores else 0
        self._counting = [one for one in self.ranking.sought if one.rarity >= rarest * _COUNTS or one.word.required]

    def corrected(self) -> str:
        """The question with its spelling mended."""
        text = self.question.text
        for typed, meant in self.ranking.corrections.items():
            text = text.replace(typed, meant)
        return text

    def allowed(self) -> list[str]:
        """The documents that filters, quotes and exclusions leave."""
        left_out = documents_with(self._index.parts, (piece.clause for piece in self._pieces if piece.excluded))
        return [id for id in self._ids if id in self.pasted or id not in left_out]

    def score(self, id: str, more: float = 0) -> float:
        return (self.ranking.scores.get(id, 0) + more) * self._weights.get(id, 1) + self.bonus(id)

    def bonus(self, id: str) -> float:
        """The part of its score that puts a paste before all else."""
        return _PASTED * self._weights.get(id, 1) if id in self.pasted else 0

    def share(self, id: str) -> float:
        return 1 if id in self.pasted else self.ranking.shares.get(id, 0)

    def fitting(self) -> Matches:
        """Without those far behind the best, which would only pad the list."""
        scores = {id: self.score(id) for id in self._with_enough(self.allowed())}
        least = _GOOD_SCORE if self.pasted else _LEAST_OF_BEST * max(scores.values(), default=0)
        scores = {id: score for id, score in scores.items() if score >= least or self.has_all_of_few(id)}
        return self.matches(scores, self.is_good(scores))

    def has_all_of_few(self, id: str) -> bool:
        """Whoever types a few words wants every document that has them."""
        return len(self.question.words) <= best.FEW_WORDS and self.share(id) == 1

    def is_good(self, scores: dict[str, float]) -> bool:
        return any(map(self.has_all_of_few, scores)) or self.fits_well(max(scores, key=scores.__getitem__, default=""))

    def fits_well(self, id: str) -> bool:
        return self.share(id) >= _GOOD_SHARE or self.score(id) >= _GOOD_SCORE

    def matches(self, scores: dict[str, float], good: bool) -> Matches:
        ordered = _ordered({id: int(score * 10_000 + 0.5) for id, score in scores.items()})
        corrections = self.ranking.corrections.items()
        notes = [f'Searched for "{meant}", since "{typed}" stands nowhere.' for typed, meant in corrections]
        found = [id for id in self._with_enough(self._ids) if id not in self.pasted]
        notes += _excluded(self._index, self._pieces, found)[1]
        if ordered and not good:
            ordered, notes = dict(list(ordered.items())[:_CLOSEST]), [*notes, NOTHING_FITS]
        marked = [one.word.forms for one in self._counting] + self.question.rows[:1]
        return Matches(ordered, self.places, marked, self._lacks, notes, self._wants_answer, self.ranking.sought)

    def _wants_answer(self, id: str) -> bool:
        """Whoever types a few keywords, or pastes a line, wants to see where they stand."""
        is_sentence = len(self._pieces) > best.FEW_WORDS and id not in self.pasted
        return is_sentence or self._asks

    def _with_enough(self, ids: list[str]) -> list[str]:
        enough = {id for id, share in self.ranking.shares.items() if share >= _LEAST_SHARE}.union(self.pasted)
        return [id for id in ids if id in enough]

    def places(self, ids: list[str]) -> list[list[Place]]:
        places = Places(self.ranking.sought, set(ids), self._fields)
        return [[place for place in self.pasted.get(id, []) if place.chunk] or places.of(id) for id in ids]

    def _lacks(self, id: str) -> list[str]:
        if id in self.pasted:
            return []
        named = [one for one in best.lacking(id, self.ranking.sought) if one.everywhere and one in self._counting]
        return _texts(self.question, named, [one for one in self.ranking.sought if id in one.documents])

    def _rows(self, row: Clause, ids: list[str]) -> dict[str, list[Place]]:
        """The documents in which the whole query stands in a row, with the places."""
        places: defaultdict[str, list[Place]] = defaultdict(list)
        for part in self._index.parts:
            positions = occurrences(part, row, self.ranking.rare_terms)
            for span, _ in by_span(part, positions):
                if span.field in self._fields:
                    place = Place(-int(part.talk), span.number, span.field, first_in(span, positions), span.chunk)
                    places[span.document].append(place)
        return {id: sorted(places[id]) for id in ids if id in places}

    def _with_dashes(self, query: str) -> dict[str, list[Place]]:
        """The index has no dashes. Only the text tells a pasted `ls -la` from `ls` without `la`."""
        typed, confirmed = _squeezed(composed(query)), {}
        candidates = [(id, place) for id, places in self.pasted.items() for place in places[:3] if place.chunk]
        for id, place in candidates[:_MOST_CHECKED]:
            if id not in confirmed:
                passages = self._index.passages(id, place.chunk)
                if any(typed in _squeezed(passage.text) for passage in passages if passage.field == place.field):
                    confirmed[id] = [place]
        return confirmed


def _excluded(index: IndexReader, pieces: list[Piece], found: list[str]) -> tuple[set[str], list[str]]:
    """Those of the documents that have an excluded word, and a line for each word that took some away."""
    left_out, notes = set(), []
    for piece in pieces:
        if piece.excluded and found and (having := documents_with(index.parts, [piece.clause]).intersection(found)):
            left_out |= having
            notes.append(f'Left out {len(having)} with "{piece.text}". Without its dash, it is searched for.')
    return left_out, notes


def _texts(question: Question, missed: list[best.Sought], had: list[best.Sought]) -> list[str]:
    """As typed. Pairs of characters overlap, and are joined again."""
    indexes = {index for one in missed for index in range(one.word.start, one.word.end)}
    indexes -= {index for one in had for index in range(one.word.start, one.word.end)}
    return "".join(letter if index in indexes else " " for index, letter in enumerate(question.text)).split()


def _ordered(scores: dict[str, int]) -> dict[str, int]:
    """Equal scores keep their order, which is newest first."""
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def _squeezed(text: str) -> str:
    return " ".join(text.lower().split())


def _none(id: str) -> list[str]:
    return []
