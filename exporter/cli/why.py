"""`convexport why`."""

import argparse

from exporter.archive.catalog import Catalog
from exporter.cli.common import open_as
from exporter.cli.output import print_json, say
from exporter.why.answers import answer_text, why


def run(args: argparse.Namespace) -> int:
    catalog = open_as(Catalog, args)
    answers = why(args.place, catalog.entries)
    if args.json:
        print_json({"items": [answer.item(catalog.load) for answer in answers]})
    else:
        say(answer_text(answers, catalog.archive, catalog.load))
    return 0
