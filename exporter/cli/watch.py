"""`convexport watch`."""

import argparse
import signal
import sys
import time
from contextlib import suppress

from exporter.archive.locating import locate
from exporter.cli import explain
from exporter.cli.build import options_from, print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import say, warn
from exporter.commands.watch import watch


def run(args: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        for number, report in enumerate(watch(locate(args.out), options_from(args), waiting)):
            if isinstance(report, Exception):
                warn(f"convexport: {explain(report)}")
                continue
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
