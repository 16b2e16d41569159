"""A home folder, and the cheap look through it that discovery takes."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, json

from exporter.files import long_path, plain_path
from exporter.sources.common import walk
from exporter.sources.common.notes import Notes, Problem, problem_from

T = TypeVar("T")
Walks = dict[Path, list[tuple[str, set[str]]]]
MAX_DEPTH = 12


class File(Struct, frozen=True):
    path: str
    label: str
    """The path in the manifest: relative to the home, or under `elsewhere/`, with forward slashes."""
    size: int
    mtime_ns: int

    @property
    def name(self) -> str:
        return self.label.rpartition("/")[2]


class Home(Struct):
    path: Path
    variables: Mapping[str, str] = {}
    """The environment. Empty for a home given with `--home`."""
    confined: bool = True
    """Given with `--home`: working directories are looked up inside it only."""

    @classmethod
    def real(cls) -> "Home":
        return cls(Path.home(), dict(os.environ), confined=False)

    def expand(self, path: str) -> Path:
        return self.path / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path)

    def located(self, text: str) -> Path | None:
        """The folder that an agent's settings name. In a home that was copied, they name the place where it lay."""
        path = self.expand(text)
        if path.is_absolute() and (not self.confined or path.resolve().is_relative_to(self.path.resolve())):
            return path
        inside = re.match(r"(?:/home/[^/]+|/Users/[^/]+|/root|\w:/Users/[^/]+)/+(.+)", text.replace("\\", "/"))
        return self.path / inside[1] if inside and ".." not in inside[1].split("/") else None

    def variable(self, name: str) -> Path | None:
        """The folder that an environment variable names."""
        value = self.variables.get(name, "").strip()
        return Path(os.path.abspath(self.expand(value))) if value else None

    def named(self, *variables: str) -> list[Path]:
        """The folders of those of these variables that are set."""
        return [folder for folder in map(self.variable, variables) if folder]

    def config_folders(self) -> list[Path]:
        """Where desktop programs keep their settings on Linux, macOS and Windows."""
        return self._folders(
            ("XDG_CONFIG_HOME", "APPDATA"), ".config", "Library/Application Support", "AppData/Roaming"
        )

    def data_folders(self) -> list[Path]:
        return self._folders(
            ("XDG_DATA_HOME", "LOCALAPPDATA"), ".local/share", "Library/Application Support", "AppData/Local"
        )

    def _folders(self, variables: Iterable[str], *usual: str) -> list[Path]:
        return list(dict.fromkeys([*self.named(*variables), *(self.path / name for name in usual)]))

    def label(self, path: str | Path) -> str:
        text, prefix = str(path), os.path.join(self.path, "")
        inside = text.startswith(prefix)
        text = text.removeprefix(prefix).replace(os.sep, "/")
        text = text if text.isascii() else os.fsencode(text).decode(errors="replace")
        return text if inside else "elsewhere/" + text.replace(":", "", 1 if os.name == "nt" else 0).lstrip("/")


class Scan:
    """Lists files for one source in one home. What can't be listed becomes a problem, never an exception."""

    def __init__(
        self,
        home: Home,
        notes: Notes,
        remembered: Mapping[str, tuple[str, bytes]] | None = None,
        walks: Walks | None = None,
    ) -> None:
        self.home = home
        self.notes = notes
        self.remembered = dict(remembered or {})
        self.asked: dict[str, list[File]] = {}
        self._walks = {} if walks is None else walks

    def file(self, path: str | Path) -> File | None:
        """The regular file at `path`, if there is one."""
        path = plain_path(str(path))
        try:
            found = os.stat(long_path(path))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError as error:
            self.notes.add(problem_from(error, str(path)))
            return None
        if stat.S_ISREG(found.st_mode):
            return File(str(path), self.home.label(path), found.st_size, found.st_mtime_ns)
        if not stat.S_ISDIR(found.st_mode):
            self.notes.add(Problem(str(path), None, "not a regular file", "Move it out of the agent's folder."))
        return None

    def named(self, folder: Path, *names: str) -> list[File]:
        """Those of these files that are in `folder`."""
        return [file for name in names if (file := self.file(folder / name))]

    def folders(self, folder: str | Path) -> list[Path]:
        """The folders directly in `folder`, sorted."""
        return [Path(plain_path(entry.path)) for entry in self._entries(folder) if _is_folder(entry)]

    def files(self, folder: str | Path, suffix: str | tuple[str, ...] = "", depth: int = 0) -> Iterator[File]:
        """The files whose names end in `suffix`, sorted, down to `depth` folders below `folder`."""
        return self._walk(str(folder), suffix, min(depth, MAX_DEPTH), set())

    def code_folders(self, root: Path) -> list[tuple[str, set[str]]]:
        """Where projects may be, each folder with the names in it. The sources of one build share the search."""
        if root not in self._walks:
            self._walks[root] = list(walk.code_folders(root, is_home=root == self.home.path))
        return self._walks[root]

    def remember(self, name: str, files: Iterable[File], compute: Callable[[], T], question: str = "") -> T:
        """What `compute` learns from `files`, kept between builds until their sizes or times change.

        This is how discovery looks inside a file without opening it on every build. `name` must be unique
        to the question and the files. The answer goes through JSON, so tuples come back as lists.
        It is also worked out anew when `question` changes.
        """
        files = list(files)
        name, stamp = _digest(name), _digest([question, *((file.path, file.size, file.mtime_ns) for file in files)])
        if self.remembered.get(name, ("",))[0] != stamp:
            self.remembered[name] = (stamp, json.encode(compute()))
        self.asked[name] = files
        answer: T = json.decode(self.remembered[name][1])
        return answer

    def recall(self, question: str, file: File | None, answer: Callable[[File], T], *, quiet: bool = False) -> T | None:
        """As `remember`, for one file. None if it is missing or fails.

        `quiet` is for a conversation's own files, whose failure is reported when they are archived.
        """
        if file:
            with (Notes() if quiet else self.notes).guard(file.path):
                return self.remember(f"{question} {file.path}", [file], lambda: answer(file))
        return None

    def _walk(self, folder: str, suffix: str | tuple[str, ...], depth: int, seen: set[str]) -> Iterator[File]:
        if depth:
            if (real := os.path.realpath(folder)) in seen:
                return
            seen.add(real)
        for entry in self._entries(folder):
            if _is_folder(entry):
                if depth and not (entry.is_symlink() and os.path.realpath(entry.path) in seen):
                    yield from self._walk(entry.path, suffix, depth - 1, seen)
            elif entry.name.endswith(suffix) and not entry.name.startswith("._") and (file := self.file(entry.path)):
                yield file  # "._" files are the resource forks that macOS leaves in copies

    def _entries(self, folder: str | Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(long_path(str(folder))) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return []
        except OSError as error:
            if not os.path.isfile(folder):  # for which Wine has another error
                self.notes.add(problem_from(error, str(folder)))
            return []


def _digest(value: object) -> str:
    """Paths may hold secrets, and the cache must not."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a symbolic link that leads to itself
        return False
