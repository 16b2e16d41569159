"""Files that a worker has written aside. The main process puts them in place, in an order that no race decides."""

import os
from pathlib import Path

from msgspec import Struct

from exporter import files

FOLDER = ".cache/staged"


class Staged(Struct):
    name: str
    """Unique among those that wait at the same time."""
    writes: dict[str, str] = {}
    """From the path that a file will have to where it waits, both relative to the archive."""
    removals: list[str] = []

    def write(self, root: Path, path: str, data: bytes) -> None:
        waiting = self.writes.setdefault(path, f"{FOLDER}/{self.name}-{len(self.writes)}")
        (root / waiting).write_bytes(data)

    def commit(self, root: Path) -> None:
        """Removals come last: killed in between, the archive holds something twice rather than not at all."""
        for path, waiting in self.writes.items():
            try:
                os.replace(root / waiting, root / path)
            except OSError:  # no such folder yet, or one that is linked to another disk
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                _move(root / waiting, root / path)
        for path in self.removals:
            if path not in self.writes:
                files.remove(root / path, root)

    def discard(self, root: Path) -> None:
        for waiting in self.writes.values():
            (root / waiting).unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except OSError:
        files.write(target, source.read_bytes())
        source.unlink()
