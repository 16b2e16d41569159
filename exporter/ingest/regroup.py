"""Moves each conversation and memory to the project that the joins and the user's rules give it."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.archive.kept_out import keep_out, keep_out_with_projects
from exporter.archive.moves import stage_move
from exporter.archive.placement import Placement, basis_of, placements
from exporter.archive.raw import RawCopies
from exporter.archive.results import keep, kept, key_of
from exporter.archive.staging import Staged
from exporter.ingest.checkpoints import follow_move
from exporter.ingest.filer import Updater
from exporter.ingest.items import Archived
from exporter.ingest.job import Job
from exporter.ingest.removal import remove_unwanted
from exporter.projects.remotes import name_of_joined
from exporter.sources.common.notes import Problem

_SETTLED = "projects"
"""The kind of the result whose key says that nothing has to move."""


class Regrouped(Struct):
    moved: set[str] = set()
    removed: set[str] = set()
    """The ids that went to another project, and those that are excluded since they did."""
    problems: list[Problem] = []


def regroup(job: Job, results: list[Archived], archived: set[str]) -> Regrouped:
    """`results` are those of this build, and `archived` has the ids from before it.

    What is removed takes its evidence along, so the rest is judged again.
    """
    done = Regrouped()
    while not kept(job.archive.root, _SETTLED, bool, _state(job)):
        wanted, is_for_all = _wanted(job)
        moving = [entry for entry in job.catalog.by_id.values() if wanted[entry.id] != Placement.of(entry)]
        _move_all(job, [entry for entry in moving if not entry.damage], wanted, results, archived, done)
        if moving and (removed := remove_unwanted(job.catalog)):
            done.removed |= removed
            continue
        if is_for_all and all(wanted[id] == Placement.of(entry) for id, entry in job.catalog.by_id.items()):
            keep(job.archive.root, _SETTLED, bool, True, _state(job))
        break
    return done


def _state(job: Job) -> str:
    entries = sorted(map(basis_of, job.catalog.by_id.values()))
    return key_of(entries, job.archive.settings.projects, job.policy.redact.fingerprint)


def _wanted(job: Job) -> tuple[dict[str, Placement], bool]:
    """Also returns whether that is so whatever git ignores.

    What stays out of git is no evidence for the rest: other machines lack it, and would move the files back.
    """
    by_id, rules, redact = job.catalog.by_id, job.archive.settings.projects, job.policy.redact
    by_all = placements(list(by_id.values()), rules, redact)
    if not any(one.joined_by or one.project != by_id[id].project for id, one in by_all.items()):
        return by_all, True
    ignored = keep_out_with_projects(job.catalog, _repositories(by_id, by_all))
    kept_out = keep_out(job.catalog)
    shared = [entry for id, entry in by_id.items() if id not in kept_out.ids]
    wanted = by_all | placements(shared, rules, redact) if kept_out.ids else dict(by_all)
    for entry in shared:
        target = wanted[entry.id]
        if target.joined_by and target.project != entry.project and target.project in ignored:
            wanted[entry.id] = Placement.of(entry)  # git tracks it, and there it would leave the remote
    return wanted, wanted == by_all


def _repositories(by_id: dict[str, Entry], wanted: dict[str, Placement]) -> list[tuple[set[str], list[str]]]:
    """Of each: all the names that it goes by, and the ids of its conversations and memories."""
    found = defaultdict[str, tuple[set[str], list[str]]](lambda: (set(), []))
    for id, entry in by_id.items():
        repository = name_of_joined(wanted[id].joined_project or entry.own_project)
        names, ids = found[repository]
        ids.append(id)
        if not entry.parent:
            names |= {repository, entry.own_project, *entry.remotes}
            names |= {wanted[id].project} if wanted[id].joined_by else set()
    return list(found.values())


def _move_all(
    job: Job,
    entries: list[Entry],
    wanted: dict[str, Placement],
    results: list[Archived],
    archived: set[str],
    done: Regrouped,
) -> None:
    ids, catalog, hashes = {entry.id for entry in entries}, job.catalog, {}
    copies = [entry for entry in catalog.duplicates if entry.id in ids and not entry.damage]
    for count, entry in enumerate([*entries, *copies], 1):
        try:
            moved = _move(job, entry, wanted[entry.id], entry.id not in archived)
        except PermissionError as error:
            problem = Problem(str(error.filename), None, str(error.strerror), "Close it there, and build again.")
            done.problems.append(job.policy.censor(problem))
            continue
        if count <= len(entries):
            catalog.put(moved)
            hashes[entry.content_hash] = moved.content_hash
        if moved.project != entry.project:
            done.moved.add(entry.id)
        job.progress("Joining projects", count, len(entries) + len(copies))
    if copies or done.problems:
        catalog.refresh()
    for name, documents in _items(job, results) if hashes else ():
        for id in ids.intersection(documents):
            if (before := documents[id]) in hashes:
                documents[id] = hashes[before]
            if id in catalog.by_id and len(catalog.by_id[id].parts) > 1:
                follow_move(RawCopies(job.archive.raw, name).checkpoint, hashes)


def _move(job: Job, entry: Entry, placement: Placement, is_new: bool) -> Entry:
    staged = Staged(entry.id)
    moved = stage_move(job.archive.root, entry, placement, staged)
    if moved is None:
        staged = Staged(entry.id)
        updater = Updater(job.archive, job.policy, {entry.id: entry.paths}, staged)
        moved = updater.refile(entry.paths, placement)
    staged.commit(job.archive.root, is_new)
    return moved


def _items(job: Job, results: list[Archived]) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each item's name, with the hashes of its documents. The next build would parse one whose hash is not noted."""
    yield from ((name, known.documents) for name, known in job.cache.items.items())
    yield from ((one.task.name, one.known.documents) for one in results if one.known and one.outcome)
