"""`convexport sources`."""

import argparse
import textwrap

from exporter.activity.amounts import counted
from exporter.archive.location import locate
from exporter.build import homes_named
from exporter.cli.output import print_json, say, warn
from exporter.cli.progress import showing_progress
from exporter.ingest.diagnosis import Diagnosis, diagnose
from exporter.sources import registry


def run(args: argparse.Namespace) -> int:
    with showing_progress() as progress:
        found = diagnose(homes_named(args.home or ()), locate(args.out), progress)
    for problem in registry.load_problems():
        warn(f"warning: {problem}")
    if args.json:
        print_json({"items": found})
        return 0
    absent = [each for each in found if each.status == "not installed" and not (args.all or each.memories)]
    for diagnosis in sorted(found, key=lambda each: (each.status == "ok", each.status != "not installed")):
        if diagnosis not in absent:
            _print(diagnosis, every_place=args.all or not diagnosis.conversations)
    if absent:
        say(textwrap.fill(f"Not installed: {', '.join(each.source for each in absent)}.", 100, break_on_hyphens=False))
        say("--all shows where they were looked for. Name other folders under [folders] in site.toml.")
    return 0


def _print(diagnosis: Diagnosis, every_place: bool) -> None:
    state = counted(diagnosis.conversations, "conversation") if diagnosis.conversations else diagnosis.status
    memories = f", {counted(diagnosis.memories, 'memory', 'memories')}" if diagnosis.memories else ""
    say(f"{diagnosis.source} ({diagnosis.name}): {state}{memories}")
    for place in sorted(diagnosis.looked_in, key=lambda place: not place.exists):
        if place.exists or every_place:
            say(f"  {'found  ' if place.exists else 'absent '} {place.path}")
    for problem in diagnosis.problems:
        say(f"  {problem.kind}: {problem}")
    for kind, number in diagnosis.unknown_kinds.items():
        say(f"  unknown {kind} ({number:,})")
    if diagnosis.advice and not diagnosis.problems:
        say(f"  {diagnosis.advice}")
    if diagnosis.note and diagnosis.status != "not installed":
        say(f"  Note: {diagnosis.note}")
    say()
