"""`convexport export html`."""

import argparse
from pathlib import Path

from exporter import files
from exporter.cli.common import open_catalog
from exporter.cli.output import count, say, warn
from exporter.errors import ConvexportError
from exporter.site.documents import single_page
from exporter.targets.publish import masked_copy


def run(args: argparse.Namespace) -> int:
    catalog, target = open_catalog(args), Path(args.to).expanduser()
    entry = catalog.find(args.id)
    if target.is_dir():
        raise ConvexportError(f"{target} is a folder. Name a file, such as {target / 'conversation.html'}.")
    with masked_copy(catalog, [entry], args.images) as (copy, left_out):
        page = single_page(copy.archive, copy.archive.load(copy.by_id[entry.id]), args.images)
    files.write(target, page)
    say(f"Wrote {target}")
    if left_out:
        warn(f"Left out {count(left_out, 'image or attachment', 'images or attachments')}. --images includes them.")
    return 0
