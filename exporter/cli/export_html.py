"""`convexport export html`."""

import argparse
from pathlib import Path

from exporter import files
from exporter.cli.common import open_catalog
from exporter.cli.output import count, say, warn
from exporter.errors import ConvexportError
from exporter.model import Attachment, Conversation, Image
from exporter.site.documents import single_page


def run(args: argparse.Namespace) -> int:
    catalog, target = open_catalog(args), Path(args.to).expanduser()
    document = catalog.archive.load(catalog.find(args.id))
    if target.is_dir():
        raise ConvexportError(f"{target} is a folder. Name a file, such as {target / 'conversation.html'}.")
    files.write(target, single_page(catalog.archive, document, args.images).encode())
    say(f"Wrote {target}")
    messages = document.messages if isinstance(document, Conversation) and not args.images else []
    if left_out := sum(isinstance(b, Image | Attachment) and bool(b.path) for m in messages for b in m.blocks):
        warn(f"Left out {count(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    return 0
