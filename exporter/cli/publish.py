"""`convexport publish`, `convexport export html` and `convexport export md`."""

import argparse
import os
import sys
from getpass import getpass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from exporter import files
from exporter.activity.amounts import counted
from exporter.cli.common import open_as
from exporter.cli.output import print_json, say, shorten, warn
from exporter.cli.progress import showing_progress
from exporter.errors import ConvexportError
from exporter.files import absolute
from exporter.share.gate import Gate
from exporter.share.markdown_export import export_markdown
from exporter.share.publish import Published, export_page, publish
from exporter.share.targets import refuse_archive

if TYPE_CHECKING:
    from exporter.share.lock import Lock

_MASKED = {"home": "homes", "login": "logins", "host": "hosts", "name": "git names", "address": "e-mail addresses"}


def run(args: argparse.Namespace) -> int:
    gate, target = _gate(args), absolute(args.to)
    lock = _lock_for(target) if args.lock else None
    with showing_progress() as progress:
        result = publish(gate, args.project or [], args.ids, target, args.images, progress, lock)
    for name in result.withdrawn:
        warn(f"{name} is forgotten or excluded, so the site does not hold it.")
    for warning in result.warnings:
        warn(f"warning: {warning}")
    if args.json:
        print_json(result)
        return 0
    what = f"{counted(result.conversations, 'conversation')} and {counted(result.memories, 'memory', 'memories')}"
    say(f"Published {what}, locked." if result.locked else f"Published {what}.")
    if result.new:
        say("New since this folder was last published:")
    for one in result.new:
        say(f"  {one.id[:8]}  {one.project}  {shorten(one.title, 70)}")
    _print_what_is_not_there(result)
    say(f"Read it before you share it: {Path(result.page).as_uri()}")
    return 0


def _lock_for(target: Path) -> "Lock":
    if not (find_spec("cryptography") and find_spec("zxcvbn")):
        raise ConvexportError('--lock is an extra. Install it from the checkout with `pip install ".[lock]"`.')
    from exporter.share import passphrases
    from exporter.share.lock import LOCK_FILE, Lock

    was_locked, offer = (target / LOCK_FILE).exists(), passphrases.generated()
    given = os.environ.get("CONVEXPORT_PASSPHRASE")
    if given is None and not sys.stdin.isatty():
        raise ConvexportError(f"--lock needs a passphrase. Set CONVEXPORT_PASSPHRASE, for example to {offer}")
    passphrase = getpass(f"Passphrase (Enter takes {offer}): ") or offer if given is None else given
    if lock := Lock.of_folder(target, passphrase):
        return lock
    passphrases.refuse_weak(passphrase)
    if was_locked:
        warn("warning: this is not the passphrase that the folder had. All of it is locked anew, with this one.")
    if given is None and getpass("Keep it safe, and type it once more: ") != passphrase:
        raise ConvexportError("the two passphrases differ. Nothing was published.")
    return Lock.new(passphrase)


def _print_what_is_not_there(result: Published) -> None:
    for kind, number in result.masked.items():
        say(f"Masked {_MASKED[kind]} in {counted(number, 'place')}: {_some(result.masked_names[kind])}")
    if not result.masked:
        say("Masked nothing: no known home, login, host, git name or e-mail address stands in it.")
    if result.other_homes:
        say(f"Not masked, since the archive does not know them as homes: {_some(result.other_homes)}")
    if result.secrets:
        say(f"{counted(result.secrets, 'secret')} hidden by redaction.")
    if result.left_out:
        say(f"Left out {counted(result.left_out, 'image or attachment', 'images or attachments')}; --images adds them.")
    for number, why in ((result.not_chosen, "not chosen"), (result.excluded, "excluded or forgotten")):
        if number:
            say(f"Left out {counted(number, 'conversation or memory', 'conversations or memories')}: {why}.")
    if not (result.left_out or result.not_chosen or result.excluded):
        say("Left out nothing.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def run_export(args: argparse.Namespace) -> int:
    gate, target = _gate(args), absolute(args.to)
    left_out = export_page(gate, args.id, target, args.images, args.talk)
    say(f"Wrote {target}")
    if left_out:
        warn(f"Left out {counted(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    _tell_of_sub_agents(gate, args.id)
    return 0


def run_export_md(args: argparse.Namespace) -> int:
    gate = _gate(args)
    if args.to:
        refuse_archive(absolute(args.to), gate.archive)
    text = export_markdown(gate, args.id, "brief" if args.brief else "talk" if args.talk else "whole")
    if args.to:
        files.write(absolute(args.to), text.encode(errors="replace"))
        say(f"Wrote {absolute(args.to)}")
    else:
        say(text.removesuffix("\n"))
    if not (args.brief or args.talk):
        _tell_of_sub_agents(gate, args.id)
    return 0


def _tell_of_sub_agents(gate: Gate, name: str) -> None:
    id = gate.find(name).id
    if number := len(gate.with_sub_agents({id})) - 1:
        warn(f"Left out {counted(number, 'sub-agent')}. `convexport publish {id[:8]} --to DIR` includes sub-agents.")


def _gate(args: argparse.Namespace) -> Gate:
    gate = open_as(Gate, args)
    gate.shares_notes = args.notes
    return gate
