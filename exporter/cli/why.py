"""`convexport why`."""

import argparse

from exporter.cli.common import open_as
from exporter.cli.output import print_json, say
from exporter.errors import UsageError
from exporter.share.gate import Gate
from exporter.why.answers import Why


def run(args: argparse.Namespace) -> int:
    if (args.place is None) == (args.commit is None):
        raise UsageError("name either a file, as in `why src/cart.py:10-20`, or a commit, as in `why --commit HEAD`.")
    why = Why(open_as(Gate, args), args.place, args.commit)
    if args.json:
        print_json({"items": why.items()})
    else:
        say(why.text())
    return 0
