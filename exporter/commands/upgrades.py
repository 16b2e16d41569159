"""Lets a program that runs for weeks notice that it has been upgraded, and start anew."""

import os
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_SETTLED_SECONDS = 3

SIGNS = {str(_PACKAGE / "__init__.py"), sysconfig.get_path("purelib")}
"""An installer changes these, also where it upgrades only a library such as the secret scanner."""


def installed_code() -> dict[str, int]:
    """When each module was written. In an editable install, a `git pull` changes nothing else."""
    times = {}
    modules = (os.path.join(top, name) for top, _, names in os.walk(_PACKAGE) for name in names if name.endswith(".py"))
    for path in (*SIGNS, *modules):
        with suppress(OSError):
            times[path] = os.stat(path).st_mtime_ns
    return times


def start_anew() -> None:
    """Once the installer is done. It returns only on Windows, where a process can't be replaced in place."""
    before = None
    while before != (now := installed_code()):
        before = now
        time.sleep(_SETTLED_SECONDS)
    if os.name != "nt":
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
