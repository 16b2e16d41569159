"""The turns of a conversation's talk, read from the index's chunks, so that a huge one is never read whole.

`static/search-answers.js` in the default theme does the same.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from exporter.search.best import Sought
from exporter.search.passages import ASSISTANT, MEMORY, NOTE, PLAN, USER, Passage
from exporter.search.reader import IndexReader
from exporter.search.segment import SegmentReader
from exporter.search.thoughts import thoughts


class Thought(NamedTuple):
    passage: Passage
    """The whole text that it was cut from."""
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end].strip()


class Turn(NamedTuple):
    """What the person said, and all that came before they spoke again. A note or a memory is a turn of its own."""

    thoughts: list[Thought]

    @property
    def prompt(self) -> list[Thought]:
        """Without one that was rewound, if another took its place."""
        said = [thought for thought in self.thoughts if thought.passage.field == USER]
        return [thought for thought in said if not thought.passage.fate] or said

    @property
    def last_reply(self) -> list[Thought]:
        spoken = [one for one in self.thoughts if one.passage.field in (ASSISTANT, PLAN, MEMORY, NOTE)]
        return [one for one in spoken if one.passage is spoken[-1].passage]


class TalkChunk(NamedTuple):
    number: int
    name: str
    words: int
    strength: float
    """How much of the question it has."""


def talk_chunks(
    segments: Sequence[SegmentReader], sought: list[Sought], ids: Collection[str]
) -> dict[str, list[TalkChunk]]:
    """For each of the documents, in order."""
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(sought))
    sizes: dict[str, defaultdict[tuple[int, str], int]] = {id: defaultdict(int) for id in ids}
    for segment in (segment for segment in segments if segment.talk):
        spans = [segment.spans.at(index) for index, id in enumerate(segment.spans.documents) if id in sizes]
        for span in spans:
            sizes[span.document][span.number, span.chunk] += span.end - span.start
        for number, one in enumerate(sought):
            positions = one.positions.get(segment, [])
            for span in spans:
                counts[span.chunk][number] += bisect_left(positions, span.end) - bisect_left(positions, span.start)

    def strength(chunk: str) -> float:
        return sum(one.rarity * count / (count + 1) for one, count in zip(sought, counts[chunk], strict=True))

    return {
        id: [TalkChunk(number, name, words, strength(name)) for (number, name), words in sorted(own.items())]
        for id, own in sizes.items()
    }


def strongest(chunks: list[TalkChunk], room: int) -> list[TalkChunk]:
    """The best one, and the next best while they have at most `room` words in all. Of equal ones, the later."""
    chosen: list[TalkChunk] = []
    for chunk in sorted(chunks, key=lambda chunk: (-chunk.strength, -chunk.number)):
        room -= chunk.words
        if chosen and room < 0:
            break
        chosen.append(chunk)
    return chosen


def read_talk(index: IndexReader, id: str, chunks: list[TalkChunk], chosen: list[TalkChunk]) -> list[Passage | None]:
    """The passages of the chosen chunks, with None for each of the others."""
    return [one for chunk in chunks for one in (index.passages(id, chunk.name) if chunk in chosen else [None])]


def turns_of(passages: Iterable[Passage | None]) -> list[Turn]:
    """None stands for talk that was not read. An empty turn then keeps its two sides from passing for neighbours."""
    turns: list[Turn] = []
    before: Passage | None = None
    for passage in passages:
        if not passage or not before or before.field == NOTE or (passage.field == USER and before.field != USER):
            turns.append(Turn([]))
        if passage:
            turns[-1].thoughts.extend(Thought(passage, *place) for place in thoughts(passage.text))
        before = passage
    return turns
