"""Has the workers archive the items that changed, and puts what they staged in place."""

from msgspec import Struct
from msgspec.structs import replace

from exporter import files, parallel
from exporter.archive.manifest import manifest_path
from exporter.archive.raw import RawCopies, update_held
from exporter.ingest.build_cache import KnownItem, content_hashes, fingerprint, stamps
from exporter.ingest.job import Job
from exporter.ingest.tasks import must_parse, reading_of
from exporter.ingest.worker import Context, Outcome, Task, archive_item
from exporter.sources.common.notes import Problem

_SLOW = 2_000_000
"""Bytes of an item that the smaller ones should not wait for."""


class Archived(Struct):
    """What became of one item."""

    task: Task
    known: KnownItem | None
    """None for one over the limit."""
    outcome: Outcome | None = None
    """None for one that was not opened."""

    @property
    def left_out(self) -> dict[str, str]:
        return self.known.left_out if self.known else {}


def archive_items(job: Job, tasks: list[Task]) -> list[Archived]:
    results, changed = [], []
    for task in tasks:
        if task.over_limit:
            results.append(Archived(task, None))
        elif must_parse(job, task):
            changed.append(replace(task, force=True))
        elif task.item and job.cache.items[task.name].fingerprint != fingerprint(task.item):
            changed.append(task)
        else:
            results.append(Archived(task, job.cache.items[task.name]))
    return results + _work_on(job, changed) if changed else results


def known_items(job: Job, results: list[Archived], removed: set[str]) -> dict[str, KnownItem]:
    """What the next build may rely on. It is taken last, since later items may change the documents of earlier ones."""
    opened = {result.task.name for result in results if result.outcome}
    fresh = {}
    for result in results:
        name, known = result.task.name, result.known
        if known and result.outcome and not result.outcome.retry and name not in removed:
            hashes = content_hashes(job.catalog, known.documents)
            fresh[name] = replace(known, documents=hashes, stamps=stamps(job.catalog, name, known))
    if fresh:
        held = {path for known in fresh.values() for path in known.held}
        update_held(job.archive.raw, held, lambda item, path: item not in fresh or path in fresh[item].raw_files)
    return {
        name: known for name, known in job.cache.items.items() if name not in opened and name not in removed
    } | fresh


def _work_on(job: Job, tasks: list[Task]) -> list[Archived]:
    # The largest start first, so that no core is left alone with one at the end. The slow ones land last.
    tasks = sorted(tasks, key=lambda task: (_size(task) >= _SLOW, -_size(task), task.name))
    slow = sum(_size(task) >= _SLOW for task in tasks)
    total, done = sum(_size(task) + 1 for task in tasks), 0
    changed: set[str] = set()
    results, again = [], []
    outcomes = parallel.run(archive_item, _context(job), tasks, job.workers, total, slow)
    for task, outcome in zip(tasks, outcomes, strict=True):
        if changed.isdisjoint(outcome.saved):
            changed.update(id for id, saved in outcome.saved.items() if saved.status != "unchanged")
            results.append(_commit(job, task, outcome))
        else:  # another item holds the same conversation, and this worker merged with its earlier state
            outcome.staged.discard(job.archive.root)
            again.append(task)
        done += _size(task) + 1
        job.progress("Archiving", done, total)
    context = replace(_context(job), long={})
    for task in again:
        outcome = archive_item(context, task)
        results.append(_commit(job, task, outcome))
        context.paths.update({id: saved.entry.paths for id, saved in outcome.saved.items()})
    if job.catalog.damaged:
        job.catalog.refresh()  # some may have been written over
    return results


def _context(job: Job) -> Context:
    paths = {id: entry.paths for id, entry in job.catalog.by_id.items()}
    damaged = {damage.id for damage in job.catalog.damaged if damage.id}
    as_written = (e for e in job.catalog.by_id.values() if not (e.outdated or e.edited or e.damage))
    long = {entry.id: entry for entry in as_written if len(entry.parts) > 1}
    return Context(job.archive, job.policy, job.homes, paths, damaged, job.reset, long)


def _commit(job: Job, task: Task, outcome: Outcome) -> Archived:
    root, raw = job.archive.root, job.archive.raw
    job.archive.note_written_anew(outcome.written_anew)
    try:
        outcome.staged.commit(root)
    except PermissionError as error:
        problem = Problem(str(error.filename), None, str(error.strerror), "Close it there, and build again.")
        outcome = Outcome(outcome.staged, outcome.manifest, problems=[job.policy.censor(problem)], retry=True)
        job.catalog.refresh()
    for path in outcome.obsolete:
        (raw / path).unlink(missing_ok=True)
    if outcome.final_manifest:
        files.write(root / manifest_path(task.name), outcome.final_manifest)
    for saved in outcome.saved.values():
        job.catalog.put(saved.entry)
    known = KnownItem(
        fingerprint(task.item),
        reading_of(job, task),
        dict.fromkeys([*outcome.manifest.conversations, *outcome.saved]),
        outcome.left_out,
        list(map(RawCopies(raw, task.name).name, outcome.manifest.everything())),
        [],
        outcome.problems,
        outcome.unknown_kinds,
    )
    return Archived(task, known, outcome)


def _size(task: Task) -> int:
    return sum(file.size for file in task.item.files) if task.item else 0
