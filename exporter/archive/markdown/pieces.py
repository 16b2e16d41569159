"""A body cut at its markers, so that two versions of it can be compared block by block."""

import re
from collections import Counter
from typing import NamedTuple

from exporter.archive.markdown.reader import ROLES
from exporter.archive.markdown.syntax import MARKER, parse_attributes

TITLE = "title"


class Place(NamedTuple):
    """Which piece it is, in any version of the conversation."""

    key: str
    """Of its message."""
    kind: str
    name: str
    """A call's id, or a note's text."""
    number: int


def pieces(bodies: list[str]) -> dict[Place, str]:
    """In order. Each body starts with a `TITLE` piece, and joining the texts gives the bodies again."""
    found, seen, key = {}, Counter[tuple[str, str, str]](), ""
    for number, body in enumerate(bodies):
        title, *others = re.split(f"(?=\n{MARKER})", body)
        found[Place("", TITLE, "", number)] = title
        for text in others:
            line, _, content = text.removeprefix(f"\n{MARKER}").partition("\n")
            kind, *words = line.split(" ")
            attributes = parse_attributes(words)
            key = attributes.get("key", "") if kind in ROLES else key
            name = content.strip() if kind == "note" else attributes.get("id", "")
            found[Place(key, kind, name, seen[key, kind, name])] = text
            seen[key, kind, name] += 1
    return found


def bodies_of(found: dict[Place, str]) -> list[str]:
    bodies: list[list[str]] = []
    for place, text in found.items():
        if place.kind == TITLE:
            bodies.append([])
        bodies[-1].append(text)
    return ["".join(texts) for texts in bodies]
