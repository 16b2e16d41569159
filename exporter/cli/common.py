"""What the commands that read an archive share."""

import argparse
from typing import TYPE_CHECKING, TypeVar

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.locating import locate
from exporter.cli.output import warn

if TYPE_CHECKING:
    from exporter.targets.gate import Gate

C = TypeVar("C", bound=Catalog)


def open_archive(args: argparse.Namespace) -> ArchiveFolder:
    return ArchiveFolder(locate(args.out))


def open_catalog(args: argparse.Namespace) -> Catalog:
    return _warned(Catalog(open_archive(args), parallel.cores()))


def open_gate(args: argparse.Namespace) -> "Gate":
    from exporter.targets.gate import Gate  # listings don't need the redaction rules

    return _warned(Gate(open_archive(args), parallel.cores()))


def _warned(catalog: C) -> C:
    for damage in catalog.damaged:
        warn(f"warning: {damage}")
    return catalog


def waiting() -> None:
    warn("Another convexport is writing to this archive. Waiting for it to finish…")
