"""Weighs the archived edits against a line of a file."""

from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from msgspec import Struct

from exporter.activity.amounts import counted
from exporter.activity.days import moment_of
from exporter.activity.facts import FileEdit, line_mark
from exporter.activity.paths import file_name
from exporter.archive.entry import Entry
from exporter.why import checkout
from exporter.why.checkout import Blame, Target

_NEIGHBOURS = 4  # on each side
_SLACK = 120  # seconds by which the agent's clock and git's may differ
_JUST_BEFORE = 6 * 3600
_TELLING = 25  # a line with this many letters and digits is unlikely to be written twice by chance
_MOST = 5


class Lead(Struct):
    """A conversation that may be the answer."""

    entry: Entry
    edit: FileEdit
    finding: str
    """wrote-line, wrote-line-elsewhere, changed-before-commit, made-commit or changed-file."""
    evidence: str
    rank: tuple[float, ...] = ()


def history(target: Target, entries: list[Entry]) -> list[Lead]:
    """The conversations that changed the file, newest first, each at its first edit of it."""
    leads = []
    for entry in _changers(target, {target.path}, entries):
        edits = _edits_of(entry, {target.path}, target)
        added, removed = sum(edit.added for edit in edits), sum(edit.removed for edit in edits)
        evidence = f"changed this file in {counted(len(edits), 'edit')} (+{added} −{removed})"
        leads.append(Lead(entry, edits[0], "changed-file", evidence, (_time(edits[-1]),)))
    return sorted(leads, key=lambda lead: lead.rank, reverse=True)


def authors(target: Target, line: int, entries: list[Entry]) -> list[Lead]:
    """Best first. An edit that came after the line's commit did not write it."""
    commit = checkout.blame(target, line)
    names = {target.path, commit.path if commit else target.path}
    changers = _changers(target, names, entries)
    leads = list(_wrote(target, line, changers, names, commit))
    if not leads:
        leads = list(_wrote_elsewhere(target, line, entries, commit))
    if not leads and commit:
        leads = list(_changed_before(target, changers, names, commit)) or list(_committed(entries, commit))
    best: dict[str, Lead] = {}
    for lead in sorted(leads, key=lambda lead: lead.rank, reverse=True):
        best.setdefault(lead.entry.id, lead)
    return list(best.values())[:_MOST]


def _wrote(target: Target, line: int, entries: list[Entry], names: set[str], commit: Blame | None) -> Iterator[Lead]:
    for entry in entries:
        for edit in _edits_of(entry, names, target):
            around = _neighbours(target, line, edit)
            if around is None or not _may_precede(edit, commit):
                continue
            made, recent = _made(entry, commit), commit is None or _is_just_before(edit, commit)
            if around >= 2 or _is_telling(target.lines[line]) or made or (commit and recent):
                evidence = f"wrote this line{_with(around)}{_relation(commit, made)}"
                yield Lead(entry, edit, "wrote-line", evidence, (recent, made, around, _time(edit)))


def _wrote_elsewhere(target: Target, line: int, entries: list[Entry], commit: Blame | None) -> Iterator[Lead]:
    """The code may have been moved here since, or its file renamed."""
    for entry in entries:
        for edit in entry.edits:
            around = _neighbours(target, line, edit)
            if around is None or around < 3 or not _is_telling(" ".join(target.lines[line : line + 2])):
                continue
            if _may_precede(edit, commit) and (commit is None or _is_just_before(edit, commit)):
                evidence = f"wrote this line{_with(around)} in {edit.path}{_relation(commit, _made(entry, commit))}"
                yield Lead(entry, edit, "wrote-line-elsewhere", evidence, (around, _time(edit)))


def _changed_before(target: Target, entries: list[Entry], names: set[str], commit: Blame) -> Iterator[Lead]:
    for entry in entries:
        for edit in _edits_of(entry, names, target):
            made = _made(entry, commit)
            if (made and _may_precede(edit, commit)) or -_SLACK <= commit.written - _time(edit) <= _JUST_BEFORE:
                evidence = f"changed this file just before the commit {commit.hash[:8]}"
                evidence += ", which it made" if made else ""
                evidence += "; none of its edits holds this line"
                yield Lead(entry, edit, "changed-before-commit", evidence, (made, _time(edit)))


def _committed(entries: list[Entry], commit: Blame) -> Iterator[Lead]:
    """The line may have come from a command, such as a formatter, or from the person's own hand."""
    for entry in entries:
        for one in entry.commits:
            place = FileEdit("", one.message, 0, one.time, 0, 0, b"")
            same_work = one.subject == commit.subject and _is_just_before(place, commit)
            if commit.hash.startswith(one.hash) or same_work:
                evidence = f"made the commit {commit.hash[:8]}; none of its edits holds this line"
                yield Lead(entry, place, "made-commit", evidence, (-_time(place),))


def _edits_of(entry: Entry, names: set[str], target: Target) -> list[FileEdit]:
    """One repository may lie in many folders, and an agent may work in a folder below its root: ends are compared."""
    file_names = tuple(name.rpartition("/")[2] for name in names)
    found = []
    for edit in entry.edits:
        if edit.path.endswith(file_names):
            path = edit.path.replace("\\", "/")
            full = path if path.startswith("/") or path[1:3] == ":/" else f"{entry.root}/{path}".replace("\\", "/")
            # A bare name such as README.md must not stand for every file of that name.
            ends = any(path == name or (full.endswith(f"/{name}") and "/" in name) for name in names)
            if ends or full == target.file.as_posix():
                found.append(edit)
    return found


def _changers(target: Target, names: set[str], entries: list[Entry]) -> list[Entry]:
    """Without those whose project only has a file of the same name."""
    found = [entry for entry in entries if _edits_of(entry, names, target)]
    if all(_lies_in(entry, target) for entry in found):
        return found
    remotes = set()
    if any(entry.git_remote for entry in found):
        from exporter.projects.remotes import normal_remote

        remotes = {normal_remote(address) for address in checkout.remote_addresses(target)} - {None}
    found = [e for e in found if not (remotes and e.git_remote) or e.git_remote in remotes or _lies_in(e, target)]
    if target.path.count("/") > 1:  # a long path is evidence enough
        return found
    projects = {entry.project for entry in found}
    related = [entry for entry in entries if entry.project in projects]
    here = checkout.known_commits(target, [commit.hash for entry in related for commit in entry.commits])
    own = {e.project for e in related if _lies_in(e, target) or e.git_remote in remotes}
    own |= {entry.project for entry in related if any(commit.hash in here for commit in entry.commits)}
    own |= {e.project for e in found if target.root and file_name(e.root or "") == target.root.name}
    return [entry for entry in found if entry.project in own or not own]


def _lies_in(entry: Entry, target: Target) -> bool:
    return bool(entry.root) and target.file.is_relative_to(Path(entry.root or ""))


def _neighbours(target: Target, line: int, edit: FileEdit) -> int | None:
    """How many of the lines around it the edit added too. None if it did not add the line."""
    if line_mark(target.lines[line]) not in edit.lines:
        return None
    marks = {edit.lines[start : start + 4] for start in range(0, len(edit.lines), 4)}
    if line_mark(target.lines[line]) not in marks:
        return None
    around = target.lines[max(line - _NEIGHBOURS, 0) : line] + target.lines[line + 1 : line + 1 + _NEIGHBOURS]
    return sum(line_mark(text) in marks for text in around if any(map(str.isalnum, text)))


def _is_telling(text: str) -> bool:
    return sum(map(str.isalnum, text)) >= _TELLING


def _made(entry: Entry, commit: Blame | None) -> bool:
    """A rebase changes a commit's hash and keeps its subject."""
    return commit is not None and any(
        commit.hash.startswith(one.hash) or one.subject == commit.subject for one in entry.commits
    )


def _time(edit: FileEdit) -> float:
    moment = moment_of(edit.time, UTC)
    return moment.timestamp() if moment else 0


def _may_precede(edit: FileEdit, commit: Blame | None) -> bool:
    """A time with no zone can be off by half a day."""
    slack = _SLACK if (edit.time or "").endswith("Z") else 14 * 3600
    return commit is None or _time(edit) <= max(commit.written, commit.committed) + slack


def _is_just_before(edit: FileEdit, commit: Blame) -> bool:
    return any(-_SLACK <= time - _time(edit) <= _JUST_BEFORE for time in (commit.written, commit.committed))


def _with(around: int) -> str:
    return f" and {around} of the lines around it" if around else ""


def _relation(commit: Blame | None, made: bool) -> str:
    if commit is None:
        return ""
    return f", and made the commit {commit.hash[:8]}" if made else f", before the commit {commit.hash[:8]}"
