"""`convexport mcp`."""

import argparse
import multiprocessing
from importlib.util import find_spec

from exporter.cli.common import open_archive
from exporter.errors import ConvexportError


def run(args: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise ConvexportError('the MCP server is an extra. Install it from the checkout with `pip install ".[mcp]"`.')
    from exporter.recall.mcp import make_server

    # A search may start workers, and a forked one would inherit the lock of the thread that reads requests.
    multiprocessing.set_start_method("spawn", force=True)
    make_server(open_archive(args).root, args.allow_notes).run("stdio")
    return 0
