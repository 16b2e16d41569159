"""`convexport resume`."""

import argparse
import os
import sys
from pathlib import Path

from exporter.activity.amounts import counted
from exporter.build import homes_named
from exporter.cli.common import open_archive, open_as
from exporter.cli.output import safe, say, warn
from exporter.resume.hand_over import resume
from exporter.share.gate import Gate

_CUTS = {
    "talk": "It is too long for a model's context, so it is cut to its talk: tool calls stand as one line each.",
    "end": "It is too long for a model's context, so it is cut to a brief and the end of its talk.",
}


def run(args: argparse.Namespace) -> int:
    def may_replace(file: Path) -> bool:
        if args.yes or not sys.stdin.isatty():
            return bool(args.yes)
        print(
            safe(f"{file} is cut short. Replace it with the archived copy, and keep it beside? [y/N] "),
            end="",
            file=sys.stderr,
        )
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    (home,) = homes_named([args.home] if args.home else [])
    if home.confined:  # the secret scanner would keep its compiled rules in the user's own cache folder
        os.environ.setdefault("KF_RULE_CACHE_DIR", str(open_archive(args).cache / "rules"))
    result = resume(open_as(Gate, args), args.id, args.agent, args.cwd, home, may_replace)
    if result.instead_of:
        warn(f"{result.instead_of} is gone, so it goes on in this checkout of the same repository.")
    if result.files.written:
        warn(f"Put back {counted(len(result.files.written), 'file')}, such as {result.files.written[0]}")
    for file, kept in result.files.replaced.items():
        warn(f"Replaced {file}. The truncated file is kept as {kept.name}")
    for file in result.files.cut_short:
        warn(f"{file} is truncated, and was left. --yes replaces it with the archived copy, and keeps it beside.")
    if result.written and result.is_copy:
        done = "Copied the session for that folder" if result.written.is_new else "It was copied for that folder before"
        warn(f"{done}: {result.written.path}")
    elif written := result.written:
        done = "Wrote a session from the Markdown" if written.is_new else "It was imported before"
        warn(f"{done}, marked as imported: {written.path}")
        if result.cut in _CUTS:
            warn(_CUTS[result.cut])
    if result.folder and not os.path.isdir(result.folder):
        warn(f"The folder {result.folder} does not exist here. Clone the project there, or name a clone with --cwd.")
    elif result.folder and not result.command.startswith(("cd ", "pushd ")):
        warn(f"Run this in {result.folder}:")
    say(result.command)
    return 0
