"""The values that a script's expressions have while it is read: plain ones, or unknown ones with their origin."""

import re
from collections import ChainMap
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from msgspec import Struct
from tree_sitter import Node

MOST_NODES = 20_000
_LONGEST_TEXT = 1 << 22
_LITERAL_PATTERN = re.compile(r"/([\w '\"`]+)/g")


class Label(Struct, frozen=True):
    """The words that a script prints before a command's `exit_code` or `session_id`."""

    words: str
    field: str


class Unknown(Struct, frozen=True):
    steps: frozenset[int] = frozenset()
    """The calls whose answers it depends on."""
    labels: tuple[Label, ...] = ()
    field: str = ""
    """The name of the field of an answer that it is, such as `exit_code`."""
    members: "dict[str, Unknown]" = {}
    """For the JSON of an object: what stands under each key."""

    @property
    def step(self) -> int | None:
        """The call that it tells of, if that is a single one."""
        return min(self.steps) if len(self.steps) == 1 and min(self.steps) >= 0 else None


class Pattern(Struct):
    """A regular expression, as it is written."""

    source: str


class Function(Struct):
    node: Node
    scope: ChainMap[str, Any]


class TooLongError(Exception):
    pass


def member_of(owner: Any, name: Any) -> Any:
    if isinstance(owner, dict) and isinstance(name, str) and name in owner:
        return owner[name]
    if isinstance(owner, list) and name == "length":
        return len(owner)
    if isinstance(owner, list) and isinstance(name, int) and 0 <= name < len(owner):
        return owner[name]
    return Unknown(depending([owner, name]).steps, field=name if isinstance(name, str) else "")


def _leaves(values: Iterable[Any]) -> list[Any]:
    """All that stands in these values, however deep in lists and objects."""
    found = list(values)
    for value in found:
        found += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(found) > MOST_NODES:
            raise TooLongError
    return found


def is_known(value: Any) -> bool:
    return not any(isinstance(leaf, Unknown | Function | Pattern) for leaf in _leaves([value]))


def depending(values: Iterable[Any]) -> Unknown:
    unknown = [leaf for leaf in _leaves(values) if isinstance(leaf, Unknown)]
    labels = dict.fromkeys(label for one in unknown for label in one.labels)
    return Unknown(frozenset(step for one in unknown for step in one.steps), tuple(labels))


def replaced(text: str, old: str | Pattern, new: str) -> str | Unknown:
    """What `replaceAll` gives, with which scripts quote a shell's arguments. A pattern must be plain letters."""
    if isinstance(old, Pattern):
        old = literal[1] if (literal := _LITERAL_PATTERN.fullmatch(old.source)) else ""
    if not old or "$" in new or text.count(old) * len(new) > _LONGEST_TEXT:
        return Unknown()
    return text.replace(old, new)


def concatenated(parts: list[Any]) -> str | Unknown:
    if all(type(part) in (str, int) for part in parts):
        if sum(len(str(part)) for part in parts) > _LONGEST_TEXT:
            raise TooLongError
        # An escaped emoji comes as two halves.
        return "".join(map(str, parts)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    labels = [
        Label(words, value.field)
        for words, value in pairwise(parts)
        if isinstance(words, str) and words.strip() and isinstance(value, Unknown)
        if value.field in ("exit_code", "session_id")
    ]
    return depending([*parts, Unknown(labels=tuple(labels))])
