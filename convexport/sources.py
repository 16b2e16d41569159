"""What another package needs to add a source. `docs/adding-a-source.md` shows how."""

from exporter.model import conversation_id
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Notes
from exporter.sources.common.sqlite import database_files, read_database
from exporter.sources.common.times import timestamp

__all__ = [
    "Home",
    "Item",
    "Notes",
    "Part",
    "Scan",
    "Snapshot",
    "Source",
    "conversation_id",
    "database_files",
    "memory_items",
    "read_database",
    "records",
    "timestamp",
]
