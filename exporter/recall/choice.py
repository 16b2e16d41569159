"""Which passages a reply of `recall` holds: the best that fit its room, each with what it takes to understand it."""

from collections import Counter
from collections.abc import Iterator
from math import log
from typing import NamedTuple

from exporter.search.answers import Answer
from exporter.search.passages import NOTE, USER
from exporter.search.read_documents import Source
from exporter.search.turns import Thought, Turn
from exporter.search.words import words

_CONSIDERED = 120
_LEADING, _TELLING_WORDS, _ALIKE = 4, 25, 0.5
_LEADS, _LEAST = 0.75, 0.4  # of the best score
_FURTHER = 0.94
_REPEAT = 0.7  # of a passage's words
_VERDICT = 240  # characters


class Candidate(NamedTuple):
    score: float
    source: Source
    answer: Answer
    words: frozenset[str]


def candidates(sources: list[Source]) -> list[Candidate]:
    """The best first, without notes. One far behind stays only as the best of a conversation that fits as well."""
    answers = [(source, one) for source in sources for one in source.answers if one.thought.passage.field != NOTE]
    answers.sort(key=lambda pair: -pair[1].score)
    found = [
        Candidate(answer.score, source, answer, frozenset(words(answer.thought.text.lower())))
        for source, answer in answers[:_CONSIDERED]
        if answer.score > 0
    ]
    found = sorted(_with_likeness(found), key=lambda one: -one.score)
    leaders = {one.source.id: one for one in reversed(found) if one.source.fit >= found[0].source.fit}
    kept = [one for one in found if one.score >= _LEAST * found[0].score or one is leaders.get(one.source.id)]
    return sorted(_varied(kept), key=lambda one: -one.score)


def _varied(ranked: list[Candidate]) -> Iterator[Candidate]:
    """Each further passage of a conversation counts less, so that a wordy one does not take all the room."""
    before: Counter[str] = Counter()
    for one in ranked:
        yield one._replace(score=one.score * _FURTHER ** before[one.source.id])
        before[one.source.id] += 1


def _with_likeness(found: list[Candidate]) -> Iterator[Candidate]:
    """Raises those that use the rare words of the leading ones, as a correction of them does."""
    counts, telling = Counter(word for one in found for word in one.words), dict[str, float]()
    for one in (one for one in found[:_LEADING] if one.score >= _LEADS * found[0].score):
        for word in (word for word in one.words if counts[word] > 1):
            telling[word] = telling.get(word, 0) + one.score * log(len(found) / counts[word]) ** 2
    chosen = sorted(telling, key=lambda word: (-telling[word], word))[:_TELLING_WORDS]
    total = sum(telling[word] for word in chosen) or 1
    for one in found:
        likeness = sum(telling[word] for word in chosen if word in one.words) / total
        yield one._replace(score=one.score + _ALIKE * found[0].score * likeness)


def repeats(candidate: Candidate, chosen: list[Candidate]) -> bool:
    """Whether it says little that is not there already. A later one of the same conversation may be a correction."""
    for other in chosen:
        is_later = candidate.source is other.source and candidate.answer.turn > other.answer.turn
        shared = len(candidate.words & other.words)
        if shared == len(candidate.words) or (shared > _REPEAT * len(candidate.words) and not is_later):
            return True
    return False


def with_other_side(candidate: Candidate) -> list[tuple[int, Thought]]:
    """Its thought, and the verdict on a proposal or the proposal before a verdict. Each comes with its turn's index."""
    turns, number, thought = candidate.source.turns, candidate.answer.turn, candidate.answer.thought
    found = [(number, thought)]
    if thought.passage.field == USER and number and len(thought.passage.text) <= _VERDICT:
        found += [(number - 1, proposal) for proposal in turns[number - 1].last_reply[-1:]]
    elif thought in turns[number].last_reply and (verdict := _verdict(turns[number + 1 :])):
        closing = turns[number].last_reply[-1]
        if closing is thought or not closing.text.rstrip("*").endswith(("?", "？")):
            found.append((number + 1, verdict))
        elif len(closing.text) <= _VERDICT:  # without the question, a "no" would seem to answer something else
            found += [(number, closing), (number + 1, verdict)]
    return found


def _verdict(later: list[Turn]) -> Thought | None:
    """What the person said next, if it is short and no command."""
    said = later[0].prompt if later else []
    return said[0] if said and len(said[0].passage.text) <= _VERDICT and said[0].text[0] not in "/!" else None
