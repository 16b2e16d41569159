"""Finds the conversations behind a commit. A rebase or a squash changes its hash, so lines and subjects count."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from exporter.activity.amounts import counted
from exporter.activity.commits import SUBJECT_LENGTH, Commit
from exporter.activity.facts import FileEdit, line_mark
from exporter.activity.paths import file_name
from exporter.archive.entry import Entry
from exporter.errors import UsageError
from exporter.why.checkout import Checkout, Revision
from exporter.why.evidence import (
    Lead,
    is_edit_of,
    is_foreign,
    is_just_before,
    marks_of,
    may_precede,
    place_at,
    remotes_of,
    seconds,
    slack_of,
)

_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")
_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_SQUASHED = re.compile(r"^(?:\* |- | {4})?(\S.*)", re.MULTILINE)  # the ways in which a squash lists its subjects
_PULL_REQUEST = re.compile(r"\(#(\d+)\)\Z")
_DISTINCTIVE = 15  # characters; a shorter line, such as `return err`, could be anybody's
_ENOUGH = 3  # lines, which are unlikely to agree by chance
_LEAST_SHARE = 0.02
_HOOKS = 600  # seconds between the call of `git commit` and the commit
_WEIGHT_OF_MAKING = 0.25  # so whoever wrote over a quarter of the lines stands before who only committed them


class _Part(Struct):
    """What one conversation has to do with one commit."""

    entry: Entry
    edits: dict[tuple[int, int], FileEdit] = {}
    """Its edits of the commit's files that came just before the commit, or stand in it, by place."""
    files: set[str] = set()
    lines: Counter[tuple[int, int]] = field(default_factory=Counter)
    """How many of the commit's distinctive lines each of those edits wrote."""
    has_whole_edit: bool = False
    made: Commit | None = None
    how: str = ""
    """How `made` became this commit, as the end of a sentence."""


def commits_named(name: str, checkout: Checkout) -> list[Revision]:
    """Oldest first. A merge stands for the commits that it brought in, and a hash that git lacks for itself alone."""
    if not name or name.startswith("-") or not name.isprintable():
        raise UsageError(f"{name!r} names no commit. Give a hash, a branch or a range such as main..HEAD.")
    if ends := _RANGE.fullmatch(name):
        start, end = (_hash_of(one or "HEAD", checkout) for one in (ends[1], ends[3]))
        return checkout.revisions(checkout.hashes_in(start, ends[2], end))
    if _HASH.fullmatch(name) and not checkout.hash_of(name):
        return [Revision(name.lower(), "", 0, 0)]
    hash = _hash_of(name, checkout)
    merged = checkout.hashes_in(_hash_of(f"{hash}^", checkout), "..", hash) if checkout.hash_of(f"{hash}^2") else []
    return checkout.revisions([*merged, hash])


def _hash_of(name: str, checkout: Checkout) -> str:
    if checkout.root is None:
        raise UsageError(f"{Path.cwd()} is in no git checkout. Run this in one that has {name!r}.")
    if not (hash := checkout.hash_of(name)):
        raise UsageError(f"git knows no commit {name!r} in {checkout.root}. Check the name, or fetch it first.")
    return hash


class Authors:
    """The archive's edits and commits, ready to be compared with many commits of one checkout."""

    def __init__(self, checkout: Checkout, entries: list[Entry]) -> None:
        self._root, self._entries = checkout.root or Path.cwd(), entries
        self._remotes = remotes_of(checkout)
        self._edits: defaultdict[str, list[tuple[Entry, FileEdit]]] = defaultdict(list)
        self._by_hash: defaultdict[str, list[tuple[Entry, Commit]]] = defaultdict(list)
        self._by_subject: defaultdict[str, list[tuple[Entry, Commit]]] = defaultdict(list)
        for entry in entries:
            for commit in entry.commits:
                self._by_hash[commit.hash[:4]].append((entry, commit))
            if not is_foreign(entry, self._remotes):
                for edit in entry.edits:
                    self._edits[file_name(edit.path)].append((entry, edit))
                for commit in entry.commits:
                    self._by_subject[commit.subject].append((entry, commit))

    def of(self, commit: Revision) -> list[Lead]:
        """Best first. None where the evidence could be chance."""
        parts: dict[str, _Part] = {}
        total = self._credit_lines(commit, parts)
        for entry, made, how in self._makers(commit, parts):
            part = parts.setdefault(entry.id, _Part(entry))
            if part.made is None:
                part.made, part.how = made, how
        leads = [lead for part in parts.values() if (lead := _lead(part, commit, total))]
        leads = [lead for lead in leads if lead.finding != "changed-before-commit"] or leads
        known = {lead.entry.id for lead in leads}  # a fork has copies of its origin's commits
        leads = [lead for lead in leads if lead.finding == "wrote-commit" or lead.entry.forked_from not in known]
        return sorted(leads or self._openers(commit), key=lambda lead: lead.rank, reverse=True)

    def _credit_lines(self, commit: Revision, parts: dict[str, _Part]) -> int:
        """Gives each distinctive line to the last edit that added it, and returns how many such lines there are."""
        moved = {line_mark(line) for patch in commit.files.values() for line in patch.removed}
        total = 0
        for path, patch in commit.files.items():
            new = set(map(line_mark, patch.added)) - moved
            open_lines = {line_mark(line) for line in patch.added if len(line.strip()) >= _DISTINCTIVE}
            total += len(open_lines)
            for entry, edit in self._edits_before(commit, path):
                marks, is_recent = marks_of(edit), is_just_before(edit.time, commit)
                # Old edits share boilerplate with any commit. One that belongs to it, as in a squash, is mostly in
                # it, or has written the whole file and so most of what is new there.
                shared = len(marks & new)
                belongs = shared * 2 > len(marks) or (shared * 2 > len(new) and shared >= _ENOUGH)
                if is_recent or belongs:
                    part, place = parts.setdefault(entry.id, _Part(entry)), (edit.message, edit.block)
                    part.edits[place] = edit
                    part.files.add(path)
                    part.has_whole_edit |= belongs
                    part.lines[place] += len(marks & open_lines)
                    open_lines -= marks
        return total

    def _edits_before(self, commit: Revision, path: str) -> list[tuple[Entry, FileEdit]]:
        """Latest first, and an origin before the fork that copied its edit."""
        found = [
            (entry, edit)
            for entry, edit in self._edits.get(file_name(path), [])
            if is_edit_of(entry, edit, path, self._root / path) and may_precede(edit.time, commit)
        ]
        return sorted(found, key=lambda one: (seconds(one[1].time), not one[0].forked_from), reverse=True)

    def _makers(self, commit: Revision, parts: dict[str, _Part]) -> Iterator[tuple[Entry, Commit, str]]:
        """A subject such as "Fix lint" is used again and again, so it counts only with the time or the lines."""
        for entry, made in self._by_hash.get(commit.hash[:4], []):
            if commit.hash.startswith(made.hash) or made.hash.startswith(commit.hash):
                yield entry, made, "made the commit"
        own = commit.subject[:SUBJECT_LENGTH]
        listed = [_PULL_REQUEST.sub("", own).strip(), *_SQUASHED.findall(commit.body)]
        for subject in filter(None, dict.fromkeys([own, *listed])):
            for entry, made in self._by_subject.get(subject, []):
                part = parts.get(entry.id)
                at_the_time = abs(commit.written - seconds(made.time)) <= _HOOKS + slack_of(made.time)
                if (part and part.lines.total() and may_precede(made.time, commit)) or (subject == own and at_the_time):
                    earlier = made.hash[:8]
                    squashed = f"made {earlier}, which was squashed into the commit"
                    yield entry, made, f"made the commit as {earlier}" if subject == own else squashed

    def _openers(self, commit: Revision) -> list[Lead]:
        """GitHub ends the subject of a squashed pull request with its number."""
        number = _PULL_REQUEST.search(commit.subject)
        addresses = {f"https://{remote}/pull/{number[1]}".lower() for remote in self._remotes} if number else set()
        leads = []
        for entry in self._entries:
            for one in entry.pull_requests:
                if one.url.lower() in addresses:
                    place, evidence = place_at(one.message or 0, one.time), f"opened its pull request, {one.url}"
                    leads.append(Lead(entry, place, "opened-pull-request", evidence, (0,), commit.subject, commit))
        return leads


def _lead(part: _Part, commit: Revision, total: int) -> Lead | None:
    """None where the conversation's part could be chance. `total` is the number of the commit's distinctive lines."""
    lines, made = part.lines.total(), part.made
    if made and not commit.subject:
        commit = replace(commit, subject=made.subject)
    topic = f"{commit.subject}\n{commit.body}"
    edit = max(part.edits.values(), key=lambda one: part.lines[one.message, one.block], default=None)
    is_recent = any(is_just_before(one.time, commit) for one in part.edits.values())
    was_at_work = is_recent and len(part.files) * 2 >= len(commit.files)
    is_enough = lines * 2 > total or (lines >= _ENOUGH and (is_recent or lines >= total * _LEAST_SHARE))
    if edit and lines and (made or is_enough or (was_at_work and part.has_whole_edit)):
        evidence = f"wrote {lines:,} of the commit's {counted(total, 'distinctive line')}"
        evidence += f", and {part.how}" if made else ""
        rank = lines / total + (_WEIGHT_OF_MAKING if made else 0), lines
        began = min(message for (message, _), count in part.lines.items() if count)
        return Lead(part.entry, edit, "wrote-commit", evidence, rank, topic, commit, began)
    if made:
        before = _edits_for(made, part, commit)
        place = max(before, key=lambda one: one.added + one.removed, default=place_at(made.message, made.time))
        began = min(one.message for one in before or [place])
        evidence = part.how + ("; none of its edits holds the commit's lines" if total else "")
        return Lead(part.entry, place, "made-commit", evidence, (_WEIGHT_OF_MAKING, 0), topic, commit, began)
    if edit and not total and was_at_work:  # the commit only removes, or adds short lines
        evidence = f"changed {len(part.files)} of the commit's files just before it; the commit adds no line to go by"
        return Lead(part.entry, edit, "changed-before-commit", evidence, (0, 0, seconds(edit.time)), topic, commit)
    return None


def _edits_for(made: Commit, part: _Part, commit: Revision) -> list[FileEdit]:
    """Its edits since its previous commit. Where git has this commit, only those of the commit's files."""
    previous = max((one.message for one in part.entry.commits if one.message < made.message), default=-1)
    edits = part.edits.values() if commit.files else part.entry.edits
    return [edit for edit in edits if previous < edit.message <= made.message]
