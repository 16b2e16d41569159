"""mistune's inline parser, with a short cut for the common paragraph: plain words, `code` and **bold**."""

import re
from collections.abc import Iterable, MutableMapping
from typing import Any

import mistune

from exporter.site.escaping import escaped

# These open with a sign or a set of them, which `re` seeks many times as fast as it tries a pattern at each place.
_CODE = re.compile(r"`(?<!``)([^`\s](?:[^`\n]*+(?<=\S))?)`(?!`)")
_BOLD = re.compile(r"""\*\*(?<![^ \n("]\*\*)([^\s*][^*]*+)(?<=\S)\*\*(?![^ \n.,:;!?)"'-])""")
_MARKUP = re.compile(
    r"[\n\\*\]<&~:_](?:"
    r"(?<=\\)|(?<=\s\n)|(?<=\n)\s|(?<=\])[(\[]|(?<=<)(?!=? )|(?<=&)[^\s&]*;|(?<=~)~|(?<=:)//"
    r"|(?<=\*)(?:(?<! \*)|(?! ))"  # a star between spaces is none
    r"|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))"  # nor is an underscore inside a word
    r")"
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
        """Each span of code is set aside, and one backtick keeps its place."""
        parts = _CODE.split(text) if "`" in text else [text]
        words = "`".join(parts[::2])
        pieces = _BOLD.split(words) if "**" in words else [words]
        if words.count("`") != len(parts) // 2 or _MARKUP.search(".".join(pieces)):
            return None
        html = escaped(words) if len(pieces) == 1 else _alternating(map(escaped, pieces), "<strong>", "</strong>")
        if len(parts) == 1:
            return html
        parts[::2], parts[1::2] = html.split("`"), map(escaped, parts[1::2])
        return _alternating(parts, "<code>", "</code>")


def _alternating(pieces: Iterable[str], start: str, end: str) -> str:
    """Every second piece stands between the tags."""
    return "".join([f"{start}{piece}{end}" if number % 2 else piece for number, piece in enumerate(pieces)])


def _as_written(parser: mistune.InlineParser, found: re.Match[str], state: mistune.InlineState) -> int:
    state.append_token({"type": "literal", "raw": found[0]})
    return found.end()
