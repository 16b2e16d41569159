"""`convexport show`."""

import argparse

from exporter.cli.common import open_catalog
from exporter.cli.output import print_json, say
from exporter.model import Conversation, Memory, messages_of
from exporter.targets.plain_text import plain_text


def run(args: argparse.Namespace) -> int:
    catalog = open_catalog(args)
    entry = catalog.find(args.id)
    document = catalog.archive.load(entry)
    if args.json:
        more = {"text": document.text} if isinstance(document, Memory) else {}
        print_json(entry.item() | {"messages": messages_of(document)} | more)
        return 0
    say(entry.title)
    say(" · ".join(filter(None, (entry.id, entry.source, entry.project, entry.git_branch, *entry.models))))
    say(str(catalog.archive.root / entry.paths[0]))
    for text in map(plain_text, document.messages) if isinstance(document, Conversation) else [document.text]:
        say("\n" + text)
    return 0
