"""`convexport search`."""

import argparse
import json
import os
import sys

from exporter.archive.locating import locate
from exporter.cli.output import count, print_encoded, safe, shorten, warn
from exporter.search import Hit, search

_SHOWN = 20
_WORTH_MENTIONING = 50  # conversations to index


def run(args: argparse.Namespace) -> int:
    filters = {name: getattr(args, name) for name in ("source", "project", "role", "since", "until")}
    cut = args.limit is None and not args.json
    limit = _SHOWN + 1 if cut else args.limit
    hits = search(locate(args.out), args.query, **filters, limit=limit, progress=_progress, warn=_warn)
    if args.json:
        print_encoded(json.dumps({"items": [hit.item() for hit in hits]}, ensure_ascii=False, separators=(",", ":")))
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
    item, line, done = hit.document, "", 0
    for start, end in hit.marks:
        line += safe(hit.snippet[done:start]) + bold + safe(hit.snippet[start:end]) + plain
        done = end
    facts = (item["id"][:8], item["source"], item["project"], (item["updated"] or item["started"] or "")[:10])
    print(bold + safe(shorten(item["title"] or "Untitled", 100)) + plain)
    print("  " + safe(shorten(" · ".join(filter(None, facts)), 200)))
    print(f"  {hit.role}: {line}{safe(hit.snippet[done:])}\n")


def _warn(warning: str) -> None:
    warn(f"warning: {warning}")


def _progress(stage: str, done: int, total: int) -> None:
    if stage == "Search text" and done == 1 and total >= _WORTH_MENTIONING:
        warn(f"Indexing {count(total, 'conversation')} first. The next search will be quick.")
