"""Weighs the archived edits against a file, or some lines of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from exporter.activity.amounts import counted
from exporter.activity.facts import FileEdit, line_mark
from exporter.archive.entry import Entry
from exporter.why.checkout import Blame, Revision
from exporter.why.evidence import (
    JUST_BEFORE,
    SLACK,
    Lead,
    changers,
    edits_of,
    is_just_before,
    marks_of,
    may_precede,
    place_at,
    seconds,
)
from exporter.why.target import Target

_NEIGHBOURS = 4  # on each side
_TELLING = 25  # a line with this many letters and digits is unlikely to be written twice by chance
_MOST = 5
_MOST_SPANS = 8
_WROTE = ("wrote-line", "wrote-line-elsewhere")

Marked = tuple[Entry, FileEdit, set[bytes]]
"""An edit, with the marks of the lines that it added."""


def history(target: Target, entries: list[Entry]) -> list[Lead]:
    """The conversations that changed the file, newest first, each at its first edit of it."""
    leads = []
    for entry in changers(target, {target.path}, entries):
        edits = edits_of(entry, {target.path}, target.file)
        added, removed = sum(edit.added for edit in edits), sum(edit.removed for edit in edits)
        evidence = f"changed this file in {counted(len(edits), 'edit')} (+{added} −{removed})"
        leads.append(Lead(entry, edits[0], "changed-file", evidence, (seconds(edits[-1].time),)))
    return sorted(leads, key=lambda lead: lead.rank, reverse=True)


def authors_of_line(target: Target, entries: list[Entry]) -> list[Lead]:
    """Best first. An edit that came after the line's commit did not write it."""
    line = target.asked.start
    blame = target.checkout.blame(target.path, target.asked).get(line)
    best: dict[str, Lead] = {}
    for lead in _Suspects(target, blame, entries).leads(line):
        best.setdefault(lead.entry.id, replace(lead, topic=_topic(target, [line], lead.commit)))
    return list(best.values())[:_MOST]


def authors_of_range(target: Target, entries: list[Entry]) -> tuple[list[Lead], list[int]]:
    """A lead for each conversation and commit, those with most lines first; and the lines that nobody is known for.

    A line with no letter or digit, such as a bracket, tells nothing, and is counted nowhere.
    """
    blames = target.checkout.blame(target.path, target.asked)
    asked = [line for line in target.asked if any(map(str.isalnum, target.lines[line]))] or list(target.asked)
    suspects: dict[tuple[str, str], _Suspects] = {}
    shares: defaultdict[tuple[str, str], dict[int, Lead]] = defaultdict(dict)
    unknown = []
    for line in asked:
        blame = blames.get(line)
        hash, path = (blame.commit.hash, blame.path) if blame else ("", "")
        if (hash, path) not in suspects:
            suspects[hash, path] = _Suspects(target, blame, entries)
        if leads := suspects[hash, path].leads(line):
            shares[leads[0].entry.id, hash][line] = leads[0]
        else:
            unknown.append(line)
    found = [_for_all(target, share) for share in shares.values()]
    return sorted(found, key=lambda lead: lead.rank, reverse=True), unknown


def _for_all(target: Target, share: dict[int, Lead]) -> Lead:
    """One lead for the lines that one conversation brought into one commit, at the edit that holds most of them."""
    written = {line: lead for line, lead in share.items() if lead.finding in _WROTE}
    places = Counter((lead.edit.message, lead.edit.block) for lead in (written or share).values())
    lead = max((written or share).values(), key=lambda lead: places[lead.edit.message, lead.edit.block])
    if written:
        moved = f" in {lead.edit.path}" if lead.finding == "wrote-line-elsewhere" else ""
        evidence = f"wrote {named(target, list(written))}{moved}{_relation(lead.entry, lead.commit)}"
        if rest := [line for line in share if line not in written]:
            evidence += f"; none of its edits holds {named(target, rest)} of that commit"
    else:
        evidence = lead.evidence.replace("this line", named(target, list(share)))
    topic = _topic(target, list(written or share), lead.commit)
    return replace(lead, evidence=evidence, rank=(len(written), len(share)), topic=topic)


def named(target: Target, lines: list[int]) -> str:
    """Such as "lines 3-8, 12". A span goes on over lines that have no letter or digit."""
    spans, chosen = [], set(lines)
    telling = [n for n in range(lines[0], lines[-1] + 1) if n in chosen or any(map(str.isalnum, target.lines[n]))]
    for is_chosen, run in groupby(telling, chosen.__contains__):
        first, *rest = run
        if is_chosen:
            spans.append(f"{first + 1}-{rest[-1] + 1}" if rest else str(first + 1))
    more = " and more" if spans[_MOST_SPANS:] else ""
    return f"{'lines' if lines[1:] else 'line'} {', '.join(spans[:_MOST_SPANS])}{more}"


class _Suspects:
    """The edits that may have written the lines which git traces to one commit, or to none."""

    def __init__(self, target: Target, blame: Blame | None, entries: list[Entry]) -> None:
        self._target, self._entries, self._commit = target, entries, blame.commit if blame else None
        names = {target.path, blame.path if blame else target.path}
        self._of_file: list[Marked] = [
            (entry, edit, marks_of(edit))
            for entry in changers(target, names, entries)
            for edit in edits_of(entry, names, target.file)
            if may_precede(edit.time, self._commit)
        ]

    def leads(self, line: int) -> list[Lead]:
        """Those of the strongest kind that there is, best first."""
        found = list(self._wrote(line)) or list(self._wrote_elsewhere(line)) or self._without_the_line
        return sorted(found, key=lambda lead: (*lead.rank, not lead.entry.forked_from), reverse=True)

    def _wrote(self, line: int) -> Iterator[Lead]:
        commit = self._commit
        for entry, edit, around in self._holding(line, self._of_file):
            made, recent = _made(entry, commit), commit is None or is_just_before(edit.time, commit)
            is_telling = len(around) >= 2 or any(map(_is_telling, [self._target.lines[line], *around]))
            if is_telling or made or (commit and recent):
                evidence = f"wrote this line{_with(around)}{_relation(entry, commit)}"
                rank = recent, made, len(around), seconds(edit.time)
                yield Lead(entry, edit, "wrote-line", evidence, rank, "", commit)

    def _wrote_elsewhere(self, line: int) -> Iterator[Lead]:
        """The code may have been moved here since, or its file renamed."""
        if _is_telling(" ".join(self._target.lines[line : line + 2])):
            for entry, edit, around in self._holding(line, self._recent):
                if len(around) >= 3:
                    evidence = f"wrote this line{_with(around)} in {edit.path}{_relation(entry, self._commit)}"
                    rank = len(around), seconds(edit.time)
                    yield Lead(entry, edit, "wrote-line-elsewhere", evidence, rank, "", self._commit)

    def _holding(self, line: int, edits: list[Marked]) -> Iterator[tuple[Entry, FileEdit, list[str]]]:
        """The edits that added the line, each with the lines around it that it added too."""
        lines, mark = self._target.lines, line_mark(self._target.lines[line])
        near = lines[max(line - _NEIGHBOURS, 0) : line] + lines[line + 1 : line + 1 + _NEIGHBOURS]
        for entry, edit, marks in edits:
            if mark in marks:
                yield entry, edit, [text for text in near if line_mark(text) in marks and any(map(str.isalnum, text))]

    @cached_property
    def _recent(self) -> list[Marked]:
        """The edits of any file, just before the commit, that added one of the lines which are asked about."""
        wanted = {line_mark(self._target.lines[line]) for line in self._target.asked}
        return [
            (entry, edit, marks)
            for entry in self._entries
            for edit in entry.edits
            if self._commit is None or is_just_before(edit.time, self._commit)
            if not wanted.isdisjoint(marks := marks_of(edit))
        ]

    @cached_property
    def _without_the_line(self) -> list[Lead]:
        commit = self._commit
        return list(self._changed_before(commit)) or list(self._committed(commit)) if commit else []

    def _changed_before(self, commit: Revision) -> Iterator[Lead]:
        for entry, edit, _ in self._of_file:
            made = _made(entry, commit)
            if made or -SLACK <= commit.written - seconds(edit.time) <= JUST_BEFORE:
                evidence = f"changed this file just before the commit {commit.hash[:8]}"
                evidence += ", which it made" if made else ""
                evidence += "; none of its edits holds this line"
                yield Lead(entry, edit, "changed-before-commit", evidence, (made, seconds(edit.time)), "", commit)

    def _committed(self, commit: Revision) -> Iterator[Lead]:
        """The line may have come from a command, such as a formatter, or from the person's own hand."""
        for entry in self._entries:
            for one in entry.commits:
                same_work = one.subject == commit.subject and is_just_before(one.time, commit)
                if commit.hash.startswith(one.hash) or same_work:
                    evidence = f"made the commit {commit.hash[:8]}; none of its edits holds this line"
                    place = place_at(one.message, one.time)
                    yield Lead(entry, place, "made-commit", evidence, (-seconds(one.time),), "", commit)


def _topic(target: Target, lines: list[int], commit: Revision | None) -> str:
    code = target.lines[max(lines[0] - 2, 0) : lines[0] + 3] if len(lines) == 1 else [target.lines[n] for n in lines]
    return "\n".join([target.file.stem, commit.subject if commit else "", *code])


def _is_telling(text: str) -> bool:
    return sum(map(str.isalnum, text)) >= _TELLING


def _made(entry: Entry, commit: Revision | None) -> bool:
    """A rebase changes a commit's hash and keeps its subject."""
    return commit is not None and any(
        commit.hash.startswith(one.hash) or one.subject == commit.subject for one in entry.commits
    )


def _with(around: list[str]) -> str:
    return f" and {len(around)} of the lines around it" if around else ""


def _relation(entry: Entry, commit: Revision | None) -> str:
    if commit is None:
        return ""
    return f", {'and made' if _made(entry, commit) else 'before'} the commit {commit.hash[:8]}"
