"""A server for the site, with search by meaning. It answers only a browser that has opened its secret address."""

import io
import json
import os
import secrets
import socketserver
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from exporter.archive.folder import ArchiveFolder
from exporter.commands.serve_meaning import MeaningSearch
from exporter.errors import ConvexportError
from exporter.search.packing import pack

ADDRESS = "127.0.0.1"
DEFAULT_PORT = 8000


class Server(socketserver.ThreadingTCPServer):
    """Not http.server's own, which asks the network for this machine's name."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows it would share a port that is taken

    def __init__(self, port: int, site: Path, meaning: MeaningSearch) -> None:
        super().__init__((ADDRESS, port), _Handler)
        self.site, self.meaning = os.path.realpath(site), meaning
        self.key = secrets.token_hex(16)
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/?key={self.key}"
        # A browser keeps one set of cookies for all ports, so two servers need two names.
        self.cookie = f"convexport-{self.server_address[1]}={self.key}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves a page drops its connections, which is no news."""


class _Handler(SimpleHTTPRequestHandler):
    server: Server

    def __init__(self, request: Any, client_address: Any, server: Server) -> None:
        self._brought_key = False
        super().__init__(request, client_address, server, directory=server.site)

    def send_head(self) -> Any:
        # A web page can point a name of its own at 127.0.0.1, and then read what is served under that name.
        if urlsplit("//" + self.headers.get("Host", "")).hostname not in (ADDRESS, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN, "Open this site as 127.0.0.1 or localhost")
        address = urlsplit(self.path)
        self._brought_key = _same(dict(parse_qsl(address.query)).get("key", ""), self.server.key)
        # SimpleCookie would give up at the first odd cookie that another program on this host has set.
        cookies = self.headers.get("Cookie", "").split(";")
        if not (self._brought_key or any(_same(cookie.strip(), self.server.cookie) for cookie in cookies)):
            return self.send_error(HTTPStatus.FORBIDDEN, "Open the whole address that `convexport serve` printed")
        if address.path == "/static/search-server.js":
            return self._script(b"convexport.hasServer = true;\n")
        if address.path == "/search/meaning.js":
            if self.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
                return self.send_error(HTTPStatus.FORBIDDEN, "Only the search page may search")
            answer = self.server.meaning.answer(dict(parse_qsl(address.query)))
            return self._script(pack(json.dumps(answer).encode()))
        if not Path(os.path.realpath(self.translate_path(self.path))).is_relative_to(self.directory):
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def _script(self, data: bytes) -> io.BytesIO:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/javascript")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return io.BytesIO(data)

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        if self._brought_key:
            self.send_header("Set-Cookie", f"{self.server.cookie}; Path=/; HttpOnly; SameSite=Strict")
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")  # the index is in script files
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Searches are in the URLs, and stay out of the terminal."""


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def make_server(archive: ArchiveFolder, port: int | None) -> Server:
    site = archive.root / "site"
    if not (site / "index.html").is_file():
        raise ConvexportError(f"{site} has not been built. Run `convexport build` first.")
    meaning = MeaningSearch(archive.root)
    try:
        return Server(DEFAULT_PORT if port is None else port, site, meaning)
    except (OSError, OverflowError) as error:
        if port is not None:
            raise ConvexportError(f"port {port} can't be used ({error}). Choose another with --port.") from None
        return Server(0, site, meaning)
