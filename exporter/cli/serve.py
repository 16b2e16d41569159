"""`convexport serve`."""

import argparse
from contextlib import suppress

from exporter.cli.common import open_archive
from exporter.commands.serve import ADDRESS, make_server


def run(args: argparse.Namespace) -> int:
    server = make_server(open_archive(args), args.port)
    with server, suppress(KeyboardInterrupt):
        print(f"Serving http://{ADDRESS}:{server.server_address[1]}/ to this machine only. Ctrl-C stops.", flush=True)
        server.serve_forever()
    return 0
