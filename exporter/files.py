"""Writes files so that a reader, or a build that was killed, never leaves or sees half of one."""

import errno
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

TEMPORARY = ".convexport-tmp"
_EXTENDED = "\\\\?\\"
_LONG = 240  # with room for a suffix such as -wal
_PAUSES = (0.02, 0.1, 0.5, 0)


def write(path: Path, data: bytes | Iterable[bytes], mode: int = 0o666, *, derived: bool = False) -> None:
    """What replaces a file is on the disk first, unless it is `derived` and so can be made again."""
    temporary = temporary_in(path.parent)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(temporary, flags, mode)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(temporary, flags, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if not derived and path.exists():
                file.flush()
                os.fsync(descriptor)
        replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def link(source: Path, target: Path) -> None:
    """Give a file a second name, or copy it where that can't be done."""
    if target.exists() and target.samefile(source):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_in(target.parent)
    try:
        if target.exists():
            flush([source])
        os.link(source.resolve(), temporary)
    except OSError:  # another disk, or one without hard links
        if not holds(target, data := source.read_bytes()):
            write(target, data, source.stat().st_mode & 0o777)
    else:
        replace(temporary, target)


def temporary_in(folder: Path) -> Path:
    """A name that no other thread, process or machine is using."""
    return folder / f".{os.urandom(6).hex()}{TEMPORARY}"


def flush(paths: Sequence[Path]) -> None:
    """Wait until these files and their names are on the disk. Call it before removing what they stand in for."""
    for path in paths:
        _sync(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    for folder in {path.parent for path in paths}:
        with suppress(OSError):  # Windows and some network disks can't flush a folder
            _sync(folder, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_text(path: Path) -> str:
    """The text of a file that people save by hand. Raises ValueError, with the line, if it is not UTF-8."""
    data = path.read_bytes()
    try:
        text, wrong = data.decode("utf-8-sig"), data.find(b"\0")  # UTF-16 without its mark decodes, with NULs
    except UnicodeDecodeError as error:
        text, wrong = "", error.start
    if wrong >= 0:
        line = data.count(b"\n", 0, wrong) + 1
        raise ValueError(f"line {line} is not UTF-8, the encoding that the file must be saved in")
    return text


def replace(source: Path, target: Path) -> None:
    """Windows refuses while another program has `target` open. A virus scanner or an indexer soon lets go."""
    for pause in _PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    raise PermissionError(errno.EACCES, "it is open in another program, or may not be changed", str(target))


def holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def write_if_changed(path: Path, data: bytes) -> bool:
    """For a file that can be made again. One that is already right keeps its time. Returns whether it wrote."""
    if holds(path, data):
        return False
    write(path, data, derived=True)
    return True


def remove(path: Path, root: Path) -> None:
    """Remove a file, and the folders below `root` that this leaves empty."""
    path.unlink(missing_ok=True)
    for folder in path.parents:
        if folder == root:
            break
        try:
            folder.rmdir()
        except OSError:
            break


def absolute(path: str | Path) -> Path:
    """A path as the user gave it, with `~` expanded and links left as they are."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def long_path(path: str) -> str:
    """Unless a setting of Windows lifts the limit, a path of 260 characters is found only in this form."""
    if os.name != "nt" or len(path) < _LONG or path.startswith(_EXTENDED):
        return path
    path = os.path.abspath(path)
    return f"{_EXTENDED}UNC{path[1:]}" if path.startswith("\\\\") else _EXTENDED + path


def plain_path(path: str) -> str:
    """Undoes `long_path`."""
    return path.replace(f"{_EXTENDED}UNC", "\\", 1).removeprefix(_EXTENDED)


def shipped(name: str) -> Path:
    """A file or folder that lies at the top of the repository, and inside the package in a wheel."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name


def inside(target: Path, path: str) -> Path:
    """Where a manifest's path lies in `target`. It may be someone else's manifest, and the target may hold links."""
    steps = path.replace("\\", "/").split("/")
    if PureWindowsPath(path).anchor or {"", ".", ".."}.intersection(steps):
        raise ValueError("not restored: the manifest gives a path that leads out of the target")
    file = target.joinpath(*path.split("/"))
    if not Path(os.path.realpath(file.parent)).is_relative_to(os.path.realpath(target)):
        raise ValueError("not restored: a link leads out of the target")
    return file
