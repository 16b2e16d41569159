"""Gives each different word a number. Every word of the history passes here, so most never become a Python object."""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Keys = NDArray[np.uint64]
"""Two numbers for each word: its first 16 bytes, filled up with zeros."""

_SPACE = ord(" ")
_SHORT = 16  # bytes
_MASKS = np.array([[256 ** min(size, 8) - 1, 256 ** max(size - 8, 0) - 1] for size in range(_SHORT + 1)], np.uint64)
_SLOT_BITS = 17
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 by the golden ratio, for Fibonacci hashing


class Vocabulary:
    """A dictionary has the last word. In front of it stands a cache of short words, which numpy can ask in bulk."""

    def __init__(self) -> None:
        self._codes: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._keys = np.zeros((2**_SLOT_BITS, 2), np.uint64)
        self._cached = np.zeros(2**_SLOT_BITS, np.int32)

    def words(self) -> list[str]:
        """In the order of their codes."""
        return [word.decode() for word in self._codes]

    def read(self, text: bytes) -> tuple[NDArray[np.int32], Indexes]:
        """The code of each word, and where it starts. Spaces stand between the words."""
        text = b" " + text + b" " * _SHORT
        in_word = np.frombuffer(text, np.uint8) != _SPACE
        edges = np.flatnonzero(in_word[1:] != in_word[:-1])
        starts, ends = edges[::2] + 1, edges[1::2] + 1
        keys = _keys(text, starts, ends)
        slots = ((keys[:, 0] + keys[:, 1] * _SCATTER) * _SCATTER >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        is_long = ends - starts > _SHORT

        codes = self._cached.take(slots)
        missed = np.flatnonzero(self._lacks(slots, keys) | is_long)
        short = missed[~is_long[missed]]
        taken, first = np.unique(slots[short], return_index=True)
        new = short[first]
        self._keys[taken], self._cached[taken] = keys[new], self._looked_up(text, starts[new], ends[new])

        codes[missed] = self._cached[slots[missed]]
        left = missed[self._lacks(slots[missed], keys[missed]) | is_long[missed]]
        codes[left] = self._looked_up(text, starts[left], ends[left])
        return codes, starts - 1

    def _lacks(self, slots: Indexes, keys: Keys) -> NDArray[np.bool_]:
        differs: NDArray[np.bool_] = self._keys.take(slots, axis=0) != keys
        return differs.view(np.uint16).ravel().astype(bool)  # either of each pair

    def _looked_up(self, text: bytes, starts: Indexes, ends: Indexes) -> list[int]:
        return [self._codes[text[start:end]] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _keys(text: bytes, starts: Indexes, ends: Indexes) -> Keys:
    windows: NDArray[np.void] = np.ndarray(len(text) - _SHORT + 1, f"V{_SHORT}", text, strides=1)  # one at each byte
    keys = windows[starts].view("<u8").reshape(-1, 2)
    keys &= _MASKS.take(ends - starts, axis=0, mode="clip")
    return keys
