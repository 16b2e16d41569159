"""Tells what a formatter or an editor did on saving from what a person wrote, by comparing with the original."""

import html
import re
from difflib import SequenceMatcher

import pyromark

from exporter.archive.markdown import prose
from exporter.archive.markdown.pieces import TITLE, bodies_of, pieces
from exporter.archive.markdown.syntax import NOTE, marker

_CODE = re.compile(r'<pre><code(?: class="language-([^"]*)")?>(.*?)</code></pre>', re.DOTALL)
# Prettier also formats the code in a fence, if it knows the language.
_FORMATTED = re.compile(
    r"(?i)[cm]?[jt]sx?|javascript|typescript|json[c5]?|ya?ml|s?css|less|html|vue|mdx?|markdown|graphql|gql|hbs"
)
_CODE_LAYOUT = re.compile(r"""[\s"'`;,()|*_\\:+-]+|(?<![\w.])0(?=\.)|(?<=\.\d)0+\b|\.0+\b""")
_PROSE_LAYOUT = re.compile(r"</?p>|\s+")
_MOST_ADDED = 50
"""Paragraphs that are tried as a note at the end of a reformatted block."""


def without_reformatting(bodies: list[str], originals: list[str]) -> list[str]:
    """Each block that was only laid out anew is as it was, and paragraphs added to one are marked as a note."""
    edited, original = pieces(bodies), pieces(originals)
    for place, text in edited.items():
        if text == (before := original.get(place, text)):
            continue
        if _meaning(text) == _meaning(before):
            edited[place] = before
        elif place.kind not in (TITLE, "note"):
            edited[place] = _added_at_the_end(text, before) or _added_between(text, before) or text
    return bodies_of(edited)


def _meaning(markdown: str) -> str:
    def code(found: re.Match[str]) -> str:
        text = html.unescape(found[2])
        if _FORMATTED.fullmatch(found[1] or ""):
            return _CODE_LAYOUT.sub("", text).lower()
        return "\n".join(line.rstrip() for line in text.rstrip().split("\n")).encode().hex()  # indentation counts

    # Spaces at a line's end would be a line break, and editors trim them.
    trimmed = "\n".join(line.rstrip() for line in markdown.split("\n"))
    page = pyromark.html(trimmed, options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)
    return _PROSE_LAYOUT.sub("", _CODE.sub(code, page))


def _added_at_the_end(text: str, before: str) -> str | None:
    if text.startswith(before) and before.endswith("\n"):
        return before + _note(text[len(before) :])
    paragraphs, meaning = text.rstrip("\n").split("\n\n"), _meaning(before)
    for count in range(1, min(len(paragraphs), _MOST_ADDED)):
        if _meaning("\n\n".join(paragraphs[:-count])) == meaning:
            return before + _note("\n\n".join(paragraphs[-count:]))
    return None


def _added_between(text: str, before: str) -> str | None:
    """For prose whose own paragraphs are all still there."""
    opening, _, content = before[1:].partition("\n")
    if opening not in (marker("text"), marker("more")):
        return None
    old, new = content.strip("\n").split("\n\n"), text[1:].partition("\n")[2].strip("\n").split("\n\n")
    result = ""
    for change, _, _, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        stretch = "\n\n".join(new[start:end])
        if change == "insert":
            result += _note(stretch)
        elif change == "equal" and prose.is_safe(stretch):  # not cut inside a fence
            result, opening = f"{result}\n{opening}\n{stretch}\n", marker("more")
        else:
            return None
    return result


def _note(text: str) -> str:
    return NOTE + text.strip("\n") + "\n"
