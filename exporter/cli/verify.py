"""`convexport verify`."""

import argparse

from exporter import parallel
from exporter.archive.verify import verify
from exporter.cli.common import open_archive, waiting
from exporter.cli.output import count, print_json, say
from exporter.cli.progress import showing_progress
from exporter.ingest.policy import Policy
from exporter.ingest.state import State


def run(args: argparse.Namespace) -> int:
    archive = open_archive(args)
    with archive.locked(waiting), showing_progress() as progress:
        items = State.read(archive).items.values()
        held = {name for item in items for name in item.held}
        result = verify(archive, parallel.cores(), progress, held, Policy(archive).forgotten)
    if args.json:
        print_json(result)
        return int(not result.ok)
    for path in result.edited:
        say(f"edited: {path}")
    for fault in result.damaged:
        say(f"DAMAGED: {fault.path}: {fault.cause}. {fault.advice}")
    checked = result.checked
    say(
        f"Checked {count(checked['markdown'], 'Markdown file')}, {count(checked['assets'], 'asset')} and "
        f"{count(checked['raw_copies'], 'raw copy', 'raw copies')}: {len(result.damaged) or 'nothing'} damaged."
    )
    if result.raw_elsewhere:
        say(f"{count(result.raw_elsewhere, 'raw copy', 'raw copies')} never lay here: git does not carry raw/.")
    return int(not result.ok)
