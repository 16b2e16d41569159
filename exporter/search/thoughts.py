"""Cuts a message into passages that each read as a whole thought.

`static/search-thoughts.js` in the default theme does the same. That is why Markdown is read here by its lines.
"""

import re
from collections.abc import Iterator

ENOUGH, LONGEST = 250, 700
"""In characters. A thought ends at the first good place after `ENOUGH`."""
_FENCE = re.compile(r"[ \t]*(?:```|~~~)")
_HEADING = re.compile(r"#{1,6} |\*\*[^*\n]+\*\*:?$|[-=*_]{3,}$")
_ITEM = re.compile(r"(?:[-*+]|[0-9]+[.)]) |\|")
_LEAD_IN = re.compile(r"[:：]\**$")
_FINER = [re.compile(pattern) for pattern in (r"\n(?![ \t])", r"\n", r"[.!?] +|[。！？]", r" ", r"(?s).{100}")]
"""Where a block that is too long may be cut, the best place first: after an item, a line, a sentence, a word."""


def thoughts(text: str) -> list[tuple[int, int]]:
    """The start and end of each. A heading or a lead-in stays with what follows, code or a list with what precedes."""
    found: list[tuple[int, int]] = []
    leads_on = False
    for start, end in (part for block in _blocks(text) for part in _parts(text, *block)):
        block = text[start:end].strip()
        if not block:
            continue
        is_heading = bool(_HEADING.match(block))
        if found and _belongs(block, is_heading, leads_on, found[-1][1] - found[-1][0]):
            found[-1] = found[-1][0], end
        else:
            found.append((start, end))
        leads_on = bool(_LEAD_IN.search(block)) or (is_heading and "\n" not in block)
    return found


def _belongs(block: str, is_heading: bool, leads_on: bool, so_far: int) -> bool:
    if leads_on:
        return so_far + len(block) <= LONGEST + ENOUGH or so_far < ENOUGH
    if so_far + len(block) > LONGEST:
        return so_far < ENOUGH // 2 and not is_heading
    if is_heading:
        return so_far < ENOUGH // 2
    return so_far < ENOUGH or bool(_FENCE.match(block) or _ITEM.match(block))


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines between blank ones. Code is one block."""
    start, end, is_code = 0, 0, False
    for line in text.split("\n"):
        is_code ^= bool(_FENCE.match(line))
        if not is_code and not line.strip():
            yield start, end
            start = end + len(line) + 1
        end += len(line) + 1
    yield start, len(text)


def _parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST:
        window = text[start : start + min(LONGEST, end - start - ENOUGH // 2)]
        places = ([cut.end() for cut in pattern.finditer(window) if cut.end() > ENOUGH // 2] for pattern in _FINER)
        cut = start + next(filter(None, places))[-1]
        yield start, cut
        start = cut
    yield start, end
