"""HTML from the events of pulldown-cmark. Every tag is written here or by a macro of the theme's `prose.html`."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import pyromark
from markupsafe import Markup

from exporter.site.escaping import escaped
from exporter.site.highlight import highlight

ADDRESS = r"https?://[^\s<>\"'`]*[^\s<>\"'`.,;:!?)\]]"

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_DEEPEST = 100
_ADDRESS = re.compile(f"({ADDRESS})")
_SAFE_URL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DUNDER = re.compile(rb"__[a-z][a-z0-9_]{0,40}__")
_NO_DEFINITION = "]\ufdd0:"  # with a code point that Unicode keeps for a program's own use
_TAGS = {
    "Paragraph": ("<p>", "</p>"),
    "Strong": ("<strong>", "</strong>"),
    "Emphasis": ("<em>", "</em>"),
    "Strikethrough": ("<del>", "</del>"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "TableHead": ("<thead><tr>", "</thead>"),
    "TableRow": ("<tr>", ""),
    "Item": ("<li>", ""),
}
_SIGNS = {"SoftBreak": "\n", "HardBreak": "<br>\n", "Rule": "<hr>"}
_WORDS = {"Text", "InlineHtml", "Html"}


class TooDeepError(Exception):
    pass


def to_html(text: str, macros: Any, pages: Mapping[str, str]) -> str:
    """`pages` has the site's pages for the relative paths that the text may name."""
    if "][" not in text:  # a line such as "[warn]: disk" would vanish as a link definition
        text = text.replace("]:", _NO_DEFINITION)
    html = _Writer(text, macros, pages).write().replace(_NO_DEFINITION, "]:")
    return html.replace("</p><", "<")  # the block that follows ends the paragraph


def code_block(code: str, language: str, macros: Any) -> str:
    return str(macros.code_block(highlight(code.removesuffix("\n"), language), language))


class _Writer:
    def __init__(self, text: str, macros: Any, pages: Mapping[str, str]) -> None:
        self._text, self._source, self._macros, self._pages = text, text.encode(), macros, pages
        self._html: list[str] = []
        self._open: list[tuple[str, Any, int]] = []
        """The elements that have not ended: kind, details, and where in `_html` each starts."""
        self._alignments: tuple[str, ...] = ()
        self._cells: list[tuple[str, int]] = []
        """Of the row that is open: each one's HTML, and where in the source it ends."""

    def write(self) -> str:
        html, words = self._html, ""
        event: Any
        for event, span in _PARSER.events_with_range(self._text):
            [(kind, value)] = [(event, None)] if isinstance(event, str) else event.items()
            if kind in _WORDS:
                words += value or ""
                continue
            if words:
                html.append(self._words(words))
                words = ""
            if kind == "Start":
                self._start(value, span)
            elif kind == "End":
                self._end(span)
            elif kind == "Code":
                html.append(f"<code>{escaped(value or '')}</code>")
            elif kind == "TaskListMarker":
                self._make_task(bool(value))
            else:
                html.append(_SIGNS[kind])
        return "".join(html)

    def _words(self, words: str) -> str:
        if self._open[-1][0] in ("CodeBlock", "HtmlBlock"):
            return words  # their macros escape it
        if "://" not in words or any(kind in ("Link", "Image") for kind, _, _ in self._open):
            return escaped(words)
        pieces = enumerate(_ADDRESS.split(words))
        return "".join(self._link(escaped(piece), piece) if number % 2 else escaped(piece) for number, piece in pieces)

    def _start(self, tag: Any, span: Any) -> None:
        [(kind, details)] = [(tag, None)] if isinstance(tag, str) else tag.items()
        if kind == "Table":
            self._alignments = details or ()
        elif kind == "Strong" and _DUNDER.fullmatch(self._source, span["start"], span["end"]):
            kind, details = "Signs", "__"  # __init__.py is no bold "init"
        elif kind == "Strikethrough" and not self._source.startswith(b"~~", span["start"]):
            kind, details = "Signs", "~"
        if len(self._open) > _DEEPEST:
            raise TooDeepError
        self._open.append((kind, details, len(self._html)))
        self._html.append("")

    def _end(self, span: Any) -> None:
        html, (kind, details, start) = self._html, self._open.pop()
        if kind in ("TableHead", "TableRow"):
            html.append(self._row(span["end"], kind == "TableHead"))
        if kind in _TAGS:
            html[start], end = _TAGS[kind]
            html.append(end)
            return
        content = "".join(html[start:])
        del html[start:]
        if kind == "TableCell":
            self._cells.append((content, span["end"]))
        else:
            html.append(self._element(kind, details, content))

    def _element(self, kind: str, details: Any, content: str) -> str:
        macros = self._macros
        match kind:
            case "List" if details is None:
                return f"<ul>{content}</ul>"
            case "List":
                return f"<ol>{content}</ol>" if details == 1 else f'<ol start="{details}">{content}</ol>'
            case "Heading":
                return str(macros.heading(Markup(content), int(details["level"][1])))
            case "CodeBlock":
                info = [] if details == "Indented" else details["Fenced"].split()
                return code_block(content.replace(_NO_DEFINITION, "]:"), info[0] if info else "", macros)
            case "HtmlBlock":
                return str(macros.verbatim(content.strip("\n")))
            case "Table":
                return str(macros.table(Markup(content)))
            case "Task":
                return str(macros.task(Markup(content), details))
            case "Link":
                scheme = "mailto:" if details["link_type"] == "Email" else ""
                return self._link(content, scheme + details["dest_url"], details["title"])
            case "Image":
                url = details["dest_url"]
                return str(macros.image(Markup(content).striptags(), url, bool(_SAFE_URL.match(url))))
        return f"{details}{content}{details}"  # signs that stay as they were written

    def _make_task(self, done: bool) -> None:
        depth = max(depth for depth, (kind, _, _) in enumerate(self._open) if kind == "Item")
        self._open[depth] = "Task", done, self._open[depth][2]

    def _row(self, end: int, is_head: bool) -> str:
        """The parser drops the cells that the table has no column for, so their text joins the last one."""
        cells = [content for content, _ in self._cells]
        if dropped := self._source[self._cells[-1][1] : end].decode().rstrip("| \t\r\n"):
            cells[-1] += " " + escaped(dropped)
        self._cells = []
        aligned = zip(cells, self._alignments, strict=True)
        return "".join([self._macros.cell(Markup(c), None if a == "None" else a.lower(), is_head) for c, a in aligned])

    def _link(self, content: str, url: str, title: str = "") -> str:
        if page := self._pages.get(posixpath.normpath(unquote(url.partition("#")[0]))):
            return str(self._macros.link(Markup(content), page, title, True))
        return str(self._macros.link(Markup(content), url, title, bool(_SAFE_URL.match(url))))
