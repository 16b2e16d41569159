"""Where DeepSeek Harness keeps its sessions, and how to know those that `export dsh` wrote."""

import os
import re
from contextlib import suppress
from pathlib import Path

from exporter.sources.common.dig import dig, dig_list, dig_text
from exporter.sources.common.home import Home

SOURCE_KEY = "dsh"
EXPORTED = "convexport-"
"""Starts the id of every session and message that came from an archive."""
OWN_ROOT, IMPORTED_ROOT = "sessions", "sessions-imported"
STORE_PLUGIN = "session-persistence-jsonl"

_LOG = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")


def dsh_home(home: Home) -> Path:
    return home.variable("DSH_HOME") or home.path / ".dsh"


def generation(name: str) -> int | None:
    """The format that a log's name stands for. None for any other file."""
    return int(found[1] or 0) if (found := _LOG.fullmatch(name)) else None


def configured_store(folder: Path) -> tuple[Path, bool]:
    """The root that the DSH in this home uses, and whether it compresses, as far as its patch files say."""
    root, compressed = folder / OWN_ROOT, True
    for path in filter(os.path.isfile, (folder / "profiles/web/cordis.patch.yml", folder / "cordis.patch.yml")):
        import yaml  # slow to import, and most homes have no patch

        with suppress(OSError, yaml.YAMLError, RecursionError):
            # BaseLoader gives text for DSH's `!!js` expressions, where the others refuse the file.
            rows = yaml.load(path.read_bytes(), yaml.BaseLoader)
            for row in dig_list(rows):
                if dig(row, "id") == STORE_PLUGIN and dig(row, "config"):
                    named = dig_text(row, "config", "root")
                    if inside := re.fullmatch(r"dshHomePath\(['\"]([^'\"]+)['\"]\)", named):
                        named = str(folder / inside[1])
                    root = Path(named) if os.path.isabs(named) else root
                    compressed = dig(row, "config", "compression") != "none"
    return root, compressed
