"""What the file and its git repository say of a line. Without git, only the file speaks."""

import os
import re
import subprocess
from pathlib import Path

from msgspec import Struct

from exporter.errors import ConvexportError, UsageError
from exporter.files import absolute

_PLACE = re.compile(r"(.+?):(\d+)(?::\d+)?", re.DOTALL)


class Blame(Struct):
    hash: str
    subject: str
    written: int
    committed: int
    """Both in seconds. A rebase or an amendment moves only the second."""
    path: str
    """The file's name in that commit."""


class Target(Struct):
    file: Path
    root: Path | None
    """Of its git checkout."""
    path: str
    """Relative to that root; without one, to the current folder where it lies under it."""
    line: int | None = None
    """Counted from 0."""
    lines: list[str] = []


def target_of(place: str) -> Target:
    """`place` is PATH or PATH:LINE. A file that is gone still has a history."""
    found = None if os.path.exists(place) else _PLACE.fullmatch(place)
    file = absolute(found[1] if found else place)
    root = next((folder for folder in file.parents if os.path.exists(folder / ".git")), None)
    base = root or (Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent)
    target = Target(file, root, file.relative_to(base).as_posix())
    if file.is_dir():
        raise UsageError(f"{file} is a folder. Name a file, or try `convexport list --file {place}`.")
    if found:
        if not file.is_file():
            raise ConvexportError(
                f"there is no file {file}. Leave the line out to see the history of one that is gone."
            )
        target.lines = file.read_text("utf-8-sig", "replace").removesuffix("\n").split("\n")
        target.line = int(found[2]) - 1
        if not 0 <= target.line < len(target.lines):
            raise UsageError(f"{file} has the lines 1 to {len(target.lines)}.")
    return target


def blame(target: Target, line: int) -> Blame | None:
    """None also for a line that is not committed yet."""
    output = _git(target, "blame", "--no-textconv", "--porcelain", f"-L{line + 1},+1", "--", target.path)
    hash, *rows = output.split("\n")
    facts = {name: value for name, _, value in (row.partition(" ") for row in rows)}
    if "summary" not in facts or not hash.partition(" ")[0].strip("0"):
        return None
    times = int(facts["author-time"]), int(facts["committer-time"])
    return Blame(hash.partition(" ")[0], facts["summary"], *times, facts["filename"])


def known_commits(target: Target, hashes: list[str]) -> set[str]:
    answers = _git(target, "cat-file", "--batch-check=%(objecttype)", given="".join(f"{one}\n" for one in hashes))
    return {hash for hash, answer in zip(hashes, answers.split("\n"), strict=False) if answer == "commit"}


def remote_addresses(target: Target) -> list[str]:
    return _git(target, "config", "--get-regexp", r"^remote\..*\.url$").split()[1::2]


def _git(target: Target, *arguments: str, given: str = "") -> str:
    """Empty where git is missing or fails. A partial clone must not go to the network for what it lacks."""
    if target.root is None:
        return ""
    command = ["git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(
            command,
            cwd=target.root,
            input=given.encode(),
            capture_output=True,
            env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")
