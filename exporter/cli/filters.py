"""The shared filters, from a command's arguments."""

import argparse

from exporter.archive.filters import Filters


def filters_of(args: argparse.Namespace) -> Filters:
    return Filters._make(getattr(args, name, None) for name in Filters._fields)
