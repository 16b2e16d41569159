"""`convexport publish`, `convexport export html` and `convexport export md`."""

import argparse
from pathlib import Path

from exporter import files
from exporter.cli.common import open_as
from exporter.cli.output import count, print_json, say, warn
from exporter.cli.progress import showing_progress
from exporter.files import absolute
from exporter.targets.gate import Gate
from exporter.targets.markdown_export import export_markdown
from exporter.targets.publish import Published, choose, export_page, publish


def run(args: argparse.Namespace) -> int:
    gate, target = _gate(args), absolute(args.to)
    with showing_progress() as progress:
        result = publish(gate, choose(gate, args.project or [], args.ids), target, args.images, progress)
    if args.json:
        print_json(result)
        return 0
    say(f"Published {count(result.conversations, 'conversation')} and {count(result.memories, 'memory', 'memories')}.")
    _print_what_is_not_there(result)
    say(f"Read it before you share it: {Path(result.page).as_uri()}")
    return 0


def _print_what_is_not_there(result: Published) -> None:
    for kind, number in result.masked.items():
        say(f"Masked {kind}s in {count(number, 'place')}: {_some(result.masked_names[kind])}")
    if not result.masked:
        say("Masked nothing: no known home, login or host name stands in it.")
    if result.other_homes:
        say(f"Not masked, since the archive does not know them as homes: {_some(result.other_homes)}")
    if result.secrets:
        say(f"{count(result.secrets, 'secret')} hidden by redaction.")
    if result.left_out:
        say(f"Left out {count(result.left_out, 'image or attachment', 'images or attachments')}; --images adds them.")
    for number, why in ((result.not_chosen, "not chosen"), (result.excluded, "excluded or forgotten")):
        if number:
            say(f"Left out {count(number, 'conversation or memory', 'conversations or memories')}: {why}.")
    if not (result.left_out or result.not_chosen or result.excluded):
        say("Left out nothing.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def run_export(args: argparse.Namespace) -> int:
    target = Path(args.to).expanduser()
    left_out = export_page(_gate(args), args.id, target, args.images, args.talk)
    say(f"Wrote {target}")
    if left_out:
        warn(f"Left out {count(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    return 0


def run_export_md(args: argparse.Namespace) -> int:
    text = export_markdown(_gate(args), args.id, "brief" if args.brief else "talk" if args.talk else "whole")
    if args.to:
        files.write(absolute(args.to), text.encode(errors="replace"))
        say(f"Wrote {absolute(args.to)}")
    else:
        say(text.removesuffix("\n"))
    return 0


def _gate(args: argparse.Namespace) -> Gate:
    gate = open_as(Gate, args)
    gate.shares_notes = args.notes
    return gate
