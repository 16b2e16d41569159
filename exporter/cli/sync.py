"""`convexport sync`."""

import argparse

from exporter.archive.locating import locate
from exporter.cli.build import options_from, print_summary, print_warnings
from exporter.cli.common import waiting
from exporter.cli.output import count, print_json, say, warn
from exporter.cli.progress import showing_progress
from exporter.commands.sync import sync
from exporter.errors import ConvexportError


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
            say(f"Pulled {count(result.pulled, 'changed file')}.")
        for subject in result.commits:
            say(f"Committed: {subject}")
        if result.pushed:
            say(f"Pushed to {result.remote}.")
        elif result.remote and not result.failure:
            say("Nothing to push.")
        elif not result.failure:
            say("Not pushed: add a private remote with `git remote add origin URL`.")
    if result.failure:
        raise ConvexportError(f"{result.failure}\nThe build is committed here, and the next sync pushes it.")
    return 0
