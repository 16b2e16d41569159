"""Tells aider's own lines from the model's, in a log that has no escaping.

What aider writes ends in two spaces, and a reply is written as it came. Where an editor or a hook has stripped
those spaces, only the prefixes are left to go by.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

Kind = Literal["header", "input", "notice", "reply"]

_HEADER = re.compile(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*")
_PREFIX = re.compile(r"(####|>)(?: |$)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)")
_TOKENS = re.compile(r"> Tokens: [\d.,]+k? sent")
_UNFINISHED = re.compile(r"#{1,4} ?|(?:####|# aider|>).*|# [aide]+|</?[\w-]*")
_BANNER = "> Aider v"


def sections(text: str) -> Iterator[tuple[Kind, str]]:
    """Each stretch of one kind, without its prefixes. A header's text is its time."""
    kind: Kind = "reply"
    held: list[str] = []
    for new, line in _Lines(text).classified():
        if new != kind or new == "header":
            if kind != "reply" or any(map(str.strip, held)):
                yield kind, "\n".join(held).strip("\n")
            kind, held = new, []
        held.append(line)
    if kind != "reply" or any(map(str.strip, held)):
        yield kind, "\n".join(held).strip("\n")


class _Lines:
    def __init__(self, text: str) -> None:
        self._lines = lines = re.sub(r"\r+\n", "\n", text).split("\n")
        self._marked = [line.endswith("  ") and bool(_PREFIX.match(line)) for line in lines]
        self._stripped = self._stripped_lines()
        # The last line has no end while aider writes it. The next build reads it whole.
        lines[-1] = lines[-1].rstrip("\ufffd")
        if _UNFINISHED.fullmatch(lines[-1]) and not (
            self._marked[-1] or self._stripped[-1] or _HEADER.fullmatch(lines[-1])
        ):
            lines[-1] = ""

    def classified(self) -> Iterator[tuple[Kind, str]]:
        lines, at, above = self._lines, 0, ""
        while at < len(lines):
            line, end = lines[at], at + 1
            prefix = _PREFIX.match(line)
            if header := _HEADER.fullmatch(line):
                yield "header", header[1]
                above = ""
            elif prefix and (self._marked[at] or self._stripped[at]):
                yield "notice" if prefix[1] == ">" else "input", line[prefix.end() :].rstrip(" ")
                above = prefix[1]
            elif self._opens_notice(at, above):
                end = end if self._stripped[at] else self._notice_end(at)
                yield "notice", "\n".join(lines[at:end]).removeprefix("> ").rstrip(" ")
                above = ">"
            else:
                end = self._fence_end(at)
                yield "reply", "\n".join(lines[at:end])
                above = ""
            at = end

    def _stripped_lines(self) -> list[bool]:
        """Decided for each run, since aider goes on appending to a file that was stripped."""
        lines, result, stripped = self._lines, list[bool](), True
        starts = [at for at, line in enumerate(lines) if _HEADER.fullmatch(line)]
        for start, end in pairwise([0, *starts, len(lines)]):
            first = next((at for at in range(start, end) if self._marked[at]), end)
            has_banner = any(line.startswith(_BANNER) for line in lines[start:first])
            result += [has_banner or (stripped and first == end)] * (first - start) + [False] * (end - first)
            stripped = first == end and (stripped or has_banner)
        return result

    def _opens_notice(self, at: int, above: str) -> bool:
        """`above` is the prefix of the line before, if that is aider's. An empty line stands before every reply."""
        line, following = self._lines[at], "".join(self._lines[at + 1 : at + 2])
        if _TOKENS.match(line) and following.startswith("Cost: "):
            return True
        return bool(line.strip()) if above == ">" else bool(above) and line.startswith("> ")

    def _notice_end(self, start: int) -> int:
        """A notice of several lines has the prefix on its first line only, and the two spaces on its last."""
        for at in range(start, len(self._lines)):
            if self._marked[at] or _HEADER.fullmatch(self._lines[at]):
                return at
            if self._lines[at].endswith("  ") and self._lines[at][-3:-2].strip():  # not a line of indentation
                return at + 1
        return len(self._lines)

    def _fence_end(self, start: int) -> int:
        """An interrupted reply leaves its fence open, so one counts only if it closes before aider's next line."""
        if opening := _FENCE.fullmatch(self._lines[start]):
            for at in range(start + 1, len(self._lines)):
                line = self._lines[at]
                if self._marked[at] or (self._stripped[start] and _TOKENS.match(line)):
                    break
                if (closing := _FENCE.fullmatch(line)) and closing[1].startswith(opening[1]):
                    return start + 1 if closing[2].strip() else at + 1
        return start + 1
