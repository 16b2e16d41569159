"""`convexport watch`."""

import argparse
import signal
import sys
import time
from contextlib import suppress

from exporter.archive.folder import ArchiveFolder
from exporter.archive.locating import locate
from exporter.build import build, homes_named, sources_named
from exporter.cli import explain
from exporter.cli.build import options_from, print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import say, warn
from exporter.commands.watch import Watch
from exporter.errors import ConvexportError


def run(args: argparse.Namespace) -> int:
    root, options = locate(args.out), options_from(args)
    homes_named(options.homes)
    sources_named(options, ArchiveFolder.create(root))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    watch = Watch(root)
    told: set[object] = set()
    with suppress(KeyboardInterrupt):
        for number, _ in enumerate(watch.changes()):
            try:
                report = build(root, options, waiting=waiting, discovered=watch.learn)
            except (ConvexportError, OSError) as error:
                warn(f"convexport: {explain(error)}")
                continue
            report.problems, told = [p for p in report.problems if p not in told], set(report.problems)
            print_warnings(report)
            new, updated = (sum(getattr(s, name) for s in report.sources.values()) for name in ("new", "updated"))
            if not number:
                if report.sources:
                    print_summary(report)
                say("Watching for new history. Ctrl-C stops.")
            elif new or updated:
                say(f"{time.strftime('%H:%M:%S')}  {new:,} new, {updated:,} updated")
            sys.stdout.flush()
    return 0
