"""Printing. Whatever comes from a conversation passes through here, so that it can't steer the terminal."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def safe(text: str) -> str:
    """With control characters made visible. Line ends and tabs stay."""
    return _CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def say(text: str = "") -> None:
    print(safe(text))


def warn(text: str) -> None:
    print(safe(text), file=sys.stderr)


def print_json(value: object) -> None:
    from msgspec import json, to_builtins

    try:
        text = json.encode(value).decode()
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        import json as standard

        text = standard.dumps(to_builtins(value))
    print_encoded(text)


def print_encoded(json_text: str) -> None:
    """With control characters and lone surrogates as escapes."""
    text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
    print(text.encode(errors="backslashreplace").decode())


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def shorten(text: str, room: int) -> str:
    """On one line of at most `room` columns."""
    text = " ".join(text.split())
    if width(text) <= room:
        return text
    text = text[:room]
    while text and width(text) >= room:
        text = text[:-1]
    return text + "…"


def print_table(head: Sequence[str], rows: Iterable[Sequence[str | int]], below: Sequence[str] = ()) -> None:
    """Numbers stand right-aligned. On a terminal, the last column is cut to fit. `below` has a line for each row."""
    body = list(rows)
    numeric = [
        head[column] == "Cost" or any(isinstance(row[column], int) for row in body) for column in range(len(head))
    ]
    cells = [[f"{c:,}" if isinstance(c, int) else " ".join(c.split()) for c in row] for row in (head, *body)]
    widths = [max(width(row[column]) for row in cells) for column in range(len(head))]
    if sys.stdout.isatty():
        import shutil

        widths[-1] = min(widths[-1], max(24, shutil.get_terminal_size().columns - sum(w + 2 for w in widths[:-1])))
    for row, more in zip_longest(cells, ["", *below]):
        row[-1] = shorten(row[-1], widths[-1])
        pads = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        say("  ".join(p + c if right else c + p for c, p, right in zip(row, pads, numeric, strict=True)).rstrip())
        if more:
            say(f"    {shorten(more, sum(widths) + 2 * len(widths) - 6)}")
