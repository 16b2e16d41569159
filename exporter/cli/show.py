"""`convexport show`."""

import argparse
from typing import Any

from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.notes import caption
from exporter.cli.common import open_as
from exporter.cli.output import print_json, say
from exporter.model import Memory
from exporter.text.excerpts import excerpt


def run(args: argparse.Namespace) -> int:
    catalog = open_as(Catalog, args)
    id = catalog.find(args.id).id
    entry = next(entry for entry in catalog.entries if entry.id == id)  # with its cost as `list` gives it
    document = catalog.load(entry)
    content: dict[str, Any]
    if isinstance(document, Memory):
        content, texts = {"messages": [], "text": document.text}, [document.text]
    else:
        chosen = excerpt(document, args.talk, args.around, args.last)
        content, texts = (chosen.fields(), []) if args.json else ({}, chosen.texts())
        content["notes"] = document.notes
        texts[:0] = (f"{caption(note, document)}: {note.text}" for note in document.notes)
    if args.json:
        print_json(entry.item() | content)
        return 0
    _print_head(entry)
    say(str(catalog.archive.root / entry.paths[0]))
    for text in texts:
        say("\n" + text)
    return 0


def _print_head(entry: Entry) -> None:
    say(entry.title)
    parent = entry.parent and f"sub-agent of {entry.parent}"
    say(" · ".join(filter(None, (entry.id, entry.source, entry.project, entry.git_branch, *entry.models, parent))))
