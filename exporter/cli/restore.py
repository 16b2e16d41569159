"""`convexport restore`."""

import argparse

from exporter.archive.restore import restore
from exporter.cli.common import open_catalog, waiting
from exporter.cli.output import count, print_json, say, warn
from exporter.files import absolute


def run(args: argparse.Namespace) -> int:
    catalog = open_catalog(args)
    ids = {catalog.find(name).id for name in args.ids}
    target = absolute(args.to)
    with catalog.archive.locked(waiting):
        result = restore(catalog.archive, target, catalog.with_sub_agents(ids) if ids else None)
    for failure in result.failures:
        warn(f"error: {failure}")
    if result.absent:
        copies = count(result.absent, "raw copy", "raw copies")
        warn(f"warning: {copies} not on this machine. Git does not carry raw/; restore where it was made.")
    if args.json:
        print_json(result)
    else:
        for name in result.beside:
            say(f"Another version has the path, so this one stands beside it: {name}")
        same = f"; {len(result.already_there):,} already there" * bool(result.already_there)
        say(f"Restored {count(len(result.written) + len(result.beside), 'file')} to {target}{same}.")
    nothing = not (result.written or result.beside or result.already_there)
    return int(bool(result.failures) or (nothing and bool(result.absent or ids)))
