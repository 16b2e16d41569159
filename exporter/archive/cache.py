"""Small files of state, such as a checkpoint. One that is missing, damaged or of another schema counts as empty."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import inspect, msgpack

from exporter import __version__, files
from exporter.archive.hashes import short_hash

T = TypeVar("T")


def schema_version(kind: object) -> str:
    """Changes with the release, and with the name, type, place or default of any field at any depth of `kind`."""
    return short_hash(f"{__version__} {inspect.type_info(kind)!r}".encode())


def read_cache(path: Path, kind: type[T]) -> T:
    with suppress(OSError, ValueError):
        version, _, data = path.read_bytes().partition(b"\n")
        if version.decode() == schema_version(kind):
            return msgpack.decode(data, type=kind)
    return kind()


def write_cache(path: Path, kind: type[T], value: T, private: bool = False) -> None:
    with suppress(OSError, UnicodeEncodeError):  # an archive on a read-only disk still opens
        path.parent.mkdir(mode=0o700, exist_ok=True)
        data = f"{schema_version(kind)}\n".encode() + msgpack.encode(value)
        if not files.holds(path, data):
            files.write(path, data, 0o600 if private else 0o666, derived=True)
