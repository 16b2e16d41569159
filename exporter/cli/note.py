"""`convexport note`."""

import argparse

from exporter.archive.notes import caption
from exporter.cli.common import open_as, waiting
from exporter.cli.output import say
from exporter.errors import UsageError
from exporter.model import Note
from exporter.share.annotations import Addition, annotate, conversation_named, key_of
from exporter.share.gate import Gate
from exporter.share.model_notes import note_by


def run(args: argparse.Namespace) -> int:
    gate = open_as(Gate, args)
    entry, conversation = conversation_named(gate, args.id)
    if args.text is not None and not args.text.strip():
        raise UsageError("the note is empty")
    notes = [Note(args.text, key_of(conversation, args.message))] if args.text else []
    if args.program is not None:
        notes.append(note_by(args.program, conversation))
    addition = Addition(notes=notes, title=args.title, tags=args.tags or (), untags=args.untags or ())
    if notes or args.title is not None or args.tags or args.untags:
        annotate(gate, entry.id, addition, waiting)
        entry, conversation = conversation_named(open_as(Gate, args), entry.id)
    say(conversation.title)
    if conversation.tags:
        say(f"Tags: {', '.join(conversation.tags)}")
    for note in conversation.notes:
        say(f"\n{caption(note, conversation)} ({gate.archive.root / note.path})\n{note.text}")
    return 0
