"""A column of line numbers, with those that the stylesheet can count left out."""

from msgspec import Struct

_COUNTED = "".join(f"\n{number}" for number in range(20_000)) + "\n"


class Column(Struct):
    before: str
    """Numbers, one to a line."""
    start: int = 0
    tens: int = 0
    """How many full tens follow, from `(start + 1) * 10` on."""
    after: str = ""


def column(numbers: str) -> Column:
    """`numbers` has one to a line, and an empty line where the text has no number."""
    numbers = numbers.rstrip("\n")
    first, last = numbers.partition("\n")[0], numbers.rpartition("\n")[2]
    if numbers.count("\n") < 20 or not _COUNTED.startswith(f"\n{numbers}\n", _COUNTED.find(f"\n{first}\n")):
        return Column(numbers)
    start, end = int(first) // 10, (int(last) + 1) // 10
    before, after = range(int(first), start * 10 + 10), range(end * 10, int(last) + 1)
    return Column("\n".join(map(str, before)), start, end - start - 1, "\n".join(map(str, after)))
