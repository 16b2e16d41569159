"""Corrects a word that stands nowhere to one that was said."""

from collections.abc import Iterator, Sequence

from exporter.search.positions import counted
from exporter.search.segment import SegmentReader

_ONE_SLIP, _TWO_SLIPS = 5, 9  # the letters that a word needs to be allowed them


def correction(word: str, segments: Sequence[SegmentReader]) -> str | None:
    """The commonest word that is fewest slips away and has the same first letter."""
    if len(word) < _ONE_SLIP or not word.isalpha():
        return None
    talk = [segment for segment in segments if segment.talk]
    known = sorted({one for segment in talk for one in segment.words_starting(word[0])})
    for slips in (1, 2) if len(word) >= _TWO_SLIPS else (1,):
        counts = {
            one: sum(sum(counted(segment, segment.positions(one, False)).values()) for segment in talk)
            for one in known
            if _is_within(word, one, slips)
        }
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
    return None


def _is_within(typed: str, meant: str, slips: int) -> bool:
    if not slips or typed == meant or abs(len(typed) - len(meant)) > slips:
        return typed == meant
    same = 0
    while typed[same : same + 1] == meant[same : same + 1]:
        same += 1
    return any(_is_within(*rests, slips - 1) for rests in _after_a_slip(typed[same:], meant[same:]))


def _after_a_slip(typed: str, meant: str) -> Iterator[tuple[str, str]]:
    """A wrong letter, one too many, one too few, or two swapped."""
    yield from ((typed[1:], meant[1:]), (typed[1:], meant), (typed, meant[1:]))
    if typed[:2] == meant[:2][::-1]:
        yield typed[2:], meant[2:]
