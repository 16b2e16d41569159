"""The query language: words, prefix*, "phrases" and -excluded. Any text is a valid query."""

import re
from typing import NamedTuple

from exporter.search.words import composed, term, words

_PIECE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”]+))')
_FULL_HASH = re.compile(r"[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?")
_SHORT_HASH = 7  # the fewest digits that git prints
SURELY_PASTED = 4  # words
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
    """In a short query, a full commit hash stands for its start, since git prints no more of a new commit."""
    pieces, typed = [], _PIECE.findall(composed(query))
    for minus, phrase, bare in typed:
        if len(typed) < SURELY_PASTED and _FULL_HASH.fullmatch(bare):
            bare = f"{bare[:_SHORT_HASH]}*"
        if found := tuple(map(term, words(phrase or bare))):
            excluded = bool(minus) and not bare.startswith("-")  # --force is a flag to look for
            open_ended = bool(bare) and not excluded and (len(found[-1]) >= SHORTEST_PREFIX or len(found) > 1)
            pieces.append(Piece(phrase or bare, not bare, excluded, Clause(found, open_ended or bare.endswith("*"))))
    return pieces
