"""Markdown as HTML in which nothing runs and nothing is fetched."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

import jinja2
import mistune
from markupsafe import Markup
from mistune.plugins import formatting, table, task_lists, url
from mistune.util import unescape

from exporter.site.escaping import escaped
from exporter.site.highlight import highlight

_LONGEST = 200_000
_MOST_BRACKETS = 3000  # mistune's time grows with the square of those left open
_SAFE_URL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FENCE = re.compile(r"^```([\w+#.-]*)[ \t]*\r?\n((?:(?!```).*\n)*+)```[ \t]*\r?$", re.MULTILINE)
_CODE_OR_URL = re.compile(r"(?<!`)`([^`\n]+)`(?!`)|(https?://(?:(?!\]\()[^\s<>\"'`])*[^\s<>\"'`.,;:!?)\]])")
_DUNDER = r"__[a-z][a-z0-9_]{0,40}?__"  # __init__.py is no bold "init"
_MENTION = re.compile(r"`[^`\n]*`|\[\[([^\[\]\n]+)\]\]|(?<!\S)@([\w./-]+\.md)\b")


class _Renderer(mistune.HTMLRenderer):
    """Hands whatever needs care to the macros of the theme's `prose.html`."""

    def __init__(self, macros: Any) -> None:
        super().__init__(escape=True)
        self._macros = macros
        self.pages: Mapping[str, str] = {}

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if page := self.pages.get(posixpath.normpath(unquote(url.partition("#")[0]))):
            return str(self._macros.link(Markup(text), page, title, True))
        return str(self._macros.link(Markup(text), unescape(url), title, bool(_SAFE_URL.match(url))))

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return str(self._macros.image(Markup(text).striptags(), unescape(url), bool(_SAFE_URL.match(url))))

    def text(self, text: str) -> str:
        return escaped(text)

    def literal(self, text: str) -> str:
        return escaped(text)

    def codespan(self, text: str) -> str:
        return f"<code>{escaped(text)}</code>"

    def paragraph(self, text: str) -> str:
        return f"<p>{text}</p>"

    def list_item(self, text: str) -> str:
        return f"<li>{text}"  # the next item ends it, or the end of the list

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
        self._macros, self._renderer = macros, _Renderer(macros)
        self._parsers: dict[tuple[bool, ...], mistune.Markdown] = {}

    def render(self, text: str, pages: Mapping[str, str] = {}) -> Markup:
        """`pages` has the site's pages for the relative paths that the text may name."""
        self._renderer.pages = pages
        if pages:
            text = _MENTION.sub(lambda found: _as_link(found, pages), text)
        if len(text) <= _LONGEST and text.count("[") + text.count("<") <= _MOST_BRACKETS:
            try:
                html = str(self._parser("][" in text and "]:" in text, "://" in text, "__" in text)(text))
                return Markup(html.replace("</p><", "<"))  # the block that follows ends the paragraph
            except jinja2.TemplateError:
                raise
            except Exception:  # text that trips the parser must not stop every later build
                pass
        return Markup(self._macros.verbatim(text))

    def typed(self, text: str) -> Markup:
        """A person's text keeps every sign and space. Only backticks and web addresses mean anything."""
        pieces = _FENCE.split(text)
        html = self._typed_lines(pieces[0])
        for language, code, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            html += Markup(self._renderer.block_code(code, language)) + self._typed_lines(after)
        return html

    def _typed_lines(self, text: str) -> Markup:
        if not text.strip():
            return Markup()
        pieces = _CODE_OR_URL.split(text.strip("\r\n"))
        return Markup(self._macros.typed(zip(pieces[::3], [*pieces[1::3], ""], [*pieces[2::3], ""], strict=True)))

    def _parser(self, references: bool, addresses: bool, dunders: bool) -> mistune.Markdown:
        """With only the rules that a text can need, since each of them slows the parser down."""
        key = references, addresses, dunders
        if key not in self._parsers:
            plugins = [table.table, table.table_in_list, formatting.strikethrough, task_lists.task_lists]
            parser = mistune.Markdown(self._renderer, plugins=[*plugins, url.url] if addresses else plugins)
            if dunders:
                parser.inline.register("dunder", _DUNDER, _as_written, before="emphasis")
            if not references:  # a line such as "[warn]: disk" would vanish as a link definition
                for rules in (parser.block.rules, parser.block.list_rules, parser.block.block_quote_rules):
                    rules.remove("ref_link")
            self._parsers[key] = parser
        return self._parsers[key]


def _as_written(parser: mistune.InlineParser, found: re.Match[str], state: mistune.InlineState) -> int:
    state.append_token({"type": "literal", "raw": found[0]})
    return found.end()


def _as_link(mention: re.Match[str], pages: Mapping[str, str]) -> str:
    """Memory files also name each other as `[[name]]` and `@path`."""
    name = mention[1] or mention[2] or ""
    path = next((path for path in (posixpath.normpath(name), f"{name}.md") if path in pages), None)
    return f"[{mention[1] or mention[0]}]({quote(path)})" if name and path else mention[0]
