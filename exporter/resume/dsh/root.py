"""A folder of DSH sessions. It has one encoding, an id occurs once in it, and no log in it is ever replaced."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import zstandard
from msgspec import json

from exporter.errors import ConvexportError
from exporter.files import TEMPORARY, absolute
from exporter.resume.dsh.check import InvalidLogError, check
from exporter.resume.dsh.format0 import Row
from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import Home
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Notes
from exporter.sources.dsh import layout
from exporter.sources.dsh.layout import generation

_ZSTD = ".zstd"


def encoded(text: str) -> str:
    """DSH's escapes, one for each UTF-16 code unit."""

    def escape(found: re.Match[str]) -> str:
        return "~" + found[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"[^A-Za-z0-9._-]", escape, text)


def project_key(cwd: str) -> str:
    key = encoded(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
    return f"--{key[:251]}--"


def message_ids(rows: list[Row]) -> set[str]:
    return {dig_text(row, "data", "id") or dig_text(row, "data", "message", "id") for row in rows} - {""}


class Root:
    def __init__(self, path: Path, compressed: bool) -> None:
        """`compressed` holds for a root that has no log yet."""
        if path.exists() and not path.is_dir():
            raise ConvexportError(f"{path} is a file. Name a folder with --to.")
        self.path = path
        logs = sorted((log for log in path.glob("*/*/session*") if generation(log.name) is not None), key=_age)
        self._logs = {log.parent.name: log for log in logs}
        examples = {log.suffix == _ZSTD: log for log in logs}
        if len(examples) > 1:
            raise ConvexportError(
                f"{path} holds both plain and compressed logs, such as {examples[False]} and {examples[True]}. "
                "DSH refuses such a root: move one kind out of it."
            )
        self.compressed = next(iter(examples), compressed)

    def log_of(self, id: str) -> Path | None:
        return self._logs.get(encoded(id))

    def holds(self, id: str, rows: list[Row]) -> bool:
        """Whether the session has all of these messages."""
        log = self.log_of(id)
        return log is not None and message_ids(rows) <= message_ids(_read(log, log.name))

    def place(self, header: Row) -> Path:
        name = "session.jsonl" + _ZSTD * self.compressed
        return self.path / project_key(header["cwd"]) / encoded(header["id"]) / name

    def publish(self, rows: list[Row]) -> None:
        """Raises FileExistsError if the session appeared meanwhile, and InvalidLogError if DSH would refuse it."""
        check(rows)
        target, data = self.place(rows[0]), [json.encode(rows[0]) + b"\n", json.Encoder().encode_lines(rows[1:])]
        if self.compressed:  # DSH wants the header in a frame of its own
            data = list(map(zstandard.ZstdCompressor(write_checksum=True).compress, data))
        for folder in (self.path, target.parent.parent, target.parent):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        temporary = target.with_name(f".{os.getpid()}{TEMPORARY}")
        try:
            with open(temporary, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(data)
                file.flush()
                os.fsync(file.fileno())
            if _read(temporary, target.name) != rows:
                raise InvalidLogError("it does not read back as it was written")
            _link(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
            with suppress(OSError):  # they go only if they are empty
                target.parent.rmdir()
                target.parent.parent.rmdir()
        self._logs[target.parent.name] = target


def _age(log: Path) -> tuple[int, Path]:
    """The oldest generation last: it is the one that was exported."""
    return -(generation(log.name) or 0), log


def _read(path: Path, name: str) -> list[Row]:
    return list(records(Part(name, partial(open_regular, path)), Notes()))


def _link(temporary: Path, target: Path) -> None:
    try:
        os.link(temporary, target)
    except OSError:  # some file systems have no hard links
        if os.path.lexists(target):
            raise FileExistsError(target) from None
        os.rename(temporary, target)


def chosen_root(home: Home, to: str | None, install: bool) -> Root:
    """DSH's own with `install`, else the folder `to`, else one beside DSH's own."""
    dsh = layout.dsh_home(home)
    own, compressed = layout.configured_store(dsh)
    path = own if install else absolute(to) if to else dsh / layout.IMPORTED_ROOT
    # DSH compresses its usual root again as soon as no patch applies.
    is_usual = os.path.realpath(path) == os.path.realpath(dsh / layout.OWN_ROOT)
    return Root(path, compressed if is_own_root(home, path) else is_usual)


def is_own_root(home: Home, path: Path) -> bool:
    """Whether it is the one that DSH reads."""
    return os.path.realpath(path) == os.path.realpath(layout.configured_store(layout.dsh_home(home))[0])
