"""The documents that were read for a task, with their scored passages, and how meaning changes those scores."""

from collections.abc import Callable, Container
from heapq import nlargest
from statistics import median_low
from typing import NamedTuple

from exporter.search.answers import Answer
from exporter.search.turns import Turn

FITS, FITS_WELL = 0.5, 0.62
"""Of `Source.fit`."""
NEAR_ENOUGH = 0.6
"""Of `Source.nearness`. Passages on another subject of the same project come close below it."""
_EMBEDDED = 24  # passages, besides those of the nearest messages
_BESIDE_WORDS, _WITHOUT_WORDS = 0.25, 2
"""What the nearest passage gains, in scores of the best by words. Where the words fit, they are the surer guide."""


class Source(NamedTuple):
    """A conversation or memory, as far as it was read."""

    id: str
    turns: list[Turn]
    answers: list[Answer]
    """Their scores can be compared with those of other sources."""
    fit: float
    """From 0 to 1: the most of the task that stands in one place, rare words counting most."""
    nearness: float = 0
    """Of its nearest passage, if meaning was used."""


def with_meaning(
    sources: list[Source], near_messages: Container[tuple[str, int]], nearness_of: Callable[[str], float]
) -> list[Source]:
    """Raises the nearer half of these: the best by words, and the openings of near messages and of their replies."""
    everything = [answer for source in sources for answer in source.answers]
    leading = nlargest(_EMBEDDED, everything, key=lambda answer: answer.score)
    chosen = {answer.thought for answer in leading}
    for source in sources:
        for turn in source.turns:
            near = [one for one in turn.thoughts if not one.start and (source.id, one.passage.message) in near_messages]
            chosen.update(near + turn.last_reply[:1] if near else [])
    if not leading:
        return sources
    nearness = {thought: nearness_of(thought.text) for thought in chosen}
    middle, most = median_low(nearness.values()), max(nearness.values())
    weight = _BESIDE_WORDS if any(source.fit >= FITS for source in sources) else _WITHOUT_WORDS
    unit = weight * (leading[0].score or 1) / ((most - middle) or 1)
    changed = []
    for source in sources:
        own = [nearness.get(answer.thought, -1) for answer in source.answers]
        gains = (unit * max(one - middle, 0) for one in own)
        answers = [one._replace(score=one.score + gain) for one, gain in zip(source.answers, gains, strict=True)]
        changed.append(source._replace(answers=answers, nearness=max(own, default=0)))
    return changed
