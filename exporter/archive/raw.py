"""The raw copies of one item: byte-exact, compressed, readable by their owner only."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

import zstandard
from msgspec import Struct

from exporter import files
from exporter.archive import frames
from exporter.archive.manifest import Copy

CHUNK = 8 << 20
_HELD = "held.txt"


class Captured(Struct):
    copy: Copy
    contains: set[Copy]
    """The earlier copies that its bytes start with."""
    data: bytes | None
    """Its bytes, if they are few."""


class RawCopies:
    def __init__(self, raw: Path, name: str) -> None:
        self._top = raw
        folder, _, self._item = name.rpartition("/")
        self._place = f"{folder}/{self._item[:2]}"
        self._folder = raw / self._place

    def name(self, copy: Copy) -> str:
        """Its file, relative to `raw/`."""
        return f"{self._place}/{self._item}-{copy.sha256[:16]}.zst"

    def path(self, copy: Copy) -> Path:
        return self._top / self.name(copy)

    @property
    def checkpoint(self) -> Path:
        """It lies here because it holds unredacted text, and must go when the copies go."""
        return self._folder / f"{self._item}-checkpoint"

    def true_path(self, copy: Copy) -> str:
        """Where it came from, even if the manifest shows that path redacted."""
        with suppress(OSError, ValueError), self.path(copy).open("rb") as file:
            return frames.origin(file)
        return copy.path

    def on_disk(self) -> list[Copy]:
        """The intact copies, oldest first, as their files tell without a manifest."""
        found = []
        for file in sorted(self._folder.glob(f"{self._item}-*.zst"), key=lambda file: file.stat().st_mtime_ns):
            with suppress(ValueError, zstandard.ZstdError), io.BufferedReader(frames.Reader(file)) as stream:
                digest, size = hashlib.sha256(), 0
                while chunk := stream.read(CHUNK):
                    digest.update(chunk)
                    size += len(chunk)
                copy = Copy("", digest.hexdigest(), size)
                if self.path(copy) == file:
                    found.append(Copy(self.true_path(copy), copy.sha256, size))
        return found

    def remove_all(self, but: Iterable[Copy] = ()) -> None:
        for file in set(self._folder.glob(f"{self._item}-*")) - set(map(self.path, but)):
            files.remove(file, self._top)

    def capture(self, path: str, chunks: Iterator[bytes], earlier: list[Copy], recheck: bool = False) -> Captured:
        """Keep these bytes, in one pass and without holding a large file."""
        prefixes = _Prefixes(earlier)
        head, more = next(chunks, b""), next(chunks, b"")
        if not more:
            piece = prefixes.add(head)
            copy = prefixes.finish(path)
            if not self._has(copy, recheck):
                self._keep(self._compress([piece], path), copy)
            return Captured(copy, prefixes.found, head)
        pieces = map(prefixes.add, chain((head, more), chunks))
        temporary = self._compress(pieces, path, self.path(earlier[-1]) if earlier else None)
        copy = prefixes.finish(path)
        if self._has(copy, recheck):
            temporary.unlink()
        else:
            self._keep(temporary, copy)
        return Captured(copy, prefixes.found, None)

    def open(self, copy: Copy) -> IO[bytes]:
        return io.BufferedReader(frames.Reader(self.path(copy)), 1 << 18)

    def chunks(self, copy: Copy) -> Iterator[bytes]:
        """Its bytes. Raises ValueError, at the latest after the last chunk, if they are not those of the manifest."""
        digest, size = hashlib.sha256(), 0
        try:
            with self.open(copy) as stream:
                while size <= copy.size and (chunk := stream.read(CHUNK)):
                    digest.update(chunk)
                    size += len(chunk)
                    yield chunk
        except zstandard.ZstdError as error:
            raise ValueError(f"the raw copy is damaged ({error})") from None
        if (digest.hexdigest(), size) != (copy.sha256, copy.size):
            raise ValueError("the raw copy does not have the hash in the manifest")

    def is_intact(self, copy: Copy) -> bool:
        try:
            return sum(map(len, self.chunks(copy))) == copy.size
        except (OSError, ValueError):
            return False

    def flush(self, copy: Copy) -> None:
        """Wait until it is on the disk, so that a power cut can't take both it and the copy that it replaces."""
        files.flush([self.path(copy)])

    def _has(self, copy: Copy, recheck: bool) -> bool:
        return self.is_intact(copy) if recheck else self.path(copy).exists()

    def _compress(self, pieces: Iterable[frames.Piece], origin: str, earlier: Path | None = None) -> Path:
        temporary = files.temporary_in(self._top)
        try:
            with open(temporary, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(frames.packed(pieces, origin, earlier))
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        return temporary

    def _keep(self, temporary: Path, copy: Copy) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        files.replace(temporary, self.path(copy))


def read_held(raw: Path) -> set[str]:
    """The copies that this `raw/` has held. The list tells a copy that was lost from one that a clone never had."""
    with suppress(FileNotFoundError):
        return set((raw / _HELD).read_text("utf-8", "replace").split("\n")) - {""}
    return set()


def held_items(raw: Path) -> set[str]:
    """The names of the items that this `raw/` has held copies of."""
    return {_item_of(path) for path in read_held(raw) if path.count("/") == 3}


def update_held(raw: Path, added: set[str], keep: Callable[[str, str], bool]) -> None:
    """The paths are relative to `raw`. `keep` gets each earlier one after the name of its item."""
    before = read_held(raw)
    if (after := {path for path in before if keep(_item_of(path), path)} | added) != before:
        files.write(raw / _HELD, "".join(f"{path}\n" for path in sorted(after)).encode(), 0o600)


def _item_of(name: str) -> str:
    *folders, file = name.split("/")
    return "/".join([*folders[:-1], file.partition("-")[0]])


class _Prefixes:
    """Hashes a stream, and on the way finds which earlier copies are its beginning."""

    def __init__(self, earlier: Iterable[Copy]) -> None:
        self._waiting = sorted(earlier, key=lambda copy: -copy.size)
        self._digest = hashlib.sha256()
        self._size = 0
        self.found: set[Copy] = set()

    def add(self, chunk: bytes) -> frames.Piece:
        rest = memoryview(chunk)
        while self._waiting and (needed := self._waiting[-1].size - self._size) <= len(rest):
            self._digest.update(rest[:needed])
            self._size, rest, copy = self._size + needed, rest[needed:], self._waiting.pop()
            if self._digest.hexdigest() == copy.sha256:
                self.found.add(copy)
        self._digest.update(rest)
        self._size += len(rest)
        return frames.Piece(chunk, self._digest.digest())

    def finish(self, path: str) -> Copy:
        return Copy(path, self._digest.hexdigest(), self._size)
