"""Derived results of one kind and owner. A result is fresh if it is kept under the key that is asked for."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import json, msgpack

from exporter.archive import store

T = TypeVar("T")


def key_of(*values: object) -> str:
    """The key of a result that is made from these values."""
    try:
        data = json.encode(values)
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        data = ascii(values).encode()
    return hashlib.sha256(data).hexdigest()[:16]


class Results(Generic[T]):
    """With no `root`, nothing is kept. `save` keeps the results that were asked for or put, and drops the others."""

    def __init__(self, root: Path | None, kind: str, shape: type[T], owner: str = "") -> None:
        self._root, self._kind, self._owner, self._decoder = root, kind, owner, msgpack.Decoder(shape)
        self._kept = store.read(root, kind, owner) if root else {}
        self._used: dict[str, bytes] = {}

    def get(self, key: str) -> T | None:
        if key not in self._kept:
            return None
        self._used[key] = self._kept[key]
        return self._decoder.decode(self._kept[key])

    def put(self, key: str, result: T) -> T:
        if self._root:
            with suppress(UnicodeEncodeError):
                self._used[key] = msgpack.encode(result)
        return result

    def drop(self, key: str) -> None:
        self._used.pop(key, None)

    def made(self, key: str, make: Callable[[], T]) -> T:
        """The result under this key. It is made only if none is kept."""
        result = self.get(key)
        return self.put(key, make()) if result is None else result

    def save(self) -> None:
        if self._root:
            new = {key: value for key, value in self._used.items() if self._kept.get(key) != value}
            store.write(self._root, self._kind, self._owner, new, [key for key in self._kept if key not in self._used])
            self._kept = dict(self._used)


def kept(root: Path, kind: str, shape: type[T], key: str = "") -> T:
    """The one result of a kind that has no other. It is empty if none is kept under this key."""
    return Results(root, kind, shape).get(key) or shape()


def keep(root: Path, kind: str, shape: type[T], result: T, key: str = "") -> None:
    results = Results(root, kind, shape)
    results.put(key, result)
    results.save()
