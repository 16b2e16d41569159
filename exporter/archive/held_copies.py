"""The list of raw copies that this `raw/` has held. It tells a copy that was lost from one that a clone never had."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from exporter import files
from exporter.archive.raw import item_of

_NAME = "held.txt"


def read_held(raw: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return set((raw / _NAME).read_text("utf-8", "replace").split("\n")) - {""}
    return set()


def update_held(raw: Path, added: set[str], keep: Callable[[str, str], bool]) -> None:
    """The paths are relative to `raw`. `keep` gets each earlier one after the name of its item."""
    before = read_held(raw)
    if (after := {path for path in before if keep(item_of(path), path)} | added) != before:
        files.write(raw / _NAME, "".join(f"{path}\n" for path in sorted(after)).encode(), 0o600)
