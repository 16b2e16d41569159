"""A text with the places of its labelled secrets."""

import hashlib
from dataclasses import dataclass, field


@dataclass
class Sample:
    name: str
    text: str
    secrets: dict[tuple[int, int], str] = field(default_factory=dict)
    """Each one's start and end, with its label."""
    key: str = ""
    project: str = ""
    """The files of one project share a style, so they fall in the same half."""
    uncounted: list[tuple[int, int]] = field(default_factory=list)
    """Labelled too, so that a find there is no false alarm."""

    @property
    def half(self) -> str:
        return "held-out" if hashlib.sha256((self.project or self.name).encode()).digest()[0] % 2 else "tuning"
