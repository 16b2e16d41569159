"""Writes files so that a reader, or a build that was killed, never leaves or sees half of one."""

import os
from collections.abc import Iterable
from pathlib import Path

TEMPORARY = ".convexport-tmp"


def write(path: Path, data: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    temporary = path.with_name(f".{os.getpid()}{TEMPORARY}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(temporary, flags, mode)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(temporary, flags, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def write_if_changed(path: Path, data: bytes) -> bool:
    """Leaves a file that is already right untouched, its time too. Returns whether it wrote."""
    if holds(path, data):
        return False
    write(path, data)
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


def shipped(name: str) -> Path:
    """A file or folder that lies at the top of the repository, and inside the package in a wheel."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name
