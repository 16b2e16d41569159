"""Applies today's redaction and project rules to what is already archived, and joins two files of one conversation."""

from collections import defaultdict

from msgspec import Struct

from exporter import parallel, projects
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.loading import load
from exporter.archive.staging import Staged
from exporter.ingest.job import Job
from exporter.ingest.policy import Policy
from exporter.ingest.updating import Saved, Updater


class Rechecked(Struct):
    """Counts of conversations and memories."""

    moved: int = 0
    cleaned: int = 0


def recheck(job: Job) -> Rechecked:
    """Only the files that these rules have not seen: after a new rule, an edit, a pull or an upgrade."""
    catalog, copies, result = job.catalog, defaultdict(list), Rechecked()
    for entry in catalog.duplicates:
        copies[entry.id].append(entry)
    tasks = [
        [entry, *copies.get(id, [])]
        for id, entry in catalog.by_id.items()
        if id in copies
        or entry.outdated
        or job.cache.clean.get(id) != entry.content_hash
        or _misnamed(job.archive, entry)
    ]
    outcomes = parallel.run(_recheck, (job.archive, job.policy), tasks, job.workers)
    for done, (staged, saved, hid) in enumerate(outcomes, 1):
        staged.commit(job.archive.root)
        before = catalog.by_id[saved.entry.id]
        catalog.put(saved.entry)
        if hid:
            result.cleaned += 1
        elif saved.status != "unchanged" and (not before.outdated or before.paths != saved.entry.paths):
            result.moved += 1
        job.progress("Checking what is archived", done, len(tasks))
    catalog.drop_missing()
    return result


def _misnamed(archive: ArchiveFolder, entry: Entry) -> bool:
    rules, own_name = archive.settings.projects, entry.detected_project or entry.project
    return entry.project != (projects.renamed(rules, own_name, entry.cwd, entry.git_remote) if rules else own_name)


def _recheck(context: tuple[ArchiveFolder, Policy], forms: list[Entry]) -> tuple[Staged, Saved, bool]:
    archive, policy = context
    # Edits survive in the file that takes the others in.
    first, *others = sorted(forms, key=lambda form: -form.size if form.edited else 0)
    staged = Staged(first.id)
    updater = Updater(archive, policy, {first.id: first.paths}, staged)
    hid = updater.recheck(first.paths)
    for other in others:
        updater.join(first.id, load(archive.root, other.paths))
    return staged, updater.saved[first.id], hid
