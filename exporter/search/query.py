"""The query language: words, prefix*, "phrases" and -excluded. Any text is a valid query."""

import re
from typing import NamedTuple

from exporter.search.words import composed, term, words

_CLAUSE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”]+))')
_SHORTEST_PREFIX = 3


class Clause(NamedTuple):
    """Terms that must follow each other. With `prefix`, the last one may go on."""

    terms: tuple[str, ...]
    prefix: bool


class Query(NamedTuple):
    wanted: list[Clause]
    excluded: list[Clause]


def parse(text: str) -> Query:
    query = Query([], [])
    for minus, phrase, bare in _CLAUSE.findall(composed(text)):
        found = tuple(map(term, words(phrase or bare)))
        if not found:
            continue
        excluded = bool(minus) and not bare.startswith("-")  # --force is a flag to look for
        open_ended = bool(bare) and not excluded and (len(found[-1]) >= _SHORTEST_PREFIX or len(found) > 1)
        (query.excluded if excluded else query.wanted).append(Clause(found, open_ended or bare.endswith("*")))
    return query
