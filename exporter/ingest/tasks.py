"""Turns items into tasks for the workers, and tells which of them are as the last build left them."""

import math

from exporter.archive.manifest import item_name, item_names
from exporter.archive.merge import complete
from exporter.archive.names import folder_name
from exporter.ingest.build_cache import content_hashes, stamps
from exporter.ingest.discovery import Found
from exporter.ingest.job import Job
from exporter.ingest.worker import Task
from exporter.model import Conversation
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.base import Item, Source
from exporter.sources.common.notes import Notes
from exporter.sources.common.times import epoch


def tasks_for(job: Job, found: list[Found], limit: int | None) -> list[Task]:
    wanted = {}
    if limit is not None:
        for key in {each.source for each in found}:
            candidates = [each for each in found if each.source == key and not each.item.memory]
            wanted[key] = _newest(registry.all_sources()[key], candidates, limit)
    tasks = []
    for each in found:
        name = item_name(job.archive.settings.machine, each.source, each.key)
        task = Task(each.source, name, each.item, each.home, each.twin)
        if each.source in wanted and not each.item.memory:
            task.only = wanted[each.source].get(each.key)
            task.over_limit = task.only is None
        tasks.append(task)
    return tasks


def tasks_for_raw_copies(job: Job, sources: list[Source], seen: set[str]) -> list[Task]:
    """For the items that only raw copies are left of: their parser may be newer, or their Markdown missing."""
    keys = {folder_name(source.key): source.key for source in sources}
    names = [name.split("/") for name in item_names(job.archive.root) if name not in seen]
    here = {machine for machine in {name[0] for name in names} if (job.archive.raw / machine).is_dir()}
    return [Task(keys[name[1]], "/".join(name)) for name in names if name[0] in here and name[1] in keys]


def must_parse(job: Job, task: Task) -> bool:
    """Whether anything but the item itself has changed: its parser, the settings, or its files in the archive."""
    known = job.cache.items.get(task.name)
    return (
        known is None
        or known.reading != reading_of(job, task)
        or not job.reset.isdisjoint(known.documents)
        or content_hashes(job.catalog, known.documents) != known.documents
        or any(why == "forgotten" and id not in job.policy.forgotten for id, why in known.left_out.items())
        or stamps(job.catalog, task.name, known) != known.stamps
    )


def reading_of(job: Job, task: Task) -> str:
    return f"{registry.all_sources()[task.source].version} {job.policy.reading}"


def _newest(source: Source, found: list[Found], limit: int) -> dict[str, set[str]]:
    """For the key of each item that has any of them, or a memory, their ids.

    No message is later than its file, so the search ends at the first file that is older than all the chosen.
    Going by the files' times alone would fail in a home that was copied.
    """
    times: dict[str, float] = {}
    holders: dict[str, set[str]] = {}
    chosen: list[str] = []
    with_memories = set()
    for each in sorted(found, key=lambda each: -_modified(each.item)):
        if len(chosen) == limit and (not chosen or times[chosen[-1]] >= _modified(each.item)):
            break
        for document in steps.read_item(source, each.item, Notes()):
            if isinstance(document, Conversation):
                times[document.id] = max(times.get(document.id, 0), epoch(complete(document).updated))
                holders.setdefault(each.key, set()).add(document.id)
            else:
                with_memories.add(each.key)
        chosen = sorted({*chosen, *holders.get(each.key, ())}, key=lambda id: (-times[id], id))[:limit]
    wanted = {key: among for key, ids in holders.items() if (among := ids.intersection(chosen))}
    return {key: set() for key in with_memories} | wanted


def _modified(item: Item) -> float:
    return item.modified or max((file.mtime_ns / 1e9 for file in item.files), default=math.inf)
