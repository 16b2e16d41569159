"""`convexport verify`."""

import argparse
import re
import sys

import tomli_w

from exporter.activity.amounts import counted
from exporter.archive.catalog import Catalog
from exporter.cli.common import open_archive, waiting
from exporter.cli.output import print_json, print_table, say
from exporter.cli.progress import showing_progress
from exporter.commands.hidden import HiddenText, hidden
from exporter.commands.verify import verify
from exporter.errors import UsageError


def run(args: argparse.Namespace) -> int:
    if args.hidden is not None:
        return _list_hidden(args)
    if args.whole:
        raise UsageError("--whole goes with --hidden")
    archive = open_archive(args)
    with archive.locked(waiting), showing_progress() as progress:
        result = verify(archive, progress)
    if args.json:
        print_json(result)
        return int(not result.ok)
    for path in result.edited:
        say(f"edited: {path}")
    for fault in result.damaged:
        say(f"DAMAGED: {fault.path}: {fault.cause}. {fault.advice}")
    checked = result.checked
    say(
        f"Checked {counted(checked['markdown'], 'Markdown file')}, {counted(checked['assets'], 'asset')} and "
        f"{counted(checked['raw_copies'], 'raw copy', 'raw copies')}: {len(result.damaged) or 'nothing'} damaged."
    )
    if result.raw_elsewhere:
        copies = counted(result.raw_elsewhere, "raw copy", "raw copies")
        say(f"Not checked: {copies} made in another clone. Git does not carry raw/, so run `verify` there too.")
    return int(not result.ok)


def _list_hidden(args: argparse.Namespace) -> int:
    if args.whole and not sys.stdout.isatty():  # agents run this command too, and would archive what it prints
        raise UsageError("--whole prints secrets, so it works only on a terminal")
    catalog = Catalog(open_archive(args))
    ids = catalog.with_sub_agents({catalog.find(args.hidden).id}) if args.hidden else None
    with showing_progress() as progress:
        result = hidden(catalog, ids, args.whole, progress)
    if args.json:
        print_json(result)
        return 0
    if args.whole:
        for item in result.items:
            say(item.text)
            say(f"  {counted(item.count, 'mark')} of the kind {item.kind}, by {item.rule}, first in {_place(item)}")
            say(f"  If it is no secret, add to redact.allow: {_as_toml(re.escape(item.text))}")
    elif result.items:
        rows = ((i.count, i.kind, i.rule, _place(i), i.length, i.text) for i in result.items)
        print_table(("Marks", "Kind", "Rule", "First in", "Length", "Text"), rows)
        say("\nOn a terminal, --whole shows each text, and the line for redact.allow that brings it back.")
    elif not result.unknown:
        say("Nothing is hidden.")
    if result.unknown:
        say(
            f"Not known: what {counted(result.unknown, 'mark')} hide, since raw/ has no copy of that text. "
            "redact.allow can't bring it back here. Run this on the machine that archived them."
        )
    return 0


def _place(item: HiddenText) -> str:
    first = item.first
    where = "a note" if first.path.startswith("notes/") else "" if first.message is None else f"#{first.message}"
    return f"{first.id[:8]} {where}".strip()


def _as_toml(text: str) -> str:
    return tomli_w.dumps({"text": text}).removeprefix("text = ").strip()
