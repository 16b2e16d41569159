"""What the commands that read an archive share."""

import argparse
from typing import TypeVar

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.location import locate
from exporter.cli.output import warn

C = TypeVar("C", bound=Catalog)


def open_archive(args: argparse.Namespace) -> ArchiveFolder:
    return ArchiveFolder(locate(args.out))


def open_catalog(args: argparse.Namespace) -> Catalog:
    return open_as(Catalog, args)


def open_as(kind: type[C], args: argparse.Namespace) -> C:
    catalog = kind(open_archive(args), parallel.cores())
    for damage in catalog.damaged:
        warn(f"warning: {damage}")
    return catalog


def waiting() -> None:
    warn("Another convexport is writing to this archive. Waiting for it to finish…")
