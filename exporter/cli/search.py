"""`convexport search`."""

import argparse
import json
import os
import sys
from pathlib import Path

from exporter.activity.amounts import counted
from exporter.archive.location import locate
from exporter.cli.filters import filters_of
from exporter.cli.output import print_encoded, safe, say, shorten, warn
from exporter.commands.shell import command_line
from exporter.search.finder import Hit, Hits, search
from exporter.search.passages import FIELDS, TALK, TITLE

_SHOWN = 20
_WHOLE, _LINE = 3, 240
"""After so many hits, a passage is cut to so many characters."""
_WORTH_MENTIONING = 50  # conversations to index


def run(args: argparse.Namespace) -> int:
    root = locate(args.out)
    match = args.match or ("all" if args.json and args.query is not None else "best")
    cut = args.limit is None and not args.json
    hits = _search(args, root, match, _SHOWN + 1 if cut else args.limit)
    if args.json:
        result = {"items": [hit.item() for hit in hits], **({} if match == "all" else {"notes": hits.notes})}
        print_encoded(json.dumps(result, ensure_ascii=False, separators=(",", ":")))
        return 0
    if not hits:
        warn(" ".join(["Nothing was found.", *hits.notes]))
    elif hits.notes:
        say("\n".join(hits.notes) + "\n")
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and (os.name != "nt" or "WT_SESSION" in os.environ)
    styles = ("\x1b[1m", "\x1b[0m") if bold else ("", "")
    for number, hit in enumerate(hits[:_SHOWN] if cut else hits):
        if number == 0 or not args.within:
            _print_head(hit, root, *styles)
        _print_place(hit if number < _WHOLE else _shortened(hit), root, *styles)
        print(f"  {safe(_show_command(hit, root, bool(args.out)))}\n")
    if cut and len(hits) > _SHOWN:
        warn(f"These are the first {_SHOWN}. --limit N shows more.")
    return 0


def _search(args: argparse.Namespace, root: Path, match: str, limit: int | None) -> Hits:
    filters = filters_of(args)
    within = None
    if args.within:
        from exporter.cli.common import open_catalog

        within = open_catalog(args).find(args.within).id
    query = args.query or ""
    if match != "meaning":
        return search(root, query, filters, match=match, within=within, limit=limit, progress=_progress, say=warn)
    from exporter.cli.progress import showing_progress

    with showing_progress() as progress:
        return search(root, query, filters, match=match, within=within, limit=limit, progress=progress, say=warn)


def _print_head(hit: Hit, root: Path, bold: str, plain: str) -> None:
    item = hit.document
    facts = (item["id"][:8], item["source"], item["project"], item["day"])
    lacks = f"lacks: {', '.join(hit.lacks)}" if hit.lacks else ""
    print(bold + safe(shorten(item["title"] or "Untitled", 100)) + plain)
    print("  " + safe(shorten(" · ".join(filter(None, (*facts, "sub-agent" if item["parent"] else "", lacks))), 200)))
    print(f"  {safe(str(root / item['path']))}")


def _print_place(hit: Hit, root: Path, bold: str, plain: str) -> None:
    line, done, page = "", 0, root / hit.document["page"]
    for start, end in hit.marks:
        line += safe(hit.snippet[done:start]) + bold + safe(hit.snippet[start:end]) + plain
        done = end
    if hit.role != "title":
        print(f"  {hit.place}: {line}{safe(hit.snippet[done:])}")
    if page.exists():
        print(f"  {page.as_uri()}#{hit.anchor}".removesuffix("#"))


def _shortened(hit: Hit) -> Hit:
    if len(hit.snippet) <= _LINE:
        return hit
    start = hit.snippet[:_LINE].rsplit(" ", 1)[0]
    return hit._replace(snippet=f"{start}…", marks=[mark for mark in hit.marks if mark[1] <= len(start)])


def _show_command(hit: Hit, root: Path, names_archive: bool) -> str:
    """A command that prints the hit with the messages around it."""
    words = ["convexport", "show", hit.document["id"]]
    if hit.document["kind"] == "conversation" and FIELDS.index(hit.field) in (*TALK, TITLE):
        words.append("--talk")
    if hit.message is not None:
        words += ["--around", str(hit.message)]
    if names_archive:
        words += ["--out", str(root)]
    return command_line(words)


def _progress(stage: str, done: int, total: int) -> None:
    if stage == "Search text" and done == 1 and total >= _WORTH_MENTIONING:
        warn(f"Indexing {counted(total, 'conversation')} first. The next search will be quick.")
