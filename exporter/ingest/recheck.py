"""Applies today's redaction to what is already archived, and joins two files of one conversation."""

from collections import defaultdict

from msgspec import Struct

from exporter import parallel
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.staging import Staged
from exporter.archive.stored import Stored, load
from exporter.ingest.filer import Saved, Updater
from exporter.ingest.job import Job
from exporter.ingest.policy import Policy
from exporter.sources.common.notes import Problem


class Rechecked(Struct):
    cleaned: int = 0
    """It counts conversations and memories."""
    problems: list[Problem] = []


def recheck(job: Job, bases: dict[str, Stored]) -> Rechecked:
    """Only the files that these rules have not seen: after a new rule, an edit, a pull or an upgrade.

    `bases` has, by id, the versions from which two files of one conversation went different ways.
    """
    catalog, copies, result = job.catalog, defaultdict(list), Rechecked()
    for entry in catalog.duplicates:
        copies[entry.id].append(entry)
    tasks = [
        ([entry, *copies.get(id, [])], bases.get(id))
        for id, entry in catalog.by_id.items()
        if id in copies or entry.outdated or job.cache.clean.get(id) != entry.content_hash
    ]
    outcomes = parallel.run(_recheck, (job.archive, job.policy), tasks, job.workers)
    for done, (staged, saved, hid, clashes) in enumerate(outcomes, 1):
        staged.commit(job.archive.root)
        if hid:
            result.cleaned += 1
        catalog.put(saved.entry)
        for key in clashes:
            advice = f"Both values are in its front matter, one as other_{key}. Keep the one that you want."
            path = str(job.archive.root / saved.entry.paths[0])
            result.problems.append(Problem(path, None, f"two machines set {key} differently", advice))
        job.progress("Checking what is archived", done, len(tasks))
    if copies:
        catalog.refresh()
    return result


def _recheck(
    context: tuple[ArchiveFolder, Policy], task: tuple[list[Entry], Stored | None]
) -> tuple[Staged, Saved, bool, list[str]]:
    (archive, policy), (forms, base) = context, task
    # An edited file takes the others in, and of several the one that is furthest along.
    edited = sorted((e for e in forms if e.edited), key=lambda e: (e.updated or "", len(e.paths), e.size), reverse=True)
    first, *others = edited + [form for form in forms if not form.edited]
    staged = Staged(first.id)
    updater = Updater(archive, policy, {first.id: first.paths}, staged)
    hid = updater.recheck(first.paths)
    for other in others:
        hid |= updater.join(first.id, load(archive.root, other.paths), base if len(others) == 1 else None)
    return staged, updater.saved[first.id], hid, updater.clashes
