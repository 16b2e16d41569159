"""`convexport search`."""

import argparse
import os
import sys

from exporter.cli.common import open_catalog
from exporter.cli.output import count, print_json, safe, shorten, warn
from exporter.search import Hit, search

_SHOWN = 20
_WORTH_MENTIONING = 50  # conversations to index


def run(args: argparse.Namespace) -> int:
    catalog = open_catalog(args)
    filters = {name: getattr(args, name) for name in ("source", "project", "role", "since", "until")}
    cut = args.limit is None and not args.json
    limit = _SHOWN + 1 if cut else args.limit
    hits = search(catalog.archive, args.query, **filters, limit=limit, catalog=catalog, progress=_progress)
    if args.json:
        print_json({"items": [hit.item() for hit in hits]})
        return 0
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and (os.name != "nt" or "WT_SESSION" in os.environ)
    for hit in hits[:_SHOWN] if cut else hits:
        _print(hit, *(("\x1b[1m", "\x1b[0m") if bold else ("", "")))
    if cut and len(hits) > _SHOWN:
        warn(f"These are the best {_SHOWN}. --limit N shows more.")
    elif not hits:
        warn("Nothing was found.")
    return 0


def _print(hit: Hit, bold: str, plain: str) -> None:
    entry, line, done = hit.entry, "", 0
    for start, end in hit.marks:
        line += safe(hit.snippet[done:start]) + bold + safe(hit.snippet[start:end]) + plain
        done = end
    facts = (entry.id[:8], entry.source, entry.project, (entry.updated or entry.started or "")[:10])
    print(bold + safe(shorten(entry.title or "Untitled", 100)) + plain)
    print("  " + safe(shorten(" · ".join(filter(None, facts)), 200)))
    print(f"  {hit.role}: {line}{safe(hit.snippet[done:])}\n")


def _progress(stage: str, done: int, total: int) -> None:
    if stage == "Reading" and done == 1 and total >= _WORTH_MENTIONING:
        warn(f"Indexing {count(total, 'conversation')} first. The next search will be quick.")
