"""mistune's inline parser, with a short cut for the common paragraph: plain words, `code` and **bold**."""

import re
from collections.abc import MutableMapping
from typing import Any

import mistune

_SPANS = re.compile(r"(?<!`)`([^`\s](?:[^`\n]*[^`\s])?)`(?!`)|(?<![*\\])\*\*(\w(?:[^*`\n]*\w)?)\*\*(?!\*)")
_MARKUP = re.compile(r"[\n\\`*\[<&~]|://|_(?:(?<![^\W_]_)|(?![^\W_]))")  # an underscore inside a word is none
_DUNDER = r"__[a-z][a-z0-9_]{0,40}?__"


class Inline(mistune.InlineParser):
    def __init__(self, typed: bool) -> None:
        super().__init__(hard_wrap=typed)
        self.register("dunder", _DUNDER, _as_written, before="emphasis")  # __init__.py is no bold "init"
        if typed:  # nor does a person who types C:\Users\me\.config mean an escape
            self.rules.remove("escape")

    def __call__(self, s: str, env: MutableMapping[str, Any]) -> list[dict[str, Any]]:
        parts = _SPANS.split(s) if "`" in s or "*" in s else [s]
        if any(part and _MARKUP.search(part) for part in (*parts[::3], *parts[2::3])):
            return super().__call__(s, env)
        tokens: list[dict[str, Any]] = []
        for index, part in enumerate(parts):
            if part and index % 3 == 2:
                tokens.append({"type": "strong", "children": [{"type": "text", "raw": part}]})
            elif part:
                tokens.append({"type": "codespan" if index % 3 else "text", "raw": part})
        return tokens


def _as_written(parser: mistune.InlineParser, found: re.Match[str], state: mistune.InlineState) -> int:
    state.append_token({"type": "literal", "raw": found[0]})
    return found.end()
