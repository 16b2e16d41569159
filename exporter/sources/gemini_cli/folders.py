"""Finds the folder behind a project's hash, which is the SHA-256 of its path."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from exporter.sources.common.home import Scan
from exporter.sources.common.walk import code_folders

HASH = re.compile(r"[0-9a-f]{64}")

_STATED = re.compile(
    r"(?:\*\*Workspace Directories:\*\*\s+- |working in the (?:directory: |following directories:\s+- ))(.+)"
)
_PATH = re.compile(r"(?<![\w/.:])(?:/|[A-Za-z]:\\)[^\n\"'`<>|]{2,300}")
_BREAK = re.compile(r"[/\\\s:,;)]|\.?$")
_HOME = re.compile(r"/(?:home|Users)/[^/]+")
_PATHS_TRIED = 500


def hash_of(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()


def stated_in(value: Any) -> str | None:
    """The folder that the context at the start of a chat names."""
    contexts = (text for text in _strings(value) if "This is the Gemini CLI." in text[:60])
    return next((found[1].strip() for text in contexts if (found := _STATED.search(text))), None)


def proven_in(value: Any, project_hash: str) -> str | None:
    """The folder with this hash, if a path in the records lies in it."""
    paths = (found[0] for text in _strings(value) for found in _PATH.finditer(text))
    starts = (path[: end.start()] for path in islice(paths, _PATHS_TRIED) for end in _BREAK.finditer(path))
    return next((start for start in starts if hash_of(start) == project_hash), None)


def around(paths: Iterable[str]) -> dict[str, str]:
    """These folders and those above them, by hash."""
    starts = (path[: end.start()] for path in paths for end in re.finditer(r"[/\\]|$", path))
    return {hash_of(start): start for start in starts if start}


def in_home(scan: Scan, known: Iterable[str]) -> dict[str, str]:
    """The home's own folders, by hash. A home that was copied is also tried at the place that `known` paths show."""
    own = str(scan.home.path)
    homes = {own, *(found[0] for path in known if (found := _HOME.match(path)))}
    folders = [folder.removeprefix(own) for folder, _ in code_folders(Path(own), is_home=True)]
    return {hash_of(home + folder): home + folder for home in homes for folder in folders}


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += [value[key] for key in sorted(value) if key not in ("inlineData", "resultDisplay")]
        elif isinstance(value, list | tuple):
            waiting += reversed(value)
