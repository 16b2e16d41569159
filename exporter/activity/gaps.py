"""What a sum of costs is known to leave out, and how that is said."""

from collections.abc import Iterable

from msgspec import Struct

from exporter.activity.amounts import counted
from exporter.activity.days import Day


class Gaps(Struct):
    unpriced: list[str] = []
    """The models that have no known price."""
    lacking_tokens: list[str] = []
    """The ids of the conversations whose agents recorded only some of their tokens, or none."""

    def __bool__(self) -> bool:
        return bool(self.unpriced or self.lacking_tokens)

    def __str__(self) -> str:
        sentences = []
        if self.unpriced:
            sentences.append(f"No price is known for {', '.join(self.unpriced)}.")
        if self.lacking_tokens:
            conversations = counted(len(self.lacking_tokens), "conversation")
            sentences.append(f"Some or all tokens of {conversations} were not recorded.")
        return " ".join(sentences)


def gaps_in(days: Iterable[tuple[str, Day]]) -> Gaps:
    """Each day comes with the id of its conversation."""
    unpriced, lacking = set[str](), set[str]()
    for id, day in days:
        unpriced.update(spent.unpriced for spent in day.spent.values() if spent.unpriced)
        if day.lacks_tokens:
            lacking.add(id)
    return Gaps(sorted(unpriced), sorted(lacking))


def all_gaps(each: list[Gaps]) -> Gaps:
    unpriced = {model for gaps in each for model in gaps.unpriced}
    return Gaps(sorted(unpriced), sorted({id for gaps in each for id in gaps.lacking_tokens}))
