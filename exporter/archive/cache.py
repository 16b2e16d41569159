"""Small files in `.cache/`. One that is missing, damaged or from another release counts as empty."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import msgpack

from exporter import __version__, files

T = TypeVar("T")
_PREFIX = f"convexport {__version__}\n".encode()


def read_cache(path: Path, kind: type[T]) -> T:
    with suppress(OSError, ValueError):
        data = path.read_bytes()
        if data.startswith(_PREFIX):
            return msgpack.decode(memoryview(data)[len(_PREFIX) :], type=kind)
    return kind()


def write_cache(path: Path, value: Any) -> None:
    with suppress(OSError, UnicodeEncodeError):  # an archive on a read-only disk still opens
        path.parent.mkdir(mode=0o700, exist_ok=True)
        files.write_if_changed(path, _PREFIX + msgpack.encode(value))
