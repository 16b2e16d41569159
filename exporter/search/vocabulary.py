"""Gives each distinct word a code, without making a Python object of each of its occurrences."""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 18
_WIDTH = 16
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


class Vocabulary:
    """A dictionary, behind a hash table in numpy that holds one word of up to 16 bytes in each slot."""

    def __init__(self) -> None:
        self._codes: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._table = np.zeros((1 << _SLOT_BITS, 3), np.uint64)  # the two halves of a word, and its code

    def words(self) -> list[str]:
        """In the order of their codes."""
        return b" ".join(self._codes).decode().split()

    def code(self, text: bytes) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The code of each word, and where it starts. Only spaces part words, and none holds a NUL."""
        data = b" " + text + b" " * _WIDTH
        letters = np.frombuffer(data, np.uint8) != ord(" ")
        edges = np.flatnonzero(letters[1:] != letters[:-1]) + 1
        starts, ends = edges[::2], edges[1::2]
        sizes = ends - starts
        halves = np.ndarray(len(data) - _WIDTH + 1, f"V{_WIDTH}", data, strides=(1,))[starts].view("<u8")
        heads, tails = halves[::2] & _MASKS.take(sizes, mode="clip"), halves[1::2] & _MASKS.take(sizes - 8, mode="clip")
        slots = ((heads * _MIXERS[0] + tails * _MIXERS[1]) >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)

        def looked_up(among: NDArray[np.intp]) -> list[int]:
            return [self._codes[data[a:b]] for a, b in zip(starts[among].tolist(), ends[among].tolist(), strict=True)]

        fits, held = sizes <= _WIDTH, self._table.take(slots, axis=0)
        new = np.flatnonzero(fits & (held[:, 0] == 0))
        first = new[np.unique(slots[new], return_index=True)[1]]
        self._table[slots[first]] = np.array([heads[first], tails[first], looked_up(first)], np.uint64).T
        held[new] = self._table[slots[new]]

        codes = held[:, 2].astype(np.int32)
        others = np.flatnonzero((held[:, 0] != heads) | (held[:, 1] != tails) | ~fits)
        codes[others] = looked_up(others)
        return codes, starts - 1
