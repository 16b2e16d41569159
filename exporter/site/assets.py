"""Images and attachments, copied into the site under names that no browser will run."""

import base64
import os
import re
from pathlib import Path

from msgspec import Struct

from exporter import files

_PATH = re.compile(r"assets(?:/\w[\w.-]*)+", re.ASCII)
_PICTURES = {
    **{suffix: f"image/{suffix}" for suffix in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
}
_HARMLESS = {"txt", "pdf", "zip", "gz", "mp3", "mp4", "wav", "ogg", "webm", "bin"}
_SHOWN_AS_TEXT = {"svg", "html", "htm", "xhtml", "xml", "js", "css", "json", "md", "csv", "log", "py"}


class Copy(Struct, array_like=True):
    name: str
    """Relative to the site."""
    size: int


class Link(Struct):
    url: str
    is_picture: bool


class Assets:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.seen: dict[str, Copy | None] = {}
        """Every path that `copy` was asked for."""

    def copy(self, path: str) -> Link | None:
        """The link from a conversation's page; None for a file that is missing or lies outside `assets/`."""
        if path not in self.seen:
            self.seen[path] = found = self._find(path)
            if found:
                files.write_if_changed(self._root / "site" / found.name, (self._root / path).read_bytes())
        found = self.seen[path]
        return Link(f"../{found.name}", _suffix(path) in _PICTURES) if found else None

    def embed(self, path: str) -> Link | None:
        """The file as a data URL."""
        if not self._find(path):
            return None
        kind, data = _PICTURES.get(_suffix(path)), base64.b64encode((self._root / path).read_bytes()).decode()
        return Link(f"data:{kind or 'application/octet-stream'};base64,{data}", kind is not None)

    def unchanged(self, seen: dict[str, Copy | None]) -> bool:
        return all(self._find(path) == copy for path, copy in seen.items())

    def _find(self, path: str) -> Copy | None:
        if not _PATH.fullmatch(path):
            return None
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(Path(os.path.realpath(self._root), "assets")) or not os.path.isfile(real):
            return None
        suffix = _suffix(path)
        # An SVG or HTML file would run its scripts when opened, with the whole site in reach.
        added = "" if suffix in _PICTURES or suffix in _HARMLESS else ".txt" if suffix in _SHOWN_AS_TEXT else ".bin"
        return Copy(path + added, real.stat().st_size)


def _suffix(path: str) -> str:
    return path.rpartition(".")[2].lower()
