"""A short cut past mistune's block parser for the common reply: paragraphs, headings, fences, flat lists and tables.

It calls the same renderer with the same values. Text that holds anything else is left to mistune, all of it.
"""

import re
from collections.abc import Callable
from typing import Any

from mistune.plugins import table

# A line that opens no other block, and has no space at its end.
_LINE = r"(?:[^\W\d_]|[(\"']|`(?!``)|\*\*\w|\d++(?![.)]))[^\n|]*+(?<=\S)\n"
_ROW = r"\|[^\n\\]*+(?<=.\|)\n"
_BLOCK = re.compile(
    rf"(?:(?P<paragraph>(?:{_LINE})++)(?=\n|\Z|```|- \S|1\. \S)"
    rf"|(?P<heading>(?P<level>\#{{1,6}}) (?P<title>{_LINE}))"
    r"|(?P<fence>```(?P<info>[\w+#.-]*+)\n(?P<code>(?:(?! {0,3}```).*+\n)*+)```\n)"
    rf"|(?P<list>(?:- {_LINE})++|1\. {_LINE}(?:\d\. {_LINE})*+)(?=\n*+\Z|\n++[^\s\d-])"
    rf"|(?P<table>{_ROW}(?:\| *+:?-++:? *+)++\|\n(?:{_ROW})*+)(?=\n|\Z)"
    r")\n*+"
)
_ALIGNMENTS = {(True, True): "center", (True, False): "left", (False, True): "right", (False, False): None}


def render_common(text: str, renderer: Any, inline: Callable[[str], str]) -> str | None:
    """None if the text is not that simple."""
    text, position, blocks = text + "\n", 0, []
    if "\r" in text:
        return None
    while position < len(text):
        block = _BLOCK.match(text, position)
        if block is None or not _is_regular(block):
            return None
        blocks.append(block)
        position = block.end()
    return "".join([_rendered(block, renderer, inline) for block in blocks])


def _is_regular(block: re.Match[str]) -> bool:
    if block.lastgroup == "table":
        return len({row.count("|") for row in block["table"][:-1].split("\n")}) == 1
    return block.lastgroup != "heading" or not block["title"].endswith("#\n")


def _rendered(block: re.Match[str], renderer: Any, inline: Callable[[str], str]) -> str:
    html: str
    match block.lastgroup:
        case "paragraph":
            html = renderer.paragraph(inline(block["paragraph"][:-1]))
        case "heading":
            html = renderer.heading(inline(block["title"][:-1]), len(block["level"]))
        case "fence":
            html = renderer.block_code(block["code"], block["info"])
        case "list":
            items = [renderer.list_item(inline(line.partition(" ")[2])) for line in block["list"][:-1].split("\n")]
            html = renderer.list("".join(items), block["list"][0] == "1")
        case _:
            html = _table([row[1:-1].split("|") for row in block["table"][:-1].split("\n")], renderer, inline)
    return html


def _table(rows: list[list[str]], renderer: Any, inline: Callable[[str], str]) -> str:
    alignments = [_ALIGNMENTS[rule.strip()[0] == ":", rule.strip()[-1] == ":"] for rule in rows.pop(1)]
    head, *body = (
        "".join([renderer.table_cell(inline(c.strip()), a, not number) for c, a in zip(row, alignments, strict=True)])
        for number, row in enumerate(rows)
    )
    body_rows = "".join([table.render_table_row(renderer, row) for row in body])
    return str(renderer.table(table.render_table_head(renderer, head) + table.render_table_body(renderer, body_rows)))
