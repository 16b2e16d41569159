"""An archive's folder: finding, creating, opening and locking it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from exporter import files, settings
from exporter.archive import local_settings
from exporter.archive.entry import Entry
from exporter.archive.location import CACHE, DOCUMENTS, MARK, NOTES, TALK
from exporter.archive.version import FORMAT, check_format, raise_format
from exporter.errors import ConvexportError
from exporter.model import Conversation, Memory

if TYPE_CHECKING:
    from exporter.archive.reading import Reading

FORGOTTEN = "forgotten"
_WRITTEN_ANEW = "written-anew"
FOLDERS = ("conversations", "memories", TALK, "assets", FORGOTTEN, "manifest", "raw", "site")
_GIT_FILES = {
    ".gitignore": ["/raw/", "/site/", "/.cache/", "/site.local.toml", f"*{files.TEMPORARY}", local_settings.IGNORED],
    ".gitattributes": [
        "* -text",
        "/README.md merge=union",
        "/README.*.md merge=union",
        "/conversations/*/README.md merge=union",
        "/conversations/*/README.*.md merge=union",
        "/talk/** merge=union",
        "/notes/** merge=union",
    ],
}


class ArchiveFolder:
    def __init__(self, root: Path) -> None:
        """Open an archive that exists."""
        if not (root / MARK).is_file():
            raise ConvexportError(f"{root} is not an archive. Run `convexport build`, or name another with --out.")
        check_format(root)
        self.root = root
        self.cache = root / CACHE
        local_settings.bring_back(root)
        self.settings = settings.load_settings(root)
        self.raw = Path(os.path.normpath(root / os.path.expanduser(self.settings.raw_dir)))
        inside = self.raw.relative_to(root).parts[:1] if self.raw.is_relative_to(root) else ("raw",)
        if root.is_relative_to(self.raw) or inside[0] in {*FOLDERS, NOTES, CACHE, ".git"} - {"raw"}:
            raise ConvexportError(f"raw_dir is {self.raw}, but the unredacted raw copies need a folder of their own.")

    @classmethod
    def create(cls, root: Path) -> "ArchiveFolder":
        """Open an archive, or mark a new folder as one."""
        if not (root / MARK).exists():
            _refuse_foreign(root)
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (root / MARK).exists() or not (root / MARK).stat().st_size:
            (root / MARK).write_bytes(f"format = {FORMAT}\n".encode())
        return cls(root)

    def set_up(self, machine: str | None) -> None:
        """Under the lock: write the settings and git's files where missing, and settle the machine's name."""
        from exporter.archive.repository import ignore_line

        root = self.root
        raise_format(root)
        if not (root / settings.SHARED).exists():
            self.note_written_anew([settings.SHARED])
            files.write(root / settings.SHARED, new_settings())
        for name, lines in _GIT_FILES.items():
            _add_lines(root / name, lines)
        if self.raw.is_relative_to(root):
            _add_lines(root / ".gitignore", [ignore_line(f"{self.raw.relative_to(root).as_posix()}/")])
        self.settings = settings.load_settings(root)
        saved = self.settings.machine or _save_machine(root / settings.LOCAL, machine)
        self.settings.machine = machine or saved
        self.raw.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.raw.resolve().is_relative_to(root.resolve()):
            local_settings.shield(self.raw)
        local_settings.keep(root, self.raw)

    def is_own(self, item: str) -> bool:
        """Whether this machine archived the item of this name, under today's machine name or another."""
        from exporter.archive.names import folder_name

        machine = item.partition("/")[0]
        return machine == folder_name(self.settings.machine) or (self.raw / machine).is_dir()

    def forgotten(self) -> set[str]:
        folder = self.root / FORGOTTEN
        return set(os.listdir(folder)) if folder.is_dir() else set()

    def note_written_anew(self, names: list[str]) -> None:
        """Ids, or the settings file. What git has of them may hold edits that a build could not bring back."""
        from exporter.archive.repository import Repository

        if names and (repository := Repository.around(self.root)):
            _add_lines(repository.own_file(_WRITTEN_ANEW), names)

    @contextmanager
    def written_anew(self) -> Iterator[set[str]]:
        """What `note_written_anew` was told. It is dropped once the caller has dealt with it."""
        from exporter.archive.repository import Repository

        repository = Repository.around(self.root)
        file = repository.own_file(_WRITTEN_ANEW) if repository else None
        yield set(file.read_text("utf-8").split()) if file and file.exists() else set()
        if file:
            file.unlink(missing_ok=True)

    def load(self, entry: Entry) -> Conversation | Memory:
        return self.reading(entry).whole()

    def reading(self, entry: Entry) -> "Reading":
        from exporter.archive.reading import Reading  # listings don't need the reader

        return Reading(self.root, entry)

    @contextmanager
    def locked(self, waiting: Callable[[], None] = lambda: None) -> Iterator["ArchiveFolder"]:
        """One writer at a time. A second calls `waiting` and waits."""
        from filelock import FileLock, Timeout

        from exporter.archive import staging

        with suppress(OSError):  # it may be another account's folder, or on a disk without permissions
            if (mode := self.root.stat().st_mode) & 0o077:
                self.root.chmod(mode & ~0o077)
        self.cache.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(self.cache / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            waiting()
            lock.acquire()
        try:
            if (former := self.cache / _WRITTEN_ANEW).exists():  # format 2 kept it there
                self.note_written_anew(former.read_text("utf-8").split())
                former.unlink()
            if (self.root / staging.FOLDER).exists():  # the last writer was killed, or failed
                self._remove_temporary_files()
                staging.recover(self.root)
            (self.root / staging.FOLDER).mkdir(exist_ok=True)  # a killed build's workers outlive it by a moment
            yield self
            staging.recover(self.root)
        finally:
            lock.release()

    def _remove_temporary_files(self) -> None:
        pattern = f".*{files.TEMPORARY}"
        below = (file for name in (*FOLDERS, NOTES, CACHE) for file in (self.root / name).rglob(pattern))
        for file in [*self.root.glob(pattern), *self.raw.glob(pattern), *below]:
            file.unlink(missing_ok=True)


def _refuse_foreign(root: Path) -> None:
    """A build prunes some folders, so it must not adopt any that it did not make."""
    if root.exists() and not root.is_dir():
        raise ConvexportError(f"{root} is a file. Name a folder with --out.")
    if local_settings.has_spare(root):
        return
    for name in (*FOLDERS, CACHE):
        if (root / name).exists():
            raise ConvexportError(f"{root} is not an archive, and already holds {name}/. Name a new folder with --out.")


def has_own_ignore_rules(root: Path) -> bool:
    """Whether the user has written rules for git that could name a conversation."""
    rules = (root / ".gitignore").read_text("utf-8-sig", "replace").split("\n")
    below = (root.glob(f"{top}/{depth}.gitignore") for top in DOCUMENTS for depth in ("", "*/", "*/*/"))
    return not {"", *_GIT_FILES[".gitignore"]}.issuperset(rules) or any(next(found, None) for found in below)


def new_settings() -> bytes:
    """The defaults, with this machine's time zone where it has a name."""
    from tzlocal import get_localzone

    text = files.shipped(settings.SHARED).read_bytes()
    with suppress(LookupError, ValueError):
        if (name := getattr(get_localzone(), "key", None)) not in (None, "local", "Etc/UTC"):
            text = text.replace(b'timezone = "UTC"', f'timezone = "{name}"'.encode())
    return text


def _add_lines(path: Path, lines: list[str]) -> None:
    text = path.read_bytes() if path.exists() else b""
    try:
        if text:
            files.read_text(path)  # git would pass over the rules of a file in UTF-16 without a word
    except ValueError as error:
        raise ConvexportError(f"{path}: {error}. Correct it and try again.") from None
    if missing := [line.encode() for line in lines if line.encode() not in text.splitlines()]:
        files.write(path, b"\n".join([*([text.removesuffix(b"\n")] if text else []), *missing, b""]))


def _save_machine(path: Path, machine: str | None) -> str:
    """The name is saved because host names change, on macOS with every network."""
    import socket

    import tomli_w

    machine = machine or socket.gethostname().partition(".")[0] or "machine"
    text = files.read_text(path) if path.exists() else ""
    if "machine" in settings.read_table(path):
        import tomlkit

        document = tomlkit.parse(text)
        document["machine"] = machine
        text = tomlkit.dumps(document)
    else:
        text = "# This machine's own settings. Never committed.\n" + tomli_w.dumps({"machine": machine}) + text
    files.write(path.resolve(), text.encode(), 0o600)
    return machine
