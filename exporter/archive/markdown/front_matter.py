"""The YAML front matter of a file. Its libraries are slow to import, and a build with nothing new needs neither."""

import datetime
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

_HANDLER = YAMLHandler()


class _Dumper(yaml.SafeDumper):
    """Not libyaml's, which some machines lack and which writes emoji as escapes."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # In double quotes a value stays on one line, so it can't end the front matter.
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


def _list(dumper: yaml.SafeDumper, values: list[Any]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def write(header: dict[str, Any]) -> str:
    """All that stands before the body."""
    post = frontmatter.Post("", _HANDLER)
    post.metadata = header
    return frontmatter.dumps(post, Dumper=_Dumper, sort_keys=False, width=1 << 30) + "\n"


def read(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The front matter and the body. Not `frontmatter.loads`, which would strip the body and so change its hash."""
    text = data.decode(errors="surrogateescape")
    if not _HANDLER.detect(text):
        raise ValueError("it has no front matter")
    try:
        front, body = _HANDLER.split(text)
        header = _HANDLER.load(front.encode(errors="surrogateescape").decode(errors="replace"))
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"its front matter is not valid YAML ({getattr(error, 'problem', None) or error})") from None
    if not isinstance(header, dict):
        raise ValueError("its front matter has no keys")
    for key in ("started", "updated"):  # an editor that saves the front matter may drop the quotes
        if isinstance(header.get(key), datetime.date):
            header[key] = header[key].isoformat().replace("+00:00", "Z")
    for key in ("id", "native_id", "title", "project", "body_hash"):
        if isinstance(header.get(key), int | float | datetime.date):
            header[key] = str(header[key])
    return header, body.encode(errors="surrogateescape")
