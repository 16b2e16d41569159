"""A chat with its edits and retries, laid out in a row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping


def walk(parents: Mapping[str, str], times: Mapping[str, float], leaf: str) -> Iterator[tuple[str, bool]]:
    """Each node, and whether it is off the live branch. At a fork, what was abandoned comes first.

    The live branch ends in `leaf`, or failing that in the newest message. Siblings go by time, then as in `parents`.
    """
    children: dict[str | None, list[str]] = defaultdict(list)
    for node in sorted(parents, key=times.__getitem__):
        children[parents[node] if parents[node] in parents else None].append(node)
    if leaf not in parents:
        newest: dict[str, float] = {}
        for node in _descend(parents, children):  # a time may be missing, or earlier than its parent's
            newest[node] = max(times[node], newest.get(parents[node], 0))
        leaf = max(reversed(newest), key=lambda node: (not children[node], newest[node]), default="")
    live = set()
    while leaf in parents and leaf not in live:
        live.add(leaf)
        leaf = parents[leaf]
    for siblings in children.values():
        siblings.sort(key=live.__contains__)
    return ((node, node not in live) for node in _descend(parents, children))


def _descend(parents: Mapping[str, str], children: dict[str | None, list[str]]) -> Iterator[str]:
    """Without recursion, as chains are thousands long. Nodes in a cycle, which no root leads to, come last."""
    seen = set()
    stack = [*reversed(list(parents)), *reversed(children[None])]
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            yield node
            stack += reversed(children[node])
