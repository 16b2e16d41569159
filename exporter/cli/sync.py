"""`convexport sync`."""

import argparse

from exporter.activity.amounts import counted
from exporter.archive.location import locate
from exporter.cli.build import options_from, print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import print_json, say, warn
from exporter.cli.progress import showing_progress
from exporter.commands.sync import sync
from exporter.errors import ConvexportError

_MOST_NAMED = 20


def run(args: argparse.Namespace) -> int:
    with showing_progress() as progress:
        result = sync(locate(args.out), options_from(args), progress, waiting, warn)
    print_warnings(result.build)
    if args.json:
        print_json(result)
    else:
        if result.build.sources:
            print_summary(result.build)
        if result.pulled:
            say(f"Pulled {counted(result.pulled, 'changed file')}.")
        _name("Missing here, so taken back from git (`convexport forget` removes a conversation):", result.recovered)
        for subject in result.commits:
            say(f"Committed: {subject}")
        _name("Not committed:", [f"{path} ({why})" for path, why in result.not_committed.items()])
        if result.pushed:
            say(f"Pushed to {result.remote}.")
        elif result.remote and not result.failure:
            say("Nothing to push.")
        elif not result.failure:
            say("Not pushed: add a private remote with `git remote add origin URL`.")
    if result.failure:
        raise ConvexportError(result.failure)
    return 0


def _name(heading: str, lines: list[str]) -> None:
    if len(lines) > _MOST_NAMED:
        lines = [*lines[:_MOST_NAMED], f"and {len(lines) - _MOST_NAMED:,} more; --json lists all"]
    if lines:
        say("\n  ".join([heading, *lines]))
