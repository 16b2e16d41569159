"""Real code that deals with keys and logins: the repositories of `login_code.txt`, each checked out in `OWNER/NAME`."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from samples import Sample

_SUFFIXES = "ts tsx js go py java kt rs cs php rb sh tf yml yaml json toml xml properties po md"
_LARGEST_FILE = 500_000
_MOST_OF_A_REPOSITORY = 8_000_000
"""In bytes, so that no project's style outweighs the others'."""


def login_code(folder: Path, half: str) -> Iterator[Sample]:
    """Of each repository in that half, the files whose names have the lowest hashes."""
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        its_half, project, commit = line.split()
        if its_half != half:
            continue
        room = _MOST_OF_A_REPOSITORY
        names = [file.relative_to(folder).as_posix() for file in (folder / project).rglob("*") if _is_code(file)]
        if not names:
            raise SystemExit(f"{folder / project} holds no code: check out {commit} there")
        for name in sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest()):
            room -= (folder / name).stat().st_size
            if room < 0:
                break
            yield Sample(name, (folder / name).read_text("utf-8", "replace"), project=project)


def _is_code(file: Path) -> bool:
    is_plain_file = file.is_file() and not file.is_symlink()
    return is_plain_file and file.suffix[1:] in _SUFFIXES.split() and file.stat().st_size < _LARGEST_FILE
