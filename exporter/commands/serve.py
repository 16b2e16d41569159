"""A static server for the site that only this machine can reach."""

import os
import socketserver
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from exporter.archive.folder import ArchiveFolder
from exporter.errors import ConvexportError

ADDRESS = "127.0.0.1"
DEFAULT_PORT = 8000


class Server(socketserver.ThreadingTCPServer):
    """Not http.server's own, which asks the network for this machine's name."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows it would share a port that is taken

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves a page drops its connections, which is no news."""


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        # A web page can point a name of its own at 127.0.0.1, and then read what is served under that name.
        if urlsplit("//" + self.headers.get("Host", "")).hostname not in (ADDRESS, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN, "Open this site as 127.0.0.1 or localhost")
        if not Path(os.path.realpath(self.translate_path(self.path))).is_relative_to(self.directory):
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")  # the index is in script files
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Searches are in the URLs, and stay out of the terminal."""


def make_server(archive: ArchiveFolder, port: int | None) -> Server:
    site = archive.root / "site"
    if not (site / "index.html").is_file():
        raise ConvexportError(f"{site} has not been built. Run `convexport build` first.")
    handler = partial(_Handler, directory=os.path.realpath(site))
    try:
        return Server((ADDRESS, DEFAULT_PORT if port is None else port), handler)
    except (OSError, OverflowError) as error:
        if port is not None:
            raise ConvexportError(f"port {port} can't be used ({error}). Choose another with --port.") from None
        return Server((ADDRESS, 0), handler)
