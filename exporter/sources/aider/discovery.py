"""Finds histories, which have no central place."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from exporter.sources.common.base import Item, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import file_text
from exporter.sources.common.notes import Problem

HISTORY = ".aider.chat.history.md"
SETTINGS_FOLDER = ".aider"
VARIABLE = "AIDER_CHAT_HISTORY_FILE"

_SETTINGS = ".aider.conf.yml"
_SETTING = re.compile(r"""^chat-history-file:[ \t]*["']?([^"'#\r\n]+)""", re.MULTILINE)


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    items: dict[str, Item] = {}
    for item in _search(roots, scan):
        items.setdefault(item.key, item)
    yield from items.values()


def in_folder(folder: Path, cwd: str, names: list[str], scan: Scan) -> Iterator[Item]:
    """The histories that `folder` has under one of `names` or by its own settings, and its conventions."""
    folder, own = _canonical(folder, scan), _setting(folder, scan)
    paths = [folder / name for name in dict.fromkeys([*names, own]) if name and not name.startswith("~")]
    found = False
    for path in paths:
        if not (file := scan.file(path)):
            continue
        # A cloned repository brings its own settings and links, which must not lead to other files.
        if (real := _canonical(path, scan)).is_relative_to(folder):
            is_moved = os.path.isabs(own) and path == Path(own) and folder == scan.home.path
            found = True
            yield _item(scan.file(real) or file, None if is_moved else cwd)
        elif os.path.islink(path):
            advice = "Name the file that it leads to under [folders] in site.toml to have it archived."
            scan.notes.add(Problem(file.path, None, "a link that leads out of the project", advice))
    if found:
        yield from memory_items(scan, folder, "CONVENTIONS.md", cwd=cwd)


def history_names(scan: Scan) -> list[str]:
    """What a history is called, relative to its project."""
    chosen = (scan.home.variables.get(VARIABLE, ""), _setting(scan.home.path, scan))
    return [HISTORY, *(name for name in chosen if name and not os.path.isabs(scan.home.expand(name)))]


def _search(roots: list[Path], scan: Scan) -> Iterator[Item]:
    home, names = scan.home, history_names(scan)
    marks = {_SETTINGS, *(part for name in names for part in Path(name).parts[:1])}
    for root in dict.fromkeys([home.path, *roots]):
        if root != home.path / SETTINGS_FOLDER:
            for folder, present in scan.code_folders(root):
                if not marks.isdisjoint(present):
                    yield from in_folder(Path(folder), folder, names, scan)
    moved = home.expand(_setting(home.path, scan))
    is_allowed = moved.is_absolute() and (not home.confined or _canonical(moved, scan).is_relative_to(home.path))
    for path in [*roots, moved] if is_allowed else roots:
        if path != home.path / HISTORY and (file := scan.file(_canonical(path, scan))):
            yield _item(file, str(path.parent) if path.name == HISTORY else None)


def _item(file: File, cwd: str | None) -> Item:
    return Item(f"history-{digest(file.label)}", [file], {"cwd": cwd} if cwd else {})


def _canonical(path: Path, scan: Scan) -> Path:
    """One spelling, whichever link led here."""
    real, home = Path(os.path.realpath(path)), os.path.realpath(scan.home.path)
    return scan.home.path / real.relative_to(home) if real.is_relative_to(home) else real


def _setting(folder: Path, scan: Scan) -> str:
    """Only this one line is taken from the settings, which can hold keys."""
    found = scan.recall(
        "history setting", scan.file(folder / _SETTINGS), lambda file: _SETTING.findall(file_text(file))
    )
    return str(found[0]).strip() if found else ""
