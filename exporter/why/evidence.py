"""What ties an archived edit to a file of a checkout, and to a commit."""

from datetime import UTC
from pathlib import Path

from msgspec import Struct

from exporter.activity.days import moment_of
from exporter.activity.facts import FileEdit
from exporter.activity.paths import file_name
from exporter.archive.entry import Entry
from exporter.projects.remotes import normal_remote
from exporter.why.checkout import Checkout, Revision
from exporter.why.target import Target

SLACK = 120  # seconds by which the agent's clock and git's may differ
JUST_BEFORE = 6 * 3600
_ZONES = 14 * 3600


class Lead(Struct):
    """A conversation that may be the answer."""

    entry: Entry
    edit: FileEdit
    """For a conversation that only made a commit, the place of that commit."""
    finding: str
    """One of those that docs/why.md lists."""
    evidence: str
    rank: tuple[float, ...] = ()
    topic: str = ""
    """The code or the commit's message. What is quoted should share words with it."""
    commit: Revision | None = None
    began: int | None = None
    """The message of its first edit that stands in the commit. The largest edit is often a test, asked for later."""


def edits_of(entry: Entry, names: set[str], file: Path) -> list[FileEdit]:
    """Those of a file that has had these names in the repository, and lies at this place here."""
    file_names = tuple(name.rpartition("/")[2] for name in names)
    candidates = (edit for edit in entry.edits if edit.path.endswith(file_names))
    return [edit for edit in candidates if any(is_edit_of(entry, edit, name, file) for name in names)]


def is_edit_of(entry: Entry, edit: FileEdit, name: str, file: Path) -> bool:
    """One repository may lie in many folders, and an agent may work in a folder below its root: ends are compared."""
    path = edit.path.replace("\\", "/")
    full = path if path.startswith("/") or path[1:3] == ":/" else f"{entry.root}/{path}".replace("\\", "/")
    # A bare name such as README.md must not stand for every file of that name.
    return path == name or (full.endswith(f"/{name}") and "/" in name) or full == file.as_posix()


def changers(target: Target, names: set[str], entries: list[Entry]) -> list[Entry]:
    """Those that changed the file, without those whose project only has a file of the same name."""
    found, checkout = [entry for entry in entries if edits_of(entry, names, target.file)], target.checkout
    if all(_lies_in(entry, target.file) for entry in found):
        return found
    remotes = remotes_of(checkout) if any(entry.git_remote for entry in found) else set()
    found = [entry for entry in found if not is_foreign(entry, remotes) or _lies_in(entry, target.file)]
    if target.path.count("/") > 1:  # a long path is evidence enough
        return found
    projects = {entry.project for entry in found}
    related = [entry for entry in entries if entry.project in projects]
    here = checkout.known_commits([commit.hash for entry in related for commit in entry.commits])
    own = {e.project for e in related if _lies_in(e, target.file) or e.git_remote in remotes}
    own |= {entry.project for entry in related if any(commit.hash in here for commit in entry.commits)}
    own |= {e.project for e in found if checkout.root and file_name(e.root or "") == checkout.root.name}
    return [entry for entry in found if entry.project in own or not own]


def remotes_of(checkout: Checkout) -> set[str]:
    return {remote for address in checkout.remote_addresses() if (remote := normal_remote(address))}


def is_foreign(entry: Entry, remotes: set[str]) -> bool:
    """Whether it took place in another repository. A fork has another owner, and keeps the name."""
    names = {file_name(remote).lower() for remote in remotes}
    own = {file_name(name).lower() for name in (entry.git_remote or "", entry.project)}  # it may have been renamed
    return bool(names and entry.git_remote) and names.isdisjoint(own)


def _lies_in(entry: Entry, file: Path) -> bool:
    return bool(entry.root) and file.is_relative_to(Path(entry.root or ""))


def seconds(time: str | None) -> float:
    moment = moment_of(time, UTC)
    return moment.timestamp() if moment else 0


def slack_of(time: str | None) -> int:
    """A time with no zone can be off by half a day."""
    return SLACK if (time or "").endswith("Z") else _ZONES


def may_precede(time: str | None, commit: Revision | None) -> bool:
    return commit is None or seconds(time) <= max(commit.written, commit.committed) + slack_of(time)


def is_just_before(time: str | None, commit: Revision) -> bool:
    return any(-SLACK <= moment - seconds(time) <= JUST_BEFORE for moment in (commit.written, commit.committed))


def place_at(message: int, time: str | None) -> FileEdit:
    """Stands for an edit where a conversation has none."""
    return FileEdit("", message, 0, time, 0, 0, b"")


def marks_of(edit: FileEdit) -> set[bytes]:
    return {edit.lines[start : start + 4] for start in range(0, len(edit.lines), 4)}
