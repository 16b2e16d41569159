"""Decides which prose may stand as it is, and which must be fenced so that it can't affect what follows."""

import re

import pyromark

_SENTINEL = "convexport-sentinel"
_RISKY = ("<", "```", "~~~", "]:", "![")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")
_CODE = re.compile(r"^```\w*\n(?:(?!```).*\n)*+```$|`[^`\n]+`", re.MULTILINE)
_RESHAPED = re.compile(r"[*\\]|~~|(?<![^\W_])_|&#?\w+;|^(?:[ \t]+\S|[#>]|[=-]+[ \t]*$)", re.MULTILINE)
_TABLE_RULE = re.compile(r"^[ \t>|:]*+-[ \t|:-]*+$", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")


def is_safe(text: str) -> bool:
    """No raw HTML, no picture to fetch, no definition that other messages would see, and no block left open."""
    return not any(markup in text for markup in _RISKY) or _parses_safely(text)


def _parses_safely(text: str) -> bool:
    # Neither can then spell a "]:" that the source does not have.
    text = text.replace("&", "x").replace("]\\:", "]\\;")
    html = pyromark.html(f"{text}\n\n{_SENTINEL}")
    return (
        html.endswith(f"<p>{_SENTINEL}</p>\n")
        and "<img" not in html
        and html.count("]:") == text.count("]:")  # a definition leaves no trace in the output
        and not _FOOTNOTE.search(text)
        and not _has_html(text, pyromark.Options(0))
        and not _may_bare_markup(text, html)
    )


def _may_bare_markup(text: str, html: str) -> bool:
    """Whether GitHub's parser could miss a code span that this one sees, and so render what is in it."""
    has_table = "|" in text and _TABLE_RULE.search(text)
    if not has_table and "`" not in html:
        return False
    spans, stray, fenced = [], False, False
    for event in pyromark.events(text):
        match event:
            case {"Code": str(span)} if any(markup in span for markup in _RISKY):
                if stray:  # after backticks that nothing closes, it loses track of a paragraph's later spans
                    return True
                spans.append(span)
            case {"Start": {"CodeBlock": _}} | {"End": "CodeBlock"}:
                fenced = not fenced
            case {"Text": str(words)} if "`" in words and not fenced:
                stray = True
            case {"End": "Paragraph" | "Item"}:
                stray = False
    # It splits a table into cells before it looks for spans, and sees tables where this parser does not.
    if not has_table:
        return False
    return _has_html(text, pyromark.Options.ENABLE_TABLES) or any("|" in span for span in spans)


def _has_html(text: str, options: pyromark.Options) -> bool:
    events = pyromark.events(text, options=options) if "<" in text else ()
    return any(isinstance(event, dict) and ("Html" in event or "InlineHtml" in event) for event in events)


def _stays_as_typed(text: str) -> bool:
    """Outside code, no sign that Markdown would take for emphasis, a heading, an escape or the like."""
    return not _RESHAPED.search(_CODE.sub("code", text)) and is_safe(text)


def stretches(text: str, typed: bool = False) -> list[tuple[str, bool]]:
    """The text cut at blank lines into stretches that are safe or not, so that one tag doesn't fence a whole reply."""
    stands = _stays_as_typed if typed else is_safe
    if stands(text):
        return [(text, True)]
    groups: list[tuple[list[str], bool]] = []
    for paragraph in _paragraphs(text):
        safe = stands(paragraph)
        if groups and groups[-1][1] == safe:
            groups[-1][0].append(paragraph)
        else:
            groups.append(([paragraph], safe))
    joined = (("\n\n".join(paragraphs), safe) for paragraphs, safe in groups)
    return [(stretch, safe and stands(stretch)) for stretch, safe in joined]


def _paragraphs(text: str) -> list[str]:
    """Cuts at each blank line that is outside a fence and before an unindented line."""
    found: list[list[str]] = []
    open_fence = ""
    for piece in text.split("\n\n"):
        if found and (open_fence or not piece[:1].strip()):
            found[-1].append(piece)
        else:
            found.append([piece])
        for match in filter(None, map(_FENCE.fullmatch, piece.split("\n"))):
            if not open_fence:
                open_fence = match[1]
            elif match[1].startswith(open_fence) and not match[2].strip():
                open_fence = ""
    return ["\n\n".join(pieces) for pieces in found]
