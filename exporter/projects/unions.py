"""Sorts names into groups, from the pairs that belong together."""

from collections import defaultdict
from collections.abc import Iterable


def groups_of(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The order of the pairs makes no difference to the result."""
    neighbours = defaultdict(set)
    for one, other in pairs:
        neighbours[one].add(other)
        neighbours[other].add(one)
    groups = []
    for first in sorted(neighbours):
        group, waiting = set(), [first]
        while waiting:
            if (name := waiting.pop()) in neighbours:
                group.add(name)
                waiting += neighbours.pop(name)
        if group:
            groups.append(sorted(group))
    return groups
