"""The raw copies of one item: byte-exact, compressed, readable by their owner only."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import zstandard
from msgspec import Struct

from exporter import files
from exporter.archive.manifest import Copy

CHUNK = 8 << 20
_LEVEL = 3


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
        self._folder = raw / folder / self._item[:2]

    def path(self, copy: Copy) -> Path:
        return self._folder / f"{self._item}-{copy.sha256[:16]}.zst"

    def capture(self, path: str, chunks: Iterator[bytes], earlier: Iterable[Copy], recheck: bool = False) -> Captured:
        """Keep these bytes, in one pass and without holding a large file."""
        prefixes = _Prefixes(earlier)
        head, more = next(chunks, b""), next(chunks, b"")
        if not more:
            prefixes.add(head)
            copy = prefixes.finish(path)
            if not self._has(copy, recheck):
                self._keep(self._compress([head]), copy)
            return Captured(copy, prefixes.found, head)
        temporary = self._compress(map(prefixes.add, chain((head, more), chunks)))
        copy = prefixes.finish(path)
        if self._has(copy, recheck):
            temporary.unlink()
        else:
            self._keep(temporary, copy)
        return Captured(copy, prefixes.found, None)

    def open(self, copy: Copy) -> IO[bytes]:
        reader: Any = zstandard.ZstdDecompressor().stream_reader(self.path(copy).open("rb"), closefd=True)
        return io.BufferedReader(reader, 1 << 18)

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
        with self.path(copy).open("r+b") as file:
            os.fsync(file.fileno())

    def _has(self, copy: Copy, recheck: bool) -> bool:
        return self.is_intact(copy) if recheck else self.path(copy).exists()

    def _compress(self, chunks: Iterable[bytes]) -> Path:
        temporary = self._top / f".{os.getpid()}{files.TEMPORARY}"
        try:
            with open(temporary, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                compressor = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compressobj()
                file.writelines(map(compressor.compress, chunks))
                file.write(compressor.flush())
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        return temporary

    def _keep(self, temporary: Path, copy: Copy) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        os.replace(temporary, self.path(copy))


def prepare(raw: Path) -> None:
    """Make the folder, and clear what a killed build left in it."""
    raw.mkdir(mode=0o700, parents=True, exist_ok=True)
    for leftover in raw.glob(f".*{files.TEMPORARY}"):
        leftover.unlink()


class _Prefixes:
    """Hashes a stream, and on the way finds which earlier copies are its beginning."""

    def __init__(self, earlier: Iterable[Copy]) -> None:
        self._waiting = sorted(earlier, key=lambda copy: -copy.size)
        self._digest = hashlib.sha256()
        self._size = 0
        self.found: set[Copy] = set()

    def add(self, chunk: bytes) -> bytes:
        rest = memoryview(chunk)
        while self._waiting and (needed := self._waiting[-1].size - self._size) <= len(rest):
            self._digest.update(rest[:needed])
            self._size, rest, copy = self._size + needed, rest[needed:], self._waiting.pop()
            if self._digest.hexdigest() == copy.sha256:
                self.found.add(copy)
        self._digest.update(rest)
        self._size += len(rest)
        return chunk

    def finish(self, path: str) -> Copy:
        return Copy(path, self._digest.hexdigest(), self._size)
