"""`convexport forget`."""

import argparse

from exporter.archive.entry import Entry
from exporter.cli.common import open_catalog, waiting
from exporter.cli.output import print_json, say, shorten, warn
from exporter.cli.progress import showing_progress
from exporter.commands.forget import forget, plan
from exporter.errors import UsageError


def run(args: argparse.Namespace) -> int:
    catalog = open_catalog(args)
    found = plan(catalog, args.ids)
    if args.yes:
        with showing_progress() as progress:
            forget(catalog.archive, found.entries, progress, waiting)
    if not args.json:
        _print("Forgotten:" if args.yes else "This would be forgotten:", found.entries)
        _print("These hold some of the same messages, and stay unless you forget them too:", found.forks)
        _print("These share a raw copy with it. The copy goes, and their Markdown stays:", found.sharing)
    if not args.yes:
        raise UsageError("nothing was removed. Add --yes to forget it for good.")
    if args.json:
        lists = {"forgotten": found.entries, "forks": found.forks, "lost_raw_copy": found.sharing}
        print_json(
            {name: [entry.id for entry in entries] for name, entries in lists.items()} | {"originals": found.originals}
        )
    warn("warning: git history still holds it, if it was committed, and so does any site that you published.")
    warn("warning: the agent's own file still holds it" + "".join(f"\n  {path}" for path in found.originals[:20]))
    return 0


def _print(heading: str, entries: list[Entry]) -> None:
    if entries:
        say(heading)
    for entry in entries:
        say(f"  {entry.id}  {shorten(entry.title, 70)}")
