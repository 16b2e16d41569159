"""`convexport sources`."""

import argparse

from exporter.archive.locating import locate
from exporter.build import homes_named
from exporter.cli.output import count, print_json, say, warn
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
    else:
        for diagnosis in sorted(found, key=lambda each: (each.status == "ok", each.status != "not installed")):
            _print(diagnosis)
    return 0


def _print(diagnosis: Diagnosis) -> None:
    state = count(diagnosis.conversations, "conversation") if diagnosis.conversations else diagnosis.status
    memories = f", {count(diagnosis.memories, 'memory', 'memories')}" if diagnosis.memories else ""
    say(f"{diagnosis.source} ({diagnosis.name}): {state}{memories}")
    for place in sorted(diagnosis.looked_in, key=lambda place: not place.exists):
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
