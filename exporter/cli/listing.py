"""`convexport list`."""

import argparse

from exporter.archive.entry import Entry
from exporter.cli.common import open_catalog
from exporter.cli.filters import filters_of
from exporter.cli.output import print_json, print_table, say, shorten


def run(args: argparse.Namespace) -> int:
    selected = open_catalog(args).select(filters_of(args))
    entries = [entry for entry in selected if entry.kind == "conversation"][: args.limit]
    if args.json:
        print_json({"items": [entry.item() for entry in entries]})
    elif entries:
        print_table(("Id", "Updated", "Source", "Project", "Messages", "Title"), map(_row, entries))
    else:
        say("No conversations.")
    return 0


def _row(entry: Entry) -> tuple[str | int, ...]:
    title, day = f"↳ {entry.title}" if entry.parent else entry.title, entry.day
    return entry.id[:8], day, entry.source, shorten(entry.project, 28), entry.message_count, title
