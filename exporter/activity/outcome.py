"""What came of a conversation, in a few sentences of its own."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

ROOM = 320
"""An outcome has about so many characters."""
_ROOM_OF_EACH = 200
_FIRST = 1.3
_WORD = re.compile(r"[^\W\d_]{4,}")
_WORTH_ADDING = 0.8


class Exchange(Struct, array_like=True):
    """One thing that the person said, and what the agent made of it. All texts are plain and on one line."""

    message: int
    time: str | None
    asked: str
    """Empty for a go-ahead or a chore such as "commit this"."""
    decides: bool = False
    """The person chose, or turned something down."""
    about: str = ""
    """The question or proposal that they answered."""
    result: list[str] = []
    """The sentences of the agent's last reply that tell the result."""
    result_at: int = 0
    weight: float = 0.0
    is_deed: bool = False
    """The result opens with what was done, as in "Added a flag for …", so it makes sense after any other."""


class Turn(Struct, array_like=True):
    """An exchange as far as one stretch has it, with all that its weight is worked out from."""

    exchange: Exchange
    goes_on: bool
    """It began in an earlier stretch."""
    edits: int
    calls: int
    is_chore: bool
    reply_length: int = 0
    worth: float = 0.0
    """From 0 to 1: how well its result stands alone."""


class Outcome(Struct, array_like=True, frozen=True):
    text: str
    message: int


def outcome_of(exchanges: Sequence[Exchange], title: str) -> Outcome | None:
    """The result of a weighty exchange that fits the title, and the weightiest later deed if it is worth adding.

    The last reply seldom tells what came of a conversation, since most end in chores.
    """
    told, topic = [one for one in exchanges if one.result], stems(title)
    if not told:
        return None
    scores = [one.weight * (1 + _fit(one, topic)) * (_FIRST if one is told[0] else 1) for one in told]
    first, *later = told[scores.index(max(scores)) :]
    second = max((one for one in reversed(later) if one.is_deed), key=lambda one: one.weight, default=None)
    if second is None or second.weight < first.weight * _WORTH_ADDING:
        return Outcome(" ".join(first.result), first.result_at)
    both = dict.fromkeys([*fitted(first.result, _ROOM_OF_EACH), *fitted(second.result, _ROOM_OF_EACH // 2)])
    return Outcome(" ".join(both), first.result_at)


def stems(text: str) -> set[str]:
    """The starts of its longer words, by which two texts can be seen to share a topic."""
    return {word[:5] for word in _WORD.findall(text.lower())}


def _fit(exchange: Exchange, topic: set[str]) -> float:
    """From 0 to 1, which takes three of the topic's words."""
    return min(len(topic & stems(" ".join(exchange.result))) / 3, 1) if topic else 0


def fitted(sentences: Iterable[str], room: int) -> list[str]:
    """The first that fit the room together, or the first alone."""
    chosen: list[str] = []
    for sentence in sentences:
        if chosen and len(" ".join([*chosen, sentence])) > room:
            break
        chosen.append(sentence)
    return chosen
