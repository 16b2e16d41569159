"""Terminal output as runs of text, with its colours."""

import re
from collections.abc import Iterator

from exporter.search.passages import TERMINAL_CODES
from exporter.site.runs import Runs, joined

_SLAB = 30_000
_STYLES = {1: "bold", 2: "dim", 3: "italic", 4: "underline"}
_ENDS = {22: ("bold", "dim"), 23: ("italic",), 24: ("underline",), 39: ("ansi",), 49: ("back",)}
_GRAPHICS = re.compile(r"\x1b\[([0-9;:]{0,100})m")


def coloured(text: str) -> Runs:
    if "\r" in text:  # a progress bar redraws its line; every state of it is kept
        text = re.sub(r"\r+\n?", "\n", text)
    return joined(_pieces(text)) if "\x1b" in text else [("", text)]


def slabs(runs: Runs) -> list[Runs]:
    """Runs in groups of about equal size, so that a browser lays out only those in view."""
    groups: list[Runs] = [[]]
    room = _SLAB
    for name, text in runs:
        start = 0
        while len(text) - start > room:
            line_end = text.find("\n", start + room, start + room + _SLAB)
            if line_end < 0 and len(text) - start <= room + _SLAB:
                break
            end = line_end + 1 if line_end >= 0 else start + room + _SLAB
            groups[-1].append((name, text[start:end]))
            groups.append([])
            start, room = end, _SLAB
        groups[-1].append((name, text[start:]))
        room = max(room - (len(text) - start), 0)
    return groups


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    style: dict[str, str] = {}
    start = 0
    for code in TERMINAL_CODES.finditer(text):
        if code.start() > start:
            yield " ".join(style.values()), text[start : code.start()]
        start = code.end()
        if graphics := _GRAPHICS.fullmatch(code[0]):
            _apply(style, [int(number or 0) for number in re.split("[;:]+", graphics[1])])
    if text[start:]:
        yield " ".join(style.values()), text[start:]


def _apply(style: dict[str, str], numbers: list[int]) -> None:
    while numbers:
        number = numbers.pop(0)
        layer = "ansi" if number // 10 in (3, 9) else "back"
        if number == 0:
            style.clear()
        elif number in _STYLES:
            style[_STYLES[number]] = _STYLES[number]
        elif number in _ENDS:
            for name in _ENDS[number]:
                style.pop(name, None)
        elif number in (38, 48):
            count = 2 if numbers[:1] == [5] else 4
            style[layer] = f"{layer}{_nearest(numbers[1:count])}"
            del numbers[:count]
        elif number // 10 in (3, 4, 9, 10) and number % 10 < 8:
            style[layer] = f"{layer}{number % 10}"


def _nearest(colour: list[int]) -> int:
    """The basic colour closest to one of 256, or to red, green and blue: the policy allows no inline style."""
    if len(colour) == 1:
        if colour[0] < 16 or colour[0] > 231:
            return colour[0] % 8 if colour[0] < 16 else 7
        cube = colour[0] - 16
        colour = [cube // 36, cube // 6 % 6, cube % 6]
    middle = (max(colour, default=0) + min(colour, default=0)) / 2
    return sum(1 << bit for bit, level in enumerate(colour) if level > middle) or 7
