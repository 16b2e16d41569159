"""A short cut past mistune's block parser for the common reply: paragraphs, headings, fences, rules, lists and tables.

It calls the same renderer with the same values. From the first block that is anything else, mistune takes over.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from mistune.plugins import table

_DEEPEST = 4
# The start of a line that opens no other block.
_WORDS = r"(?:[^\s\d#*+<=>\[_`|~:-]|`(?!``)|\*\*?+[^\s*]|\d++(?![.)]\s)|\[(?![ xX]\]))"
_MARKER = rf" {{0,3}}(?:[-*]|[0-9]{{1,3}}\.) (?={_WORDS})"
_FENCE = r"```[\w+#.-]*+\n"
_GAP = r"(?: *+\n)*+"
_ROW = r"\|[^\n\\]*+(?<=.\|)\n"
_BLOCK = re.compile(
    r"(?P<blank> {0,3}+\n(?:[ \t\v\f]*+\n)*+)"
    rf"|(?P<paragraph>(?:{_WORDS}.*+\n)++)(?= {{0,3}}\n|\Z|{_FENCE}|\#{{1,6}} |\|| {{0,3}}(?:[-*]|1\.) \S)"
    r"|(?P<heading>(?P<level>\#{1,6}) (?P<title>\S.*+)(?<![\s#])\n)"
    rf"|(?P<fence>(?P<opening>{_FENCE})(?P<code>(?:(?! {{0,3}}```).*+\n)*+)```\n)"
    r"|(?P<rule>---\n)"
    rf"|(?P<table>{_ROW}(?:\| *+:?-++:? *+)++\|\n(?:{_ROW})*+)(?=\n|\Z|{_WORDS})"
    rf"|(?P<list>{_MARKER})"
)
# Its further lines are indented as far as its words, or are words that go on with the line before.
_ITEMS = {
    width: re.compile(rf"(.++\n(?:{_GAP} {{{width}}}[ \t]*+\S.*+\n|{_WORDS}.*+\n)*+)({_GAP})({_MARKER})?")
    for width in range(2, 9)
}
_AFTER_LIST = re.compile(rf"\Z|{_WORDS}|{_FENCE}|\#{{1,6}} |---\n|(?<=\n\n)\|")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_SPACES = re.compile(r"\n ++(?=\n)")
_TABS = re.compile(r"^ *+\t[ \t]*+", re.MULTILINE)
_ALIGNMENTS = {(True, True): "center", (True, False): "left", (False, True): "right", (False, False): None}

_Block = tuple[str, str]
"""A kind and its HTML. That of a paragraph has no tag yet, because a tight list gives it none."""


class _UncommonError(Exception):
    pass


def render_common(text: str, renderer: Any, inline: Callable[[str], str]) -> tuple[str, str]:
    """The HTML of the text's start, up to a blank line, and the rest of the text, which is not that simple."""
    if "\r" in text:
        return "", text
    parser, blocks = _Parser(renderer, inline), []
    settled, rest = 0, 0
    try:
        for block, end in parser.blocks(text + "\n", 0):
            blocks.append(block)
            if text.endswith("\n\n", 0, end):
                settled, rest = len(blocks), end
    except _UncommonError:
        return parser.joined(blocks[:settled], tight=False), text[rest:]
    return parser.joined(blocks, tight=False), ""


class _Parser:
    def __init__(self, renderer: Any, inline: Callable[[str], str]) -> None:
        self._renderer, self._inline = renderer, inline

    def blocks(self, text: str, depth: int) -> Iterator[tuple[_Block, int]]:
        """Each with where it ends."""
        position = 0
        while position < len(text):
            block = _BLOCK.match(text, position)
            if block is None or depth > _DEEPEST:
                raise _UncommonError
            if block.lastgroup == "list":
                html, position = self._list(text, block[0], block.end(), depth)
            else:
                html, position = self._leaf(block), block.end()
            yield (block.lastgroup or "", html), position

    def joined(self, blocks: list[_Block], tight: bool) -> str:
        paragraph = self._renderer.block_text if tight else self._renderer.paragraph
        return "".join([paragraph(html) if kind == "paragraph" else html for kind, html in blocks])

    def _leaf(self, block: re.Match[str]) -> str:
        html: str
        match block.lastgroup:
            case "blank":
                html = ""
            case "paragraph":
                html = self._inline(block[0].rstrip(" \t\n\f"))
            case "heading":
                html = self._renderer.heading(self._inline(block["title"]), len(block["level"]))
            case "fence":
                html = self._renderer.block_code(block["code"], block["opening"][3:-1])
            case "rule":
                html = self._renderer.thematic_break()
            case _:
                html = self._table([row[1:-1].split("|") for row in block[0][:-1].split("\n")])
        return html

    def _list(self, text: str, first: str, position: int, depth: int) -> tuple[str, int]:
        """From just after its `first` marker. Returns its HTML, and where it ends."""
        items, tight, marker = [], True, first
        while item := _ITEMS[len(marker)].match(text, position):
            content, gap, following = item.groups()
            items.append(self._item(content, len(marker), depth))
            position = item.end(2)
            if not following or following.translate(_NO_DIGITS) != first.translate(_NO_DIGITS):
                break
            tight, marker, position = tight and not gap, following, item.end()
        starts_another = following and following[0] != " " and following[-2] != first[-2]
        if not starts_another and not _AFTER_LIST.match(text, position):
            raise _UncommonError
        tight = tight and all(map(_is_tight, items))
        html = "".join([self._renderer.list_item(self.joined(blocks, tight)) for blocks in items])
        start = int(first[:-2]) if first[-2] == "." else 1
        return self._renderer.list(html, first[-2] == ".", start=None if start == 1 else start), position

    def _item(self, content: str, width: int, depth: int) -> list[_Block]:
        if content.count("\n") == 1:
            return [("paragraph", self._inline(content.rstrip(" \t\n\f")))]
        if "\t" in content:
            content = _TABS.sub(lambda found: found[0].expandtabs(4), content)
        if " \n" in content:
            content = _SPACES.sub("\n", content)
        return [block for block, _ in self.blocks(content.replace("\n" + " " * width, "\n"), depth + 1)]

    def _table(self, rows: list[list[str]]) -> str:
        if len(set(map(len, rows))) > 1:
            raise _UncommonError
        renderer, inline = self._renderer, self._inline
        aligned = [_ALIGNMENTS[rule.strip()[0] == ":", rule.strip()[-1] == ":"] for rule in rows.pop(1)]
        head, *body = (
            "".join([renderer.table_cell(inline(c.strip()), a, not number) for c, a in zip(row, aligned, strict=True)])
            for number, row in enumerate(rows)
        )
        body_html = table.render_table_body(renderer, "".join([table.render_table_row(renderer, row) for row in body]))
        return str(renderer.table(table.render_table_head(renderer, head) + body_html))


def _is_tight(item: list[_Block]) -> bool:
    kinds = [kind for kind, _ in item]
    return "blank" not in kinds and kinds.count("paragraph") < 2
