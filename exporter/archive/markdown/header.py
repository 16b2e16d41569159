"""The YAML front matter of a file."""

import datetime
import hashlib
import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

Header = dict[str, Any]

_HANDLER = YAMLHandler()
_KEY = re.compile("[a-z_]{1,40}")
_END = re.compile(rb"^---[ \t]*$\n?", re.MULTILINE)


class _Dumper(yaml.SafeDumper):
    """The pure Python dumper, which is on every machine."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


class _QuickDumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """libyaml's, for the headers that it writes alike. It would escape emoji."""

    ignore_aliases = _Dumper.ignore_aliases


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # In double quotes a value stays on one line, so it can't end the front matter.
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


def _list(dumper: yaml.SafeDumper, values: list[Any]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=True)


for _kind in (_Dumper, _QuickDumper):
    _kind.add_representer(str, _text)
    _kind.add_representer(list, _list)


def write_header(header: Header) -> str:
    dumper = _QuickDumper if _is_ordinary(header) else _Dumper
    return f"---\n{_HANDLER.export(header, Dumper=dumper, sort_keys=False, width=1 << 30)}\n---\n"


def _is_ordinary(value: Any) -> bool:
    if isinstance(value, str):
        return value.isprintable() and (value.isascii() or max(value) < "\ufffe")
    if isinstance(value, dict):
        return all(isinstance(key, str) and _KEY.fullmatch(key) and _is_ordinary(value[key]) for key in value)
    return all(map(_is_ordinary, value)) if isinstance(value, list) else isinstance(value, int)


def split(text: bytes) -> tuple[bytes, bytes]:
    """The front matter's text and the body. python-frontmatter's own split would strip the body."""
    end = _END.search(text, 4) if text.startswith(b"---\n") else None
    if not end:
        raise ValueError("it has no front matter")
    return text[4 : end.start()], text[end.end() :]


def read_header(text: str) -> Header:
    try:
        header = _HANDLER.load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"its front matter is not valid YAML ({getattr(error, 'problem', None) or error})") from None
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
