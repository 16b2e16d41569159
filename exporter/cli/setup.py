"""`convexport setup`."""

import argparse
import sys

from exporter.archive.location import locate
from exporter.archive.repository import without_password
from exporter.archive.runs import LOG
from exporter.build import homes_named
from exporter.cli.build import print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import say, warn
from exporter.cli.progress import showing_progress
from exporter.commands.setup import first_build, install, undo
from exporter.commands.setup.plan import Plan, plan_for
from exporter.commands.setup.record import Record
from exporter.errors import ConvexportError
from exporter.sources.common.home import Home


def run(args: argparse.Namespace) -> int:
    (home,) = homes_named([args.home] if args.home else [])
    if args.undo:
        return _undo(args, home)
    plan = plan_for(home, locate(args.out, home.path), args.remote)
    _print_plan(plan)
    if plan.is_empty or not _agreed(args):
        return 0
    failures = []
    if plan.builds:
        with showing_progress() as progress:
            built = first_build(plan, progress, waiting, warn)
        print_warnings(built.build)
        say()
        print_summary(built.build)
        failures += [built.failure] if built.failure else []
    failures += install(plan)
    if failures:
        raise ConvexportError("\n".join(["the rest is set up, but:", *failures]))
    if plan.obstacles:
        say("\n".join(["\nInstalled, but:", *plan.obstacles]))
        return 0
    say("\nSet up. `convexport status` tells whether your history is safe, and `setup --undo` takes this back.")
    return 0


def _print_plan(plan: Plan) -> None:
    steps = [f"Build the archive in {plan.archive}"] * plan.builds
    if plan.new_remote:
        steps.append(f"Push it to {without_password(plan.new_remote)}, which must be a private repository")
    steps += [f"Add {piece.what}: {piece.path}" for piece in plan.pieces]
    if plan.starts_job:
        steps.append(
            f"Start the job. It {'syncs' if plan.syncs else 'builds'} as agents write, and logs to {LOG} there"
        )
    say("\n  ".join(["Setup will:", *steps]) if steps else f"{plan.archive} is set up. There is nothing to do.")
    for piece, why in plan.left_alone:
        say(f"\nLeft alone: {piece.path}: {why}.")
        if piece.slot.form != "whole":
            place = f"as `convexport` under `{piece.slot.table}`" if piece.slot.table else "to its list"
            say(f"  To have {piece.what}, add this {place}: {piece.entry}")
    for obstacle in plan.obstacles:
        say(f"\n{obstacle}")
    if steps and plan.home.confined:
        say("\nWith --home, the job is written but not started.")
    if not plan.has_mcp:
        say('\nThe MCP server is left out. Install the extra with `pip install ".[mcp]"`, and run this again.')
    if steps and not plan.syncs:
        say("\nNothing leaves this machine. --remote URL adds a copy in a private git repository.")


def _undo(args: argparse.Namespace, home: Home) -> int:
    record = Record.read(home.path)
    steps = ["Stop the job"] if record.job and record.job.registered and not home.confined else []
    steps += [f"Take out {known.what}: {path}" for path, known in record.installed.items()]
    say("\n  ".join(["Setup will:", *steps]) if steps else f"Nothing is set up in {home.path}.")
    if steps and _agreed(args):
        if failures := undo(home, say):
            raise ConvexportError("\n".join(["the rest is undone, but:", *failures]))
        say(f"\nUndone. The archive stays in {record.archive}.")
    return 0


def _agreed(args: argparse.Namespace) -> bool:
    if args.dry_run or args.yes:
        return not args.dry_run
    print("\nGo ahead? [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not answer:
        say()
        raise ConvexportError("there was no answer, so nothing was changed. --yes goes ahead without asking.")
    if answer.strip().lower() not in ("y", "yes"):
        say("Nothing was changed.")
        return False
    return True
