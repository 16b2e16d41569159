"""`convexport serve`."""

import argparse
from contextlib import suppress

from exporter.cli.common import open_archive
from exporter.commands.serve import ADDRESS, make_server
from exporter.errors import ConvexportError


def run(args: argparse.Namespace) -> int:
    site = open_archive(args).root / "site"
    if not (site / "index.html").is_file():
        raise ConvexportError(f"{site} has not been built. Run `convexport build` first.")
    try:
        server = make_server(site, args.port)
    except (OSError, OverflowError) as error:
        raise ConvexportError(f"port {args.port} can't be used ({error}). Choose another with --port.") from None
    with server, suppress(KeyboardInterrupt):
        print(f"Serving http://{ADDRESS}:{server.server_address[1]}/ to this machine only. Ctrl-C stops.", flush=True)
        server.serve_forever()
    return 0
