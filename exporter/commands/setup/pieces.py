"""Puts one entry into one file, and takes it out again."""

import stat
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive.hashes import short_hash
from exporter.commands.setup.forms import Slot, is_same_entry
from exporter.commands.setup.record import Installed, Record


class Piece(Struct):
    what: str
    path: Path
    entry: str
    slot: Slot = Slot("whole")


def is_missing(piece: Piece, record: Record) -> bool:
    """Raises ValueError or OSError, with the reason, for a file that must be left alone."""
    text = _text(_read(piece.path))
    found, known = piece.slot.entry(text), record.installed.get(str(piece.path))
    if found is not None and is_same_entry(piece.slot, found, piece.entry):
        return False
    if found is not None and not (known and is_same_entry(piece.slot, found, known.entry)):
        raise ValueError("it has an entry that you wrote or changed")
    piece.slot.with_entry(text, piece.entry).encode()
    return True


def install(piece: Piece, record: Record) -> None:
    """Reads the file anew: an agent may have written to it since the plan was made."""
    if not is_missing(piece, record):
        return
    data, known = _read(piece.path), record.installed.get(str(piece.path))
    before = _without(known, data) if known and data is not None else data
    after = piece.slot.with_entry(_text(data), piece.entry).encode()
    record.make_folder(piece.path.parent)
    _write(piece.path, after)
    record.installed[str(piece.path)] = Installed(piece.what, piece.slot, piece.entry, before, short_hash(after))


def remove(path: Path, known: Installed) -> bool:
    """Returns False if the entry is by now the user's own, and so stays.

    Raises ValueError or OSError, with the reason, for a file that must be left alone.
    """
    data = _read(path)
    if data is None or (found := known.slot.entry(_text(data))) is None:
        return True
    if not is_same_entry(known.slot, found, known.entry):
        if known.slot.form == "whole":
            raise ValueError("you have changed it")
        return False
    if (without := _without(known, data)) is None:
        path.resolve().unlink()
    else:
        _write(path, without)
    return True


def _without(known: Installed, data: bytes) -> bytes | None:
    """Byte for byte as it was, unless someone has changed the file since."""
    if short_hash(data) == known.after:
        return known.before
    return known.slot.with_entry(_text(data), None).encode() or None


def _read(path: Path) -> bytes | None:
    if not path.exists():
        return None
    files.read_text(path)  # it raises for a file that is not UTF-8
    return path.read_bytes()


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig")


def _write(path: Path, data: bytes) -> None:
    """A link into someone's dotfiles stays a link, and the file keeps its permissions."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    files.write(path.resolve(), data, mode)
    path.chmod(mode)
