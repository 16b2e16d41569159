"""`convexport watch`."""

import argparse
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from exporter.activity.amounts import counted
from exporter.archive import runs
from exporter.archive.location import MARK, locate
from exporter.cli import explain
from exporter.cli.build import options_from, print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import say, warn
from exporter.commands import upgrades
from exporter.commands.sync import Synced
from exporter.commands.watch import watch
from exporter.errors import ConvexportError
from exporter.ingest.report import Report

_LOG_SIZE = 1 << 20


def run(args: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    root, claim, is_first = locate(args.out), None, True
    if args.background:
        if not (root / MARK).exists():  # its disk may not be connected
            raise ConvexportError(f"{root} is not an archive. Run `convexport setup`.")
        if not (claim := runs.claim_watch(root, is_job=True)):
            return 0
        _write_to_log(root)
    with suppress(KeyboardInterrupt):
        for event in watch(root, options_from(args), waiting, warn if args.sync else None):
            claim = runs.renewed_claim(root, claim, is_job=args.background)
            if args.background and not claim:
                return 0
            now = time.strftime("%Y-%m-%d %H:%M:%S  " if args.background else "%H:%M:%S  ")
            if isinstance(event, Exception):
                warn(f"{now * args.background}convexport: {explain(event)}")
            elif isinstance(event, Synced):
                _print_sync(event, now)
            else:
                _print_build(event, now, is_first)
                is_first = False
            sys.stdout.flush()
            if args.background:
                _write_to_log(root)
        say("convexport has been upgraded. Starting anew.")
        sys.stdout.flush()
        upgrades.start_anew()
        if not args.background:  # Task Scheduler starts the job again
            raise ConvexportError("on Windows it can't start itself. Run `convexport watch` again.")
    return 0


def _print_build(report: Report, now: str, is_first: bool) -> None:
    print_warnings(report)
    new, updated = (sum(getattr(s, name) for s in report.sources.values()) for name in ("new", "updated"))
    if is_first:
        if report.sources:
            print_summary(report)
        say("Watching for new history. Ctrl-C stops.")
    elif new or updated:
        say(f"{now}{new:,} new, {updated:,} updated")


def _print_sync(result: Synced, now: str) -> None:
    if result.pulled:
        print_warnings(result.build)
        say(f"{now}Pulled {counted(result.pulled, 'changed file')}.")
    if result.pushed:
        say(f"{now}Pushed to {result.remote}.")
    if result.failure:
        warn(f"{now}convexport: {result.failure}")


def _write_to_log(root: Path) -> None:
    """From here on. A full log becomes the old one."""
    log = root / runs.LOG
    if sys.stdout and sys.stdout.name == str(log):
        sys.stdout.close()
    log.parent.mkdir(mode=0o700, exist_ok=True)
    if log.exists() and log.stat().st_size > _LOG_SIZE:
        os.replace(log, log.with_suffix(".old.log"))
    sys.stdout = sys.stderr = open(str(log), "a", buffering=1, encoding="utf-8", errors="replace")  # noqa: SIM115
