"""`convexport serve`."""

import argparse
from contextlib import suppress

from exporter.cli.common import open_archive
from exporter.commands.serve import make_server


def run(args: argparse.Namespace) -> int:
    server = make_server(open_archive(args), args.port)
    with server, suppress(KeyboardInterrupt):
        print(f"Serving {server.url} to the browser that opens this address. Ctrl-C stops.", flush=True)
        server.serve_forever()
    return 0
