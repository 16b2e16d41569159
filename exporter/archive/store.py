"""An archive's folder: finding, creating, opening and locking it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from exporter import files, settings
from exporter.archive.entry import Entry
from exporter.archive.version import FORMAT, MARK, check_format
from exporter.errors import ConvexportError
from exporter.model import Conversation, Memory

if TYPE_CHECKING:
    from exporter.archive.loading import Stored

FOLDERS = ("conversations", "memories", "assets", "forgotten", "manifest", "raw", "site")
_GIT_FILES = {
    ".gitignore": ["/raw/", "/site/", "/.cache/", "/site.local.toml", f"*{files.TEMPORARY}"],
    ".gitattributes": ["* -text"],
}


def locate(out: str | Path | None) -> Path:
    """The archive that a command means."""
    if named := out or os.environ.get("CONVEXPORT_OUT"):
        return Path(os.path.abspath(os.path.expanduser(named)))
    here = Path.cwd()
    return next((f for f in (here, *here.parents) if os.path.isfile(f / MARK)), Path.home() / "convexport-archive")


class Archive:
    def __init__(self, root: Path) -> None:
        """Open an archive that exists."""
        if not (root / MARK).is_file():
            raise ConvexportError(f"{root} is not an archive. Run `convexport build`, or name another with --out.")
        check_format(root)
        self.root = root
        self.cache = root / ".cache"
        self.settings = settings.load_settings(root)
        self.raw = Path(os.path.normpath(root / os.path.expanduser(self.settings.raw_dir)))

    @classmethod
    def create(cls, root: Path, machine: str | None = None) -> "Archive":
        """Open an archive to write to it, first making whatever of it is missing."""
        if not (root / MARK).exists():
            _refuse_foreign(root)
            files.write(root / MARK, f"format = {FORMAT}\n".encode())
        archive = cls(root)
        if not (root / settings.SHARED).exists():
            files.write(root / settings.SHARED, files.shipped(settings.SHARED).read_bytes())
        for name, lines in _GIT_FILES.items():
            _add_lines(root / name, lines)
        if not archive.settings.machine:
            archive.settings.machine = _save_machine(root / settings.LOCAL, machine)
        archive.settings.machine = machine or archive.settings.machine
        return archive

    def load(self, entry: Entry) -> Conversation | Memory:
        return self.stored(entry.paths).document

    def stored(self, paths: list[str]) -> "Stored":
        from exporter.archive.loading import load  # YAML is slow to import, and listings don't need it

        return load(self.root, paths)

    @contextmanager
    def locked(self, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """One writer at a time. A second calls `waiting` and waits."""
        from filelock import FileLock, Timeout

        from exporter.archive import staging

        self.cache.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(self.cache / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            waiting()
            lock.acquire()
        try:
            shutil.rmtree(self.root / staging.FOLDER, ignore_errors=True)
            (self.root / staging.FOLDER).mkdir()
            yield
        finally:
            shutil.rmtree(self.root / staging.FOLDER, ignore_errors=True)
            lock.release()


def _refuse_foreign(root: Path) -> None:
    """A build prunes some folders, so it must not adopt any that it did not make."""
    if root.exists() and not root.is_dir():
        raise ConvexportError(f"{root} is a file. Name a folder with --out.")
    for name in (*FOLDERS, ".cache"):
        if (root / name).exists():
            raise ConvexportError(f"{root} is not an archive, and already holds {name}/. Name a new folder with --out.")


def _add_lines(path: Path, lines: list[str]) -> None:
    text = b""
    with suppress(FileNotFoundError):
        text = path.read_bytes()
    if missing := [line.encode() for line in lines if line.encode() not in text.splitlines()]:
        files.write(path, text + b"\n" * (text[-1:] not in b"\n") + b"\n".join(missing) + b"\n")


def _save_machine(path: Path, machine: str | None) -> str:
    """The name is saved because host names change, on macOS with every network."""
    import socket

    import tomli_w

    machine = machine or socket.gethostname().partition(".")[0] or "machine"
    rest = path.read_text("utf-8-sig") if path.exists() else ""
    head = "# This machine's own settings. Never committed.\n" + tomli_w.dumps({"machine": machine})
    files.write(path, (head + rest).encode(), 0o600)
    return machine
