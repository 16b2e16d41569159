"""`convexport verify`."""

import argparse

from exporter.activity.amounts import counted
from exporter.cli.common import open_archive, waiting
from exporter.cli.output import print_json, say
from exporter.cli.progress import showing_progress
from exporter.commands.verify import verify


def run(args: argparse.Namespace) -> int:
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
