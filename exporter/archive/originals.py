"""What a person wrote, before redaction changed it. No agent has a copy of that, so `raw/notes/` keeps one."""

import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter import files
from exporter.archive.folder import ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.redact.marks import Makers

FOLDER = "notes"


class Original(Struct):
    """A note, a title or a tag."""

    text: str
    redacted: str
    hidden_by: Makers


def keep(archive: ArchiveFolder, id: str, original: Original) -> None:
    import tomli_w

    _write(archive, id, tomli_w.dumps(msgspec.to_builtins(original), multiline_strings=True).encode(errors="replace"))


def keep_file(archive: ArchiveFolder, id: str, data: bytes) -> Path:
    """Keeps a conversation's Markdown file that holds edits. Returns the copy."""
    return _write(archive, id, data, "md")


def kept(archive: ArchiveFolder, id: str) -> list[Original]:
    found = []
    for file in sorted(_folder(archive, id).glob("*.toml")):
        with suppress(ValueError):
            found.append(msgspec.convert(tomllib.loads(file.read_text("utf-8")), Original))
    return found


def discard(archive: ArchiveFolder, ids: set[str]) -> None:
    for folder in (archive.raw / FOLDER).glob("*/"):
        if folder.name in ids:
            shutil.rmtree(folder)


def _folder(archive: ArchiveFolder, id: str) -> Path:
    return archive.raw / FOLDER / id


def _write(archive: ArchiveFolder, id: str, data: bytes, suffix: str = "toml") -> Path:
    path = _folder(archive, id) / f"{short_hash(data)}.{suffix}"
    files.write(path, data, 0o600)
    files.flush([path])
    return path
