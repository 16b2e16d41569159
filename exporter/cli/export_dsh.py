"""`convexport export dsh`."""

import argparse
import os
from pathlib import Path

from msgspec import json
from msgspec.structs import asdict

from exporter.activity.amounts import counted
from exporter.cli.common import open_as
from exporter.cli.filters import filters_of
from exporter.cli.output import print_json, say, shorten, warn
from exporter.files import absolute
from exporter.resume import instructions
from exporter.resume.dsh.export import Summary, export
from exporter.resume.dsh.root import chosen_root, is_own_root
from exporter.share.gate import Gate
from exporter.share.targets import refuse_archive
from exporter.sources.common.home import Home
from exporter.sources.dsh import layout

_INSTRUCTIONS_READ = 65536
_NOT_HELD = {
    "rewound_messages": ("rewound message", "left out"),
    "images": ("image", "named in the text instead"),
    "attachments": ("attachment", "named in the text instead"),
    "calls_without_result": ("unanswered tool call", "marked as interrupted"),
    "results_without_call": ("orphaned tool result", "kept as context"),
}
_LEFT_ALONE = {
    "unchanged": "already there",
    "native": "recorded by DSH in this root",
    "empty": "with nothing to export",
}


def run(args: argparse.Namespace) -> int:
    gate, home, merge = open_as(Gate, args), Home.real(), None
    entries, root = gate.select(filters_of(args)), chosen_root(home, args.to, args.install)
    refuse_archive(root.path, gate.archive)
    if args.write_instructions:  # first, so that a refusal leaves nothing half done
        merge, text = instructions.prepare(gate, absolute(args.write_instructions), args.source, args.project, home)
        if not args.dry_run:
            instructions.write(merge, text)
    summary = export(gate, entries, root, home.path, args.limit, args.dry_run)

    for item in summary.items:
        if item.status == "failed":
            warn(f"warning: {item.conversation or item.title} is not exported: {item.cause}. Please report this.")
    if merge and merge.size > _INSTRUCTIONS_READ:
        warn(f"warning: {merge.path} has {merge.size:,} bytes, and by default DSH reads {_INSTRUCTIONS_READ:,}.")
    if args.json:
        print_json(asdict(summary) | {"instructions": merge})
        return 0
    _tell(summary, home.path)
    if merge:
        _tell_merge(merge, args.dry_run)
    if any(item.path for item in summary.items):
        _tell_how(summary, layout.dsh_home(home), is_own_root(home, root.path))
    return 0


def _tell(summary: Summary, home: Path) -> None:
    written = counted(summary.counts.get("written", 0), "session")
    say(f"{'Would write' if summary.dry_run else 'Wrote'} {written} to {summary.root}")
    for item in summary.items:
        if summary.dry_run and item.status == "written":
            say(f"  {item.session}  {shorten(item.title, 70)}")
    for status, why in _LEFT_ALONE.items():
        if number := summary.counts.get(status):
            say(f"Left alone: {number:,} {why}.")
    if summary.not_held:
        say("What DSH can't hold:")
    for kind, number in summary.not_held.items():
        say(f"  {counted(number, _NOT_HELD[kind][0])}, {_NOT_HELD[kind][1]}")
    if summary.given_a_folder:
        say(f"{counted(summary.given_a_folder, 'session')} had no folder on this system, and got {home}")
    if summary.folder_missing:
        sessions = counted(summary.folder_missing, "session")
        say(f"The folder of {sessions} does not exist here. Create it before going on.")
    if grown := [item for item in summary.items if item.status == "grown"]:
        say(f"Grown or changed since the export, and not overwritten: {counted(len(grown), 'conversation')}")
        for item in grown:
            say(f"  {shorten(item.title, 70)}\n    {os.path.dirname(item.path or '')}")
        say("To export one anew, move its folder out of the root. What you said to it in DSH goes with the folder.")


def _tell_merge(merge: instructions.Merge, dry_run: bool) -> None:
    memories = counted(merge.memories, "memory", "memories")
    if merge.changed:
        say(f"{'Would merge' if dry_run else 'Merged'} {memories} into {merge.path}")
    else:
        say(f"{merge.path} is up to date." if merge.memories else f"No memory to merge into {merge.path}")
    if merge.project is None:
        say("The archive knows no project in that folder, so only global memories count. --project names one.")


def _tell_how(summary: Summary, dsh: Path, is_own: bool) -> None:
    if is_own:
        say('\nThis is the root that DSH reads. Start `dsh web` again, and look under "Ungrouped".')
        return
    if summary.root != str(dsh / layout.IMPORTED_ROOT):
        say("\nTo archive what you go on to say there, name this root for `dsh` under [folders] in site.local.toml.")
    say("\nDSH reads one root. To see these beside your own sessions, export with --install.")
    say("To see these alone, save the following as imported.yml and run `dsh web --patch imported.yml`:\n")
    root = json.encode(summary.root).decode()
    say(f"- id: {layout.STORE_PLUGIN}\n  config: {{root: {root}, compression: {summary.compression}}}")
