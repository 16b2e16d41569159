"""`convexport list`."""

import argparse
import sys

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
        print_table(("Id", "Updated", "Source", "Project", "Messages", "Title"), map(_row, entries), _outcomes(entries))
    else:
        say("No conversations.")
    return 0


def _outcomes(entries: list[Entry]) -> list[str]:
    """Only for a person at a terminal: a program that reads the table expects one line for each."""
    if not sys.stdout.isatty():
        return []
    return [entry.outcome.text if entry.outcome and not entry.parent else "" for entry in entries]


def _row(entry: Entry) -> tuple[str | int, ...]:
    title, day = f"↳ {entry.title}" if entry.parent else entry.title, entry.day
    return entry.id[:8], day, entry.source, shorten(entry.project, 28), entry.message_count, title
