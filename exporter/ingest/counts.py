"""Counts what became of the items of a build, and gathers its problems."""

from collections import Counter

from exporter.archive.catalog import Catalog
from exporter.ingest.hidden import RawIndex
from exporter.ingest.items import Archived
from exporter.ingest.job import Job
from exporter.ingest.report import Report, SourceReport
from exporter.redact.marks import BY_NAME
from exporter.sources.common.notes import Problem

_STATUSES = ("unchanged", "updated", "new")
"""Where several items hold one conversation, the last of these that any has counts."""


def report_of(job: Job, results: list[Archived], problems: list[Problem], marks_before: int) -> Report:
    """`problems` are those of no single item."""
    report = Report(str(job.archive.root), redacted=dict(sorted(marks_in(job.catalog).items())))
    report.newly_redacted = max(0, sum(report.redacted.values()) - marks_before)
    report.conversations = sum(entry.kind == "conversation" for entry in job.catalog.by_id.values())
    report.problems += map(job.policy.censor, [*problems, *_damage(job.catalog)])
    for result in results:
        if result.outcome:
            earlier = job.cache.items.get(result.task.name)
            for problem in result.outcome.problems:
                told = earlier and problem in earlier.problems
                (report.earlier_problems if told else report.problems).append(problem)
            for kind, place in result.outcome.unknown_places.items():
                if not earlier or kind not in earlier.unknown_kinds:
                    report.unknown_places.setdefault(f"{result.task.source}: {kind}", place)
            report.mended += result.outcome.mended
        elif result.known and result.task.item:
            report.earlier_problems += result.known.problems
    counted = [result for result in results if result.task.item or _statuses(result)]
    for key in sorted({result.task.source for result in counted}):
        report.sources[key] = _source_report(job.catalog, [r for r in counted if r.task.source == key])
    return report


def marks_in(catalog: Catalog) -> Counter[str]:
    marks: Counter[str] = Counter()
    for entry in catalog.by_id.values():
        marks.update(entry.redactions)
    return marks


def marks_without_raw(job: Job, upgraded: bool) -> int:
    """The marks that a change of the rules or an upgrade might have lifted, had this machine their raw copies."""
    allows = bool(job.archive.settings.redact.allow) and job.cache.cleaning != job.policy.cleaning
    entries = [entry for entry in job.catalog.by_id.values() if entry.redactions] if allows or upgraded else []
    raw = RawIndex(job.archive)
    lacking = (entry.redactions for entry in entries if entry.id not in raw.items)
    return sum(count for marks in lacking for kind, count in marks.items() if allows or kind in BY_NAME)


def _source_report(catalog: Catalog, results: list[Archived]) -> SourceReport:
    statuses: dict[str, str] = {}
    skipped, unknown = Counter[str](), Counter[str]()
    for result in results:
        own, item, known = _statuses(result), result.task.item, result.known
        if known is None:
            skipped["over the limit"] += 1
            continue
        for id, status in own.items():
            statuses[id] = max(status, statuses.get(id, status), key=_STATUSES.index)
        unknown.update(known.unknown_kinds)
        if item and not item.memory:
            skipped.update(known.left_out.values())
            if not own and not known.left_out:
                skipped[known.problems[0].kind if known.problems else "no messages"] += 1
    entries = [catalog.by_id[id] for id in statuses if id in catalog.by_id]
    counts = Counter(statuses[entry.id] for entry in entries if entry.kind == "conversation")
    return SourceReport(
        found=counts.total() + skipped.total(),
        new=counts["new"],
        updated=counts["updated"],
        unchanged=counts["unchanged"],
        skipped=skipped.total(),
        skipped_why=dict(sorted(skipped.items())),
        memories=len(entries) - counts.total(),
        unknown_kinds=dict(sorted(unknown.items())),
    )


def _statuses(result: Archived) -> dict[str, str]:
    """Of each of its documents. An item that only raw copies are left of counts only where it changed something."""
    statuses = dict.fromkeys(result.known.documents, "unchanged") if result.known and result.task.item else {}
    if result.outcome:
        for id, saved in result.outcome.saved.items():
            if saved.status != "unchanged":
                statuses[id] = saved.status
    return statuses


def _damage(catalog: Catalog) -> list[Problem]:
    root = catalog.archive.root
    mend = "It is left as it is. Mend it, restore it from git, or delete it to have it written anew."
    twice = "Move your edits to one of the two, and delete the other."
    damaged = [(d.path, d.cause) for d in catalog.damaged] + [e.damage for e in catalog.by_id.values() if e.damage]
    problems = [Problem(str(root / path), None, cause, mend, "corrupt") for path, cause in damaged]
    for entry in catalog.duplicates:
        problems.append(
            Problem(str(root / entry.paths[0]), None, f"it has the id of {catalog.by_id[entry.id].paths[0]}", twice)
        )
    return problems
