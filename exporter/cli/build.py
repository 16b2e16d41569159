"""`convexport build`."""

import argparse
import os
import textwrap
from pathlib import Path

from exporter import files
from exporter.activity.amounts import counted
from exporter.archive.location import locate
from exporter.build import Options, build
from exporter.cli.common import waiting
from exporter.cli.output import print_json, print_table, say, warn
from exporter.cli.progress import showing_progress
from exporter.commands.shell import command_line
from exporter.ingest.report import Report

_EXAMPLE_HOMES = ("claude-code", "codex")


def options_from(args: argparse.Namespace) -> Options:
    return Options(
        homes=args.home or (),
        imports=getattr(args, "imports", None) or (),
        sources=args.source or (),
        limit=getattr(args, "limit", None),
        machine=args.machine,
        jobs=args.jobs,
        site=not args.no_site,
        reset=getattr(args, "reset", None) or (),
    )


def run(args: argparse.Namespace) -> int:
    with showing_progress() as progress:
        report = build(locate(args.out), options_from(args), progress, waiting).report
    print_warnings(report, args.strict)
    if args.json:
        print_json(report)
    else:
        print_summary(report)
    return int(args.strict and report.anything_skipped)


def print_warnings(report: Report, strict: bool = False) -> None:
    for problem in dict.fromkeys(report.problems + report.earlier_problems if strict else report.problems):
        warn(f"warning: {problem}")
    for kind, place in report.unknown_places.items():
        source, _, what = kind.partition(": ")
        warn(f"warning: {place}: unknown {source} {what}. The raw copy keeps it for a later convexport to read.")

    for path in report.mended:
        warn(f"warning: {path} was damaged, and is written anew. What was left of it is in raw/damaged/.")
    if report.marks_without_raw:
        warn(
            f"warning: {counted(report.marks_without_raw, 'mark')} could not be checked for false alarms, since this "
            "machine has no raw copy of their conversations. Build on the machine that has, or put its raw/ back."
        )
    if report.cleaned or report.removed:
        what = "hid text that was already archived" if report.cleaned else "removed what was already archived"
        warn(f"warning: this build {what}. If it was committed, git history still holds it: revoke any key in it.")


def print_summary(report: Report) -> None:
    if report.sources:
        print_table(
            ("Source", "Found", "New", "Updated", "Unchanged", "Skipped", "Memories"),
            ((key, s.found, s.new, s.updated, s.unchanged, s.skipped, s.memories) for key, s in report.sources.items()),
        )
    elif report.conversations or report.removed:
        say("No agent history was found here. What is archived stays.")
    else:
        _print_nothing_found(report)
        return
    notes = []
    for key, source in report.sources.items():
        if source.skipped_why:
            notes.append(f"{key} skipped: {_counts(source.skipped_why)}")
        if source.unknown_kinds:
            notes.append(
                f"{key} has kinds of records that this release can't read yet: {_counts(source.unknown_kinds)}"
            )
    if report.moved:
        notes.append(f"Moved to another project: {report.moved:,}.")
    if report.removed:
        notes.append(f"Removed as excluded or forgotten: {report.removed:,}.")
    if report.redacted:
        total, new = sum(report.redacted.values()), report.newly_redacted
        notes.append(f"{counted(total, 'secret')} hidden, {new:,} of them in this build: {_counts(report.redacted)}")
        if new:
            notes.append("`convexport verify --hidden` shows what was hidden, and why.")
    if report.problems:
        notes.append(f"{counted(len(set(report.problems)), 'problem')} with the input; see the warnings above.")
    if report.earlier_problems:
        notes.append(f"{counted(len(report.earlier_problems), 'problem')} reported before; --strict lists all.")
    if notes:
        say("\n" + "\n".join(notes))
    say(f"\n{counted(report.conversations, 'conversation')} in {report.archive}")
    if report.page:
        say(f"Open {Path(report.page).as_uri()}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({number:,})" for name, number in counts.items())


def _print_nothing_found(report: Report) -> None:
    own = os.path.join(os.path.expanduser("~"), "")
    first = ", ".join(places[0].replace(own, f"~{os.sep}", 1) for places in report.looked_in.values() if places)
    say("No agent history was found. Looked in:")
    say(
        textwrap.fill(
            first, 118, initial_indent="  ", subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
    )
    say("`convexport sources --all` shows every place. --home reads another home, and --import an account export.")
    homes = [word for name in _EXAMPLE_HOMES for word in ("--home", str(files.shipped("fixtures") / name))]
    words = ["convexport", "build", *homes, "--out", "example-archive"]
    say("\nTo see what an archive looks like, build the example from fixtures/ into a folder of its own:")
    say("  " + command_line(words))
