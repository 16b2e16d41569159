"""Where DeepSeek Harness keeps its sessions, and how to know those that `export dsh` wrote."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from exporter.sources.common.dig import dig, dig_objects, dig_text
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Json

SOURCE_KEY = "dsh"
EXPORTED = "convexport-"
"""Starts the id of every session and message that came from an archive."""
OWN_ROOT, IMPORTED_ROOT = "sessions", "sessions-imported"
STORE_PLUGIN = "session-persistence-jsonl"
DATABASE_PLUGIN = "session-persistence-sqlite"
_LOG = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")


def dsh_home(home: Home) -> Path:
    return home.variable("DSH_HOME") or home.path / ".dsh"


def generation(name: str) -> int | None:
    """The format that a log's name stands for. None for any other file."""
    return int(found[1] or 0) if (found := _LOG.fullmatch(name)) else None


def configured_store(folder: Path) -> tuple[Path, bool]:
    """The root that the DSH in this home uses, and whether it compresses, as far as its patch files say."""
    root, compressed = folder / OWN_ROOT, True
    for row in _patched(folder):
        if dig(row, "id") == STORE_PLUGIN and dig(row, "config"):
            root = _path(dig_text(row, "config", "root"), folder) or root
            compressed = dig(row, "config", "compression") != "none"
    return root, compressed


def configured_databases(folder: Path) -> list[Path]:
    """Where the patch files put the optional SQLite store, which has no usual place."""
    rows = [inner for row in _patched(folder) for inner in (row, *dig_objects(row, "insert"))]
    stores = [row for row in rows if DATABASE_PLUGIN in dig_text(row, "id") + dig_text(row, "name")]
    return [path for row in stores if (path := _path(dig_text(row, "config", "path"), folder))]


def _patched(folder: Path) -> Iterator[Json]:
    for path in filter(os.path.isfile, (folder / "profiles/web/cordis.patch.yml", folder / "cordis.patch.yml")):
        import yaml  # slow to import, and most homes have no patch

        with suppress(OSError, yaml.YAMLError, RecursionError):
            # BaseLoader gives text for DSH's `!!js` expressions, where the others refuse the file.
            yield from dig_objects(yaml.load(path.read_bytes(), yaml.BaseLoader))


def _path(named: str, folder: Path) -> Path | None:
    if inside := re.fullmatch(r"dshHomePath\(['\"]([^'\"]+)['\"]\)", named):
        return folder / inside[1]
    return Path(named) if os.path.isabs(named) else None
