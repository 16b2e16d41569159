"""The passages of the whole archive that bear on a task, for `recall` to choose from."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from heapq import nlargest
from itertools import compress, groupby
from typing import TYPE_CHECKING, NamedTuple

from exporter.archive.filters import Filters
from exporter.errors import ConvexportError
from exporter.search import snippets
from exporter.search.answers import Answer, Judge
from exporter.search.filters import fields_of, ids_of
from exporter.search.matching import ByWords
from exporter.search.passages import CHUNKS_OF_PAGE, TALK, THINKING, Passage, Place
from exporter.search.query import parse
from exporter.search.read_documents import Source, with_meaning
from exporter.search.reader import IndexReader
from exporter.search.turns import TalkChunk, read_talk, strongest, talk_chunks, turns_of

if TYPE_CHECKING:
    from exporter.search.meaning import Meaning

_DOCUMENTS, _NEAR_DOCUMENTS, _NEAR_PLACES = 6, 3, 2
_WORDS_READ = 30_000  # of each document
_BY_DOCUMENT = 1.2
_SCATTERED = 0.8
"""What words count for that stand in one turn, but not in one passage."""
_ENOUGH_WORDS = 7
"""A long task has more words than any one passage. The weight of so many of its rarest makes a full fit."""

Redact = Callable[[str, str], str]
"""Takes a document's id and a text of it."""


class Evidence(NamedTuple):
    sources: list[Source] = []
    """The best first."""
    unsaid: list[str] = []
    """Words of the task that stand in no talk of the archive."""
    corrections: dict[str, str] = {}


def evidence(index: IndexReader, task: str, filters: Filters, allowed: Container[str], redact: Redact) -> Evidence:
    pieces = parse(task)
    ids = [id for id in ids_of(filters, index.lookup) if id in allowed]
    if not ids or all(piece.excluded for piece in pieces):
        return Evidence()
    by_words = ByWords(index, task, pieces, ids, fields_of(filters))
    sought, text = by_words.ranking.sought, by_words.question.text
    meaning = _meaning(index, by_words.corrected())
    scores = {id: by_words.score(id) for id in by_words.allowed()}
    best = nlargest(_DOCUMENTS, filter(scores.__getitem__, scores), key=scores.__getitem__)
    if meaning:
        nearest = nlargest(_NEAR_DOCUMENTS, scores, key=lambda id: by_words.score(id, meaning.bonus(id)))
        best += [id for id in nearest if id not in best]
    judge, chunks = Judge(sought, len(index.lookup.ids)), talk_chunks(index.segments, sought, best)
    leading = max((scores[id] - by_words.bonus(id) for id in best), default=0) or 1
    sources, near_messages = [], set[tuple[str, int]]()
    for id, places in zip(best, by_words.places(best), strict=True):
        in_tools = [place for place in places[:1] if place.field not in (*TALK, THINKING)]
        near = meaning.places(id)[:_NEAR_PLACES] if meaning else []
        passages = _read(index, id, chunks[id], in_tools, near)
        turns = turns_of(one and one._replace(text=redact(id, one.text)) for one in passages)
        weight = 1 if id in by_words.pasted else (scores[id] / leading) ** _BY_DOCUMENT
        answers = [answer._replace(score=answer.score * weight) for answer in judge.answers(turns)]
        fit = 1 if id in by_words.pasted else _fit(judge, answers, index.item(id)["project"])
        sources.append(Source(id, turns, answers, fit))
        located = snippets.located_in(near, partial(index.passages, id))
        near_messages |= {(id, passage.message) for _, passage, _ in located}
    if meaning:
        sources = with_meaning(sources, near_messages, meaning.nearness)
    unsaid = [one.word for one in sought if not any(part.talk and own for part, own in one.positions.items())]
    return Evidence(sources, [text[word.start : word.end] for word in unsaid], by_words.ranking.corrections)


def _meaning(index: IndexReader, question: str) -> "Meaning | None":
    """None without the extra `semantic` or its model."""
    try:
        from exporter.search.meaning import meaning_at_hand

        return meaning_at_hand(index, question)
    except ConvexportError:
        return None


def _read(
    index: IndexReader, id: str, chunks: list[TalkChunk], in_tools: list[Place], near: list[Place]
) -> list[Passage | None]:
    """The talk that is worth reading, with None for each gap. An error's line stands where it came up."""
    pages = {place.number // CHUNKS_OF_PAGE for place in in_tools}
    beside = [chunk for chunk in chunks if chunk.number // CHUNKS_OF_PAGE in pages]
    chosen = [chunk for chunk in chunks if any(place.chunk == chunk.name for place in near)]
    passages = read_talk(index, id, chunks, chosen + strongest(chunks, _WORDS_READ) + strongest(beside, _WORDS_READ))
    for _, passage, position in snippets.located_in(in_tools, lambda chunk: index.passages(id, chunk)):
        earlier = [number for number, one in enumerate(passages, 1) if one and one.message <= passage.message]
        line = snippets.line_at(passage.text, position, is_prose=False)
        passages.insert(max(earlier, default=0), passage._replace(text=line))
    return passages


def _fit(judge: Judge, answers: list[Answer], project: str) -> float:
    """The project's own name tells nothing, though it is a rare word in an archive of many projects."""
    named = judge.tally(project).counts
    weights = [0 if count and not all(named) else weight for weight, count in zip(judge.weights, named, strict=True)]

    def share(some: Iterable[Answer]) -> float:
        has = map(any, zip(*(answer.has for answer in some), strict=True))
        return sum(compress(weights, has)) / sum(nlargest(_ENOUGH_WORDS, weights))

    in_turns = (_SCATTERED * share(own) for _, own in groupby(answers, key=lambda answer: answer.turn))
    return min(max([0, *(share([answer]) for answer in answers), *in_turns]), 1)
