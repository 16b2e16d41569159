"""How well each passage of a conversation's talk answers a question.

`static/search-answers.js` in the default theme gives the same scores.
"""

import re
from collections.abc import Container, Iterator, Sequence
from math import log
from typing import NamedTuple

from exporter.search.best import Sought
from exporter.search.passages import TALK, USER
from exporter.search.query import Clause
from exporter.search.reader import IndexReader
from exporter.search.turns import Thought, Turn, read_talk, strongest, talk_chunks, turns_of
from exporter.search.words import rough, terms, words

_RAREST = 3.5
"""A word of one conversation in 33 weighs as much as any rarer one, so weights don't grow with the archive."""
_FEWEST_DOCUMENTS = 20
"""A smaller archive counts as one of so many. In one of two, a word that both have is not yet a common word."""
_SATURATION, _BY_LENGTH = 1.2, 0.4  # BM25's k1 and b
_USUAL_THOUGHT, _USUAL_PROMPT, _USUAL_TURN = 70, 40, 400  # words
_FEWEST_WORDS = 4
"""A shorter thought without a word of the question, such as "Done.", is no answer."""
_WORDS_READ = 8000  # of each hit's talk
_NEIGHBOUR, _TURN, _PROMPT, _TURN_BEFORE = 0.25, 0.6, 0.2, 0.2
_LAST_REPLY, _OPENING, _LATE, _ASKED, _UNDONE = 1.3, 1.3, 0.1, 0.7, 0.5


class Tally(NamedTuple):
    """Of some text."""

    counts: list[int]
    """For each word of the question."""
    words: int


class Answer(NamedTuple):
    score: float
    thought: Thought
    turn: int
    """An index into the turns that were scored."""
    has: list[bool]
    """For each word of the question, whether it stands in the thought, next to it, or in what prompted it."""


class Judge:
    """Scores passages for one question."""

    def __init__(self, sought: list[Sought], documents: int) -> None:
        smallness = log(max((_FEWEST_DOCUMENTS + 1) / (documents + 1), 1))
        self.weights = [min(one.rarity + smallness, _RAREST) for one in sought]
        self._clauses = [one.word.forms for one in sought]
        self._may_begin = re.compile("|".join(re.escape(rough(one.terms[0])[:3]) for one in self._clauses))
        self._seen: set[str] = set()
        self._begun: dict[str, list[int]] = {}
        """For a word that was seen, the clauses that begin with it."""

    def answers(self, turns: list[Turn]) -> Iterator[Answer]:
        """Of the thoughts in order. An answer seldom repeats all of its question, so the words around it count too."""
        before = 0.0
        for number, turn in enumerate(turns):
            tallies = [self.tally(thought.text) for thought in turn.thoughts]
            cues = [own for own, one in zip(tallies, turn.thoughts, strict=True) if _is_cue(one)]
            whole, prompt = self._score(tallies, _USUAL_TURN), self._score(cues, _USUAL_PROMPT)
            scores, last_reply = [self._score([own], _USUAL_THOUGHT) for own in tallies], turn.last_reply
            for index, thought in enumerate(turn.thoughts):
                near = [other for other in (index - 1, index + 1) if 0 <= other < len(tallies)]
                beside = [scores[other] for other in near if turn.thoughts[other].passage is thought.passage]
                score = scores[index] + _NEIGHBOUR * max(beside, default=0) + _TURN * whole + _TURN_BEFORE * before
                if not _is_cue(thought):
                    score += _PROMPT * prompt
                elif not number or "?" in thought.text:  # any other prompt may be a decision
                    score *= _ASKED
                if last_reply and thought.passage is last_reply[0].passage:
                    score *= _LAST_REPLY * (_OPENING if thought is last_reply[0] else 1)
                score *= (1 + _LATE * (number + 1) / len(turns)) * (_UNDONE if thought.passage.fate else 1)
                around = [tallies[index], *(tallies[other] for other in near), *cues[:2]]
                if any(tallies[index].counts) or tallies[index].words >= _FEWEST_WORDS:
                    has = list(map(any, zip(*(one.counts for one in around), strict=True)))
                    yield Answer(score, thought, number, has)
            before = max(whole, before / 2)  # a verdict or a correction has few of the words that began its subject

    def tally(self, text: str) -> Tally:
        counts, found = [0] * len(self._clauses), words(text)
        distinct = set(found)
        for word in distinct - self._seen:
            if self._may_begin.search(rough(word)):
                self._begun[word] = [n for n, clause in enumerate(self._clauses) if _is_term(word, clause, 0)]
        self._seen |= distinct
        for word in distinct & self._begun.keys():
            for number in self._begun[word]:
                clause = self._clauses[number]
                counts[number] += found.count(word) if len(clause.terms) == 1 else _rows(found, word, clause)
        return Tally(counts, len(found))

    def _score(self, tallies: Sequence[Tally], usual: int) -> float:
        """BM25 of some texts together, from 0 to 1."""
        if not tallies:
            return 0
        half = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * sum(one.words for one in tallies) / usual)
        counts = map(sum, zip(*(one.counts for one in tallies), strict=True))
        return sum(w * n / (n + half) for w, n in zip(self.weights, counts, strict=True) if n) / sum(self.weights)


def best_answers(
    index: IndexReader, sought: list[Sought], ids: list[str], fields: Container[int]
) -> dict[str, Thought]:
    """For each of the documents whose talk has to do with the question."""
    judge, found = Judge(sought, len(index.lookup.ids)), {}
    for id, chunks in talk_chunks(index.segments, sought, ids).items():
        turns = turns_of(read_talk(index, id, chunks, strongest(chunks, _WORDS_READ)))
        answers = [one for one in judge.answers(turns) if one.score and one.thought.passage.field in fields]
        if answers:
            found[id] = max(answers, key=lambda answer: answer.score).thought
    return found


def _is_cue(thought: Thought) -> bool:
    """Whether the agent answered it: a prompt, or a line of a tool that the caller put among the talk."""
    return thought.passage.field == USER or thought.passage.field not in TALK


def _is_term(word: str, clause: Clause, index: int) -> bool:
    """A plural of four letters, such as "tags", is too short for the index to take its ending off."""
    wanted, own = clause.terms[index], terms(word)
    if not clause.prefix or index < len(clause.terms) - 1:
        return wanted in own
    return any(one.startswith(wanted) or (len(one) == 3 and f"{one}s" == wanted) for one in own)


def _rows(found: list[str], first: str, clause: Clause) -> int:
    """How often a clause of several terms starts with the word `first`."""
    steps = range(1, len(clause.terms))
    starts = (start for start in range(len(found) - len(steps)) if found[start] == first)
    return sum(all(_is_term(found[start + step], clause, step) for step in steps) for start in starts)
