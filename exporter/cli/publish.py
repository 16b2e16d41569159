"""`convexport publish` and `convexport export html`."""

import argparse
from pathlib import Path

from exporter.cli.common import open_as
from exporter.cli.output import count, print_json, say, warn
from exporter.cli.progress import showing_progress
from exporter.files import absolute
from exporter.targets.gate import Gate
from exporter.targets.publish import choose, export_page, publish


def run(args: argparse.Namespace) -> int:
    gate, target = open_as(Gate, args), absolute(args.to)
    with showing_progress() as progress:
        result = publish(gate, choose(gate, args.project or [], args.ids), target, args.images, progress)
    if args.json:
        print_json(result)
        return 0
    say(f"Published {count(result.conversations, 'conversation')} and {count(result.memories, 'memory', 'memories')}.")
    if result.left_out:
        say(f"Left out {count(result.left_out, 'image or attachment', 'images or attachments')}; --images adds them.")
    say(f"Read it before you share it: {Path(result.page).as_uri()}")
    return 0


def run_export(args: argparse.Namespace) -> int:
    target = Path(args.to).expanduser()
    left_out = export_page(open_as(Gate, args), args.id, target, args.images)
    say(f"Wrote {target}")
    if left_out:
        warn(f"Left out {count(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    return 0
