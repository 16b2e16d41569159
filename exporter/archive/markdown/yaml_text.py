"""Front matter to YAML and back. The libraries are slow to import, and a build with nothing new needs neither."""

import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

_HANDLER = YAMLHandler()
_KEY = re.compile("[a-z_]{1,40}")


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


def dump(header: dict[str, Any]) -> str:
    dumper = _QuickDumper if _is_ordinary(header) else _Dumper
    return _HANDLER.export(header, Dumper=dumper, sort_keys=False, width=1 << 30)


def load(text: str) -> Any:
    try:
        return _HANDLER.load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"its front matter is not valid YAML ({getattr(error, 'problem', None) or error})") from None


def _is_ordinary(value: Any) -> bool:
    if isinstance(value, str):
        return value.isprintable() and (value.isascii() or max(value) < "\ufffe")
    if isinstance(value, dict):
        return all(isinstance(key, str) and _KEY.fullmatch(key) and _is_ordinary(value[key]) for key in value)
    return all(map(_is_ordinary, value)) if isinstance(value, list) else isinstance(value, int)
