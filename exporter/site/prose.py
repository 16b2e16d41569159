"""Markdown as HTML in which nothing runs and nothing is fetched."""

import re
from typing import Any

import jinja2
import mistune
from markupsafe import Markup
from mistune.plugins import formatting, table, task_lists, url
from mistune.util import unescape

from exporter.site.blocks import render_common
from exporter.site.highlight import highlight
from exporter.site.inline import Inline

_LONGEST = 200_000
_MOST_BRACKETS = 3000  # mistune's time grows with the square of those left open
_SAFE_URL = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Renderer(mistune.HTMLRenderer):
    """Hands whatever needs care to the macros of the theme's `prose.html`."""

    def __init__(self, macros: Any) -> None:
        super().__init__(escape=True)
        self._macros = macros

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return str(self._macros.link(Markup(text), unescape(url), title, bool(_SAFE_URL.match(url))))

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return str(self._macros.image(Markup(text).striptags(), unescape(url), bool(_SAFE_URL.match(url))))

    def literal(self, text: str) -> str:
        return self.text(text)

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return str(self._macros.heading(Markup(text), level))

    def block_code(self, code: str, info: str | None = None) -> str:
        language = next(iter((info or "").split()), "")
        return str(self._macros.code_block(highlight(code.removesuffix("\n"), language), language))

    def block_html(self, html: str) -> str:
        return str(self._macros.verbatim(html.strip("\n")))

    def table(self, text: str) -> str:
        return str(self._macros.table(Markup(text)))

    def table_cell(self, text: str, align: str | None = None, head: bool = False) -> str:
        return str(self._macros.cell(Markup(text), align, head))

    def task_list_item(self, text: str, checked: bool = False) -> str:
        return str(self._macros.task(Markup(text), checked))


class Prose:
    def __init__(self, macros: Any) -> None:
        self._macros = macros
        self._parsers: dict[tuple[bool, bool], tuple[mistune.Markdown, Inline]] = {}

    def render(self, text: str, typed: bool = False) -> Markup:
        """In `typed` text every line break counts."""
        if len(text) <= _LONGEST and text.count("[") + text.count("<") <= _MOST_BRACKETS:
            try:
                parser, inline = self._parser(typed, references="][" in text)
                return Markup(render_common(text, parser.renderer, inline.html) or parser(text))
            except jinja2.TemplateError:
                raise
            except Exception:  # text that trips the parser must not stop every later build
                pass
        return Markup(self._macros.verbatim(text))

    def _parser(self, typed: bool, references: bool) -> tuple[mistune.Markdown, Inline]:
        if (typed, references) not in self._parsers:
            plugins = [table.table, table.table_in_list, formatting.strikethrough, task_lists.task_lists, url.url]
            renderer = _Renderer(self._macros)
            inline = Inline(typed, renderer)
            parser = mistune.Markdown(renderer, inline=inline, plugins=plugins)
            if not references:  # a line such as "[warn]: disk" would vanish as a link definition
                for rules in (parser.block.rules, parser.block.list_rules, parser.block.block_quote_rules):
                    rules.remove("ref_link")
            self._parsers[typed, references] = parser, inline
        return self._parsers[typed, references]
