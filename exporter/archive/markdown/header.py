"""The YAML front matter of a file."""

import datetime
import hashlib
import re
from typing import Any

Header = dict[str, Any]

_END = re.compile(rb"^---[ \t]*$\n?", re.MULTILINE)


def write_header(header: Header) -> str:
    from exporter.archive.markdown.yaml_text import dump

    return f"---\n{dump(header)}\n---\n"


def split(text: bytes) -> tuple[bytes, bytes]:
    """The front matter's text and the body. python-frontmatter's own split would strip the body."""
    end = _END.search(text, 4) if text.startswith(b"---\n") else None
    if not end:
        raise ValueError("it has no front matter")
    return text[4 : end.start()], text[end.end() :]


def read_header(text: str) -> Header:
    from exporter.archive.markdown.yaml_text import load

    header = load(text)
    if not isinstance(header, dict):
        raise ValueError("its front matter has no keys")
    for key in ("started", "updated"):  # an editor that saves the front matter may drop the quotes
        if isinstance(header.get(key), datetime.date):
            header[key] = header[key].isoformat().replace("+00:00", "Z")
    for key in ("id", "native_id", "title", "project", "body_hash"):
        if isinstance(header.get(key), int | float | datetime.date):
            header[key] = str(header[key])
    return header


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # a lone surrogate that a source let through
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
