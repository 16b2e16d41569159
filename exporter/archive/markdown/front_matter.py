"""The YAML front matter of a file. Its libraries are slow to import, and a build with nothing new needs neither."""

import json
import re
from collections.abc import Iterable
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

_HANDLER = YAMLHandler()
_UNFIT = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class _Dumper(yaml.SafeDumper):
    """Not libyaml's, which some machines lack and which writes emoji as escapes."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        """PyYAML's own escapes emoji. A JSON string is valid YAML once a few more characters are escaped."""
        quoted = _UNFIT.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
        self.write_indicator(quoted, True)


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


def read(data: bytes, text_keys: Iterable[str]) -> tuple[dict[str, Any], bytes]:
    """The front matter and the body. Not `frontmatter.loads`, which would strip the body and so change its hash."""
    text = data.decode(errors="surrogateescape")
    if not _HANDLER.detect(text):
        raise ValueError("it has no front matter")
    try:
        front, body = _HANDLER.split(text)
        front = front.encode(errors="surrogateescape").decode(errors="replace")
        header = _HANDLER.load(front)
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"its front matter is not valid YAML ({getattr(error, 'problem', None) or error})") from None
    if not isinstance(header, dict):
        raise ValueError("its front matter has no keys")
    # An editor may drop the quotes around what this parser then takes for a date, a number or a truth value.
    if retyped := [key for key in text_keys if header.get(key) is not None and not _is_text(header[key])]:
        as_text = _HANDLER.load(front, Loader=yaml.BaseLoader)
        header |= {key: as_text[key] for key in retyped}
    return header, body.encode(errors="surrogateescape")


def _is_text(value: object) -> bool:
    values = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return all(isinstance(each, str) for each in values)
