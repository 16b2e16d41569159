"""Markdown as HTML in which nothing runs and nothing is fetched."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from exporter.site.commonmark import ADDRESS, code_block, to_html

_LONGEST = 200_000
_FENCE = re.compile(r"^```([\w+#.-]*)[ \t]*\r?\n((?:(?!```).*\n)*+)```[ \t]*\r?$", re.MULTILINE)
_CODE_OR_URL = re.compile(rf"(?<!`)`([^`\n]+)`(?!`)|({ADDRESS})")
_MENTION = re.compile(r"`[^`\n]*`|\[\[([^\[\]\n]+)\]\]|(?<!\S)@([\w./-]+\.md)\b")


class Prose:
    def __init__(self, macros: Any) -> None:
        self._macros = macros

    def render(self, text: str, pages: Mapping[str, str] = {}) -> Markup:
        """`pages` has the site's pages for the relative paths that the text may name."""
        if pages:
            text = _MENTION.sub(lambda found: _as_link(found, pages), text)
        if len(text) <= _LONGEST:
            try:
                return Markup(to_html(text, self._macros, pages))
            except (jinja2.TemplateError, KeyboardInterrupt, SystemExit):
                raise
            except BaseException:  # text that trips the parser, even into a Rust panic, must not stop every later build
                pass
        return Markup(self._macros.verbatim(text))

    def typed(self, text: str) -> Markup:
        """A person's text keeps every sign and space. Only backticks and web addresses mean anything."""
        pieces = _FENCE.split(text)
        html = self._typed_lines(pieces[0])
        for language, code, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            html += Markup(code_block(code, language, self._macros)) + self._typed_lines(after)
        return html

    def _typed_lines(self, text: str) -> Markup:
        if not text.strip():
            return Markup()
        pieces = _CODE_OR_URL.split(text.strip("\r\n"))
        return Markup(self._macros.typed(zip(pieces[::3], [*pieces[1::3], ""], [*pieces[2::3], ""], strict=True)))


def _as_link(mention: re.Match[str], pages: Mapping[str, str]) -> str:
    """Memory files also name each other as `[[name]]` and `@path`."""
    name = mention[1] or mention[2] or ""
    path = next((path for path in (posixpath.normpath(name), f"{name}.md") if path in pages), None)
    return f"[{mention[1] or mention[0]}]({quote(path)})" if name and path else mention[0]
