"""`convexport restore`."""

import argparse

from exporter.activity.amounts import counted
from exporter.cli.common import open_catalog, waiting
from exporter.cli.output import print_json, say, warn
from exporter.commands.restore import restore
from exporter.files import absolute
from exporter.share.targets import refuse_archive


def run(args: argparse.Namespace) -> int:
    catalog, target = open_catalog(args), absolute(args.to)
    refuse_archive(target, catalog.archive)
    with catalog.archive.locked(waiting):
        result = restore(catalog, args.ids, target)
    for failure in result.failures:
        warn(f"error: {failure}")
    if result.absent:
        copies = counted(result.absent, "raw copy", "raw copies")
        warn(f"warning: {copies} not on this machine. Git does not carry raw/; restore where it was made.")
    if args.json:
        print_json(result)
    else:
        for name in result.beside:
            say(f"Another version has the path, so this one stands beside it: {name}")
        same = f"; {len(result.already_there):,} already there" if result.already_there else ""
        say(f"Restored {counted(len(result.written) + len(result.beside), 'file')} to {target}{same}.")
    nothing = not (result.written or result.beside or result.already_there)
    return int(bool(result.failures) or (nothing and bool(result.absent or args.ids)))
