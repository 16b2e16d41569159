"""Finds the newest conversations of a source for `--limit`, reading as few items as it can."""

import math

from exporter.archive.merge import complete
from exporter.ingest.discovery import Found
from exporter.model import Conversation
from exporter.sources.common import reading
from exporter.sources.common.base import Item, Source
from exporter.sources.common.notes import Notes
from exporter.sources.common.times import epoch


def newest(source: Source, found: list[Found], limit: int) -> dict[str, set[str]]:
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
        for document in reading.read_item(source, each.item, Notes()):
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
