"""The query language: words, prefix*, "phrases" and -excluded. Any text is a valid query."""

import re
from typing import NamedTuple

from exporter.search.words import composed, term, words

_PIECE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”]+))')
SHORTEST_PREFIX = 3
ANY = ""
"""In a clause, it stands for any one word."""


class Clause(NamedTuple):
    """Terms that must follow each other. With `prefix`, the last one may go on."""

    terms: tuple[str, ...]
    prefix: bool


class Piece(NamedTuple):
    """What stands between two spaces, or in quotes."""

    text: str
    quoted: bool
    excluded: bool
    clause: Clause


def parse(query: str) -> list[Piece]:
    pieces = []
    for minus, phrase, bare in _PIECE.findall(composed(query)):
        if found := tuple(map(term, words(phrase or bare))):
            excluded = bool(minus) and not bare.startswith("-")  # --force is a flag to look for
            open_ended = bool(bare) and not excluded and (len(found[-1]) >= SHORTEST_PREFIX or len(found) > 1)
            pieces.append(Piece(phrase or bare, not bare, excluded, Clause(found, open_ended or bare.endswith("*"))))
    return pieces
