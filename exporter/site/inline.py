"""mistune's inline parser, with a short cut for the common paragraph: plain words, `code` and **bold**."""

import re
from collections.abc import MutableMapping
from typing import Any

import mistune

# Both open with a set of characters, which `re` seeks many times as fast as it tries a pattern at each place.
_SPANS = re.compile(
    r"[`*](?:(?<=`)(?<!``)([^`\s](?:[^`\n]*[^`\s])?)`(?!`)|(?<=\*)(?<![*\\]\*)\*(\w(?:[^*`\n]*\w)?)\*\*(?!\*))"
)
_MARKUP = re.compile(  # an underscore inside a word is none
    r"[\n\\`*\[<&~:_](?:(?<![:_])|(?<=:)//|(?<=_)(?:(?<![^\W_]_)|(?![^\W_])))"
)
_DUNDER = r"__[a-z][a-z0-9_]{0,40}?__"


class Inline(mistune.InlineParser):
    def __init__(self, renderer: mistune.HTMLRenderer) -> None:
        super().__init__()
        self._renderer = renderer
        renderer.register("rendered", lambda _, html: html)
        self.register("dunder", _DUNDER, _as_written, before="emphasis")  # __init__.py is no bold "init"

    def __call__(self, s: str, env: MutableMapping[str, Any]) -> list[dict[str, Any]]:
        html = self._common(s)
        return super().__call__(s, env) if html is None else [{"type": "rendered", "raw": html}]

    def html(self, text: str) -> str:
        """Of text that names no link by reference."""
        if (html := self._common(text)) is not None:
            return html
        state = mistune.BlockState()
        return self._renderer.render_tokens(super().__call__(text, state.env), state)

    def _common(self, text: str) -> str | None:
        renderer = self._renderer
        if "`" not in text and "*" not in text:
            return None if _MARKUP.search(text) else renderer.text(text)
        parts = _SPANS.split(text)
        if _MARKUP.search(" ".join(filter(None, parts[::3] + parts[2::3]))):
            return None
        html = renderer.text(parts[0])
        for code, bold, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            html += (renderer.codespan(code) if code else renderer.strong(renderer.text(bold))) + renderer.text(after)
        return html


def _as_written(parser: mistune.InlineParser, found: re.Match[str], state: mistune.InlineState) -> int:
    state.append_token({"type": "literal", "raw": found[0]})
    return found.end()
