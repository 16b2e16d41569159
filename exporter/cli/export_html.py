"""`convexport export html`."""

import argparse
from pathlib import Path

from exporter.cli.common import open_gate
from exporter.cli.output import count, say, warn
from exporter.targets.publish import export_page


def run(args: argparse.Namespace) -> int:
    target = Path(args.to).expanduser()
    left_out = export_page(open_gate(args), args.id, target, args.images)
    say(f"Wrote {target}")
    if left_out:
        warn(f"Left out {count(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    return 0
