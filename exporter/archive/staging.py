"""Files that a worker has written aside. The main process puts them in place, in an order that no race decides."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json

from exporter import files
from exporter.archive.hashes import short_hash
from exporter.archive.location import CACHE
from exporter.archive.names import part_number

FOLDER = f"{CACHE}/staged"
_JOURNAL = f"{FOLDER}/journal"
_OWN_PATH = re.compile(rf"(conversations|memories|assets|manifest|forgotten|{FOLDER})/[^\\]+")


class Staged(Struct):
    name: str
    """Unique among those that wait at the same time."""
    writes: dict[str, str] = {}
    """From the path that a file will have to where it waits, both relative to the archive."""
    removals: list[str] = []

    def write(self, root: Path, path: str, data: bytes) -> None:
        # With the process's id, so that it never meets a file of a killed build's last worker.
        waiting = f"{FOLDER}/{self.name}-{os.getpid()}-{short_hash(path.encode())}"
        (root / self.writes.setdefault(path, waiting)).write_bytes(data)

    def remove(self, root: Path, path: str) -> None:
        """A later `write` to the path wins."""
        if waiting := self.writes.pop(path, None):
            (root / waiting).unlink()
        self.removals.append(path)

    def commit(self, root: Path, is_new: bool = False) -> None:
        """A change to several Markdown files is noted first, so that `recover` can finish it after a kill.

        Only a change that replaces or removes a file waits for the disk, so a first build never does.
        Nor does one to a document that `is_new` in this build: its files hold nothing that the source lacks.
        """
        several = sum(path.endswith(".md") for path in (*self.writes, *self.removals)) > 1
        if not is_new and (self.removals or any((root / path).exists() for path in self.writes)):
            files.flush([root / waiting for waiting in self.writes.values()])
        if several:
            files.write(root / _JOURNAL, json.encode(self))
        try:
            self._land(root, is_new)
        except PermissionError:  # trying it again would stop every later build, and the order has lost nothing
            (root / _JOURNAL).unlink(missing_ok=True)
            raise
        if several:
            (root / _JOURNAL).unlink()

    def _land(self, root: Path, is_new: bool = False) -> None:
        """In an order that loses nothing even without the journal: later parts, the manifest, and removals last."""
        for path, waiting in sorted(self.writes.items(), key=lambda pair: _landing_order(pair[0])):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            try:
                files.replace(root / waiting, root / path)
            except PermissionError:
                raise
            except OSError:  # the folder is linked to another disk
                files.write(root / path, (root / waiting).read_bytes())
                (root / waiting).unlink()
        going = [path for path in self.removals if path not in self.writes]
        if going and not is_new:
            files.flush([root / path for path in self.writes])
        for path in going:
            files.remove(root / path, root)

    def discard(self, root: Path) -> None:
        for waiting in self.writes.values():
            (root / waiting).unlink(missing_ok=True)


def recover(root: Path) -> None:
    """Finish the change that a killed build was putting in place, and drop whatever else it had staged."""
    with suppress(FileNotFoundError, ValueError):
        staged = json.decode((root / _JOURNAL).read_bytes(), type=Staged)
        paths = [*staged.writes, *staged.writes.values(), *staged.removals]
        if all(_OWN_PATH.fullmatch(path) and ".." not in path.split("/") for path in paths):  # the cache may be a copy
            staged.removals = [path for path in staged.removals if path not in staged.writes]
            staged.writes = {path: waiting for path, waiting in staged.writes.items() if (root / waiting).exists()}
            staged._land(root)
    shutil.rmtree(root / FOLDER, ignore_errors=True)


def _landing_order(path: str) -> tuple[bool, bool, int]:
    return path.startswith("manifest/"), not path.startswith("assets/"), -part_number(path)
