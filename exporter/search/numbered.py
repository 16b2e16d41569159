"""The numbers that an agent puts before the lines of a file that it read. They are neither searched nor stored."""

import re
from typing import NamedTuple

_NUMBER = re.compile(r"\n *+([0-9]++)(?:→|\t| ?\| ?|: )".encode())  # in bytes, since an arrow doubles a `str`
_HEADER = 400  # bytes of the agent's own that may stand before the file


class Numbers(NamedTuple):
    """Of lines that are numbered in a row."""

    skipped: int
    """The lines before the first that has a number."""
    first: int
    lines: int

    def column(self, lines: int) -> str:
        """For so many lines of the text, one to a line."""
        numbered = range(self.first, self.first + min(self.lines, lines - self.skipped))
        return "\n" * self.skipped + "\n".join(map(str, numbered))


def without_numbers(text: str) -> tuple[str, Numbers | None]:
    """The text stays as it is unless its numbers count up line by line, so that none is lost."""
    opening = _NUMBER.search(b"\n" + text[:_HEADER].encode())
    if not opening or len(opening[1]) > 9 or "\x1b" in text:
        return text, None
    data = b"\n" + text.encode()
    bare, count = _NUMBER.subn(b"\n", data)
    numbers = Numbers(data.count(b"\n", 0, opening.start()), int(opening[1]), count)
    last = data.rsplit(b"\n", data.count(b"\n") - numbers.skipped - count + 1)[1]
    closing = _NUMBER.match(b"\n" + last)
    if not closing or closing[1].lstrip(b"0") != b"%d" % (numbers.first + count - 1):
        return text, None
    return bare[1:].decode(), numbers


def bare_start(start: str) -> str:
    """The start of a text of which `without_numbers` took the numbers, without them too."""
    return _NUMBER.sub(b"\n", b"\n" + start.encode())[1:].decode()
