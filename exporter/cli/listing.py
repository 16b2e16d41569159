"""`convexport list`."""

import argparse

from exporter.cli.common import open_catalog
from exporter.cli.output import print_json, print_table, say, shorten


def run(args: argparse.Namespace) -> int:
    selected = open_catalog(args).select(args.source, args.project)
    entries = [entry for entry in selected if entry.kind == "conversation"][: args.limit]
    if args.json:
        print_json({"items": [entry.item() for entry in entries]})
    elif entries:
        rows = (
            (
                e.id[:8],
                (e.updated or "")[:10],
                e.source,
                shorten(e.project, 28),
                e.message_count,
                f"↳ {e.title}" if e.parent else e.title,
            )
            for e in entries
        )
        print_table(("Id", "Updated", "Source", "Project", "Messages", "Title"), rows)
    else:
        say("No conversations.")
    return 0
