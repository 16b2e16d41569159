"""Tells this installation's code from any other, whatever the version number says."""

import os
import sys
import zlib
from contextlib import suppress
from functools import cache

_LIBRARIES = ("genai_prices-", "jinja2-", "kingfisher_", "mistune-", "pygments-", "pyromark-", "pyyaml-", "tzdata-")
"""Those whose upgrade can change what is derived from the same Markdown."""


@cache
def code_number() -> int:
    """A checksum of the package's source and of its libraries' versions. It is the same on every machine."""
    number = 0
    for folder, folders, names in os.walk(os.path.dirname(__file__)):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", "fixtures", "themes"))
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                number = zlib.crc32(file.read(), number)
    return zlib.crc32(" ".join(_installed()).encode(), number) >> 1  # SQLite's user_version is signed


def _installed() -> list[str]:
    """Their folders of metadata have the version in the name. `importlib.metadata` would slow every search down."""
    names: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            names.update(name.lower() for name in os.listdir(folder) if name.endswith(".dist-info"))
    return sorted(name for name in names if name.startswith(_LIBRARIES))
