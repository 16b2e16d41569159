"""A query as `best` reads it. `static/search-question.js` in the default theme does the same."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exporter.search.languages import languages_of, tables
from exporter.search.query import ANY, SHORTEST_PREFIX, SURELY_PASTED, Clause, Piece
from exporter.search.words import is_unspaced, located, term

_SHORTEST_STEM = 4
_MOST_WORDS = 40


class Word(NamedTuple):
    """A word, a quoted phrase, or two characters of a script without spaces."""

    whole: Clause
    forms: Clause
    """Also finds its other endings."""
    start: int
    end: int
    """In the question's text."""
    required: bool = False


class Question(NamedTuple):
    text: str
    words: list[Word]
    """Those that carry the subject."""
    rows: list[Clause]
    """If the query may have been pasted: all its terms in order, and the same with any other numbers."""
    endings: list[str]


def read_question(pieces: list[Piece]) -> Question:
    terms = [one for piece in pieces for one in piece.clause.terms]
    languages = languages_of(terms)
    stop_words = {word for language in languages for word in tables().stop_words[language]}
    endings = [ending for language in languages for ending in tables().endings[language]]
    wanted = [piece for piece in pieces if not piece.excluded]
    words = _words(wanted, stop_words, endings) or _words(wanted, set(), endings)
    is_plain = len(terms) == len(pieces) and all(piece.text.isalpha() and not piece.excluded for piece in pieces)
    is_row = len(terms) >= (SURELY_PASTED if is_plain else 2)
    rows = _rows(terms, pieces[-1].clause.prefix) if is_row else []
    return Question(" ".join(piece.text for piece in wanted), words, rows, endings)


def _rows(terms: list[str], prefix: bool) -> list[Clause]:
    """An error comes again with other line numbers, times and hashes."""
    loose = [ANY if re.search("^[0-9]|^[0-9a-f]+[0-9][0-9a-f]{4,}$", one) else one for one in terms]
    while loose[:1] == [ANY]:
        del loose[0]
    if loose == terms or len(loose) - loose.count(ANY) < SURELY_PASTED:
        return [Clause(tuple(terms), prefix)]
    return [Clause(tuple(terms), prefix), Clause(tuple(loose), prefix)]


def forms_of(word: str, endings: list[str]) -> Clause:
    stems = [word[: -len(ending)] for ending in endings if word.endswith(ending)]
    stem = min((stem for stem in stems if len(stem) >= _SHORTEST_STEM), key=len, default=word)
    return Clause((stem,), len(word) >= SHORTEST_PREFIX and not word.isdecimal())


def _words(pieces: list[Piece], stop_words: set[str], endings: list[str]) -> list[Word]:
    found: dict[Clause, Word] = {}
    offset = 0
    for piece in pieces:
        if piece.quoted:
            found[piece.clause] = Word(piece.clause, piece.clause, offset, offset + len(piece.text), required=True)
        else:
            for word in _in_piece(piece.text, stop_words, endings):
                if len(found) < _MOST_WORDS:
                    found.setdefault(word.whole, word._replace(start=offset + word.start, end=offset + word.end))
        offset += len(piece.text) + 1
    return list(found.values())


def _in_piece(text: str, stop_words: set[str], endings: list[str]) -> Iterator[Word]:
    if stop_words and not text.isascii():
        text = re.sub(tables().unspaced, lambda found: " " * len(found[0]), text)
    found = [(term(word), start, end) for word, start, end in located(text)]
    paired = False
    for (word, start, end), (following, next_start, next_end) in zip(found, [*found[1:], ("", 0, 0)], strict=False):
        whole = Clause((word,), False)
        if is_unspaced(word):
            pairs = is_unspaced(following) and next_start <= end
            if pairs:
                yield Word(pair := Clause((word, following), False), pair, start, next_end)
            elif not paired:
                yield Word(whole, whole, start, end)
            paired = pairs
        elif text[end:] == "*":
            yield Word(whole, Clause((word,), True), start, end)
        elif word not in stop_words:
            yield Word(whole, forms_of(word, endings), start, end)
