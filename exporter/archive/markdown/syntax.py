"""The small reversible pieces of the format: markers, fences, code spans and control characters."""

import html
import re
from functools import lru_cache
from urllib.parse import quote, unquote

from exporter.archive.markdown.controls import has_controls

MARKER = "<!-- cx:"
NOTE = f"\n{MARKER}note -->\n"
FOLD_END = "\n\n</details>"
INLINE_LENGTH = 160

Attributes = dict[str, str]

# Control characters stand as their Unicode pictures. U+2426 says that the next character means itself.
_QUOTE = "\u2426"
_HIDDEN = {chr(c): chr(0x2400 + c) for c in range(32) if chr(c) not in "\t\n"} | {"\x7f": "\u2421"}
_SHOWN = {picture: character for character, picture in _HIDDEN.items()}
_PICTURE_BYTES = _QUOTE.encode()[:2]  # all the pictures start so in UTF-8
_TO_HIDE = re.compile("[" + re.escape("".join([*_HIDDEN, *_SHOWN, _QUOTE])) + "]")
_TO_REVEAL = re.compile(f"{_QUOTE}.|[{''.join(_SHOWN)}]")
_UNSAFE_IN_VALUE = re.compile(r"[^\w.:/#@+,~=()\[\]-]+")
_BACKTICKS = re.compile("`{3,}")
_PUNCTUATION = re.compile(r"[\\`*\[\]<>&#~$|]|(?<![^\W_])_|_(?![^\W_])")


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # a lone surrogate that a source let through
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def hide(text: str) -> str:
    """Text with no control character, and no line that could be taken for a marker."""
    data = text.encode(errors="replace")  # bytes are searched several times as fast, and most text needs nothing
    if _PICTURE_BYTES in data or has_controls(data):
        text = _TO_HIDE.sub(lambda found: _HIDDEN.get(found[0]) or _QUOTE + found[0], text)
    if MARKER in text:
        text = ("\n" + text).replace("\n" + MARKER, "\n" + _QUOTE + MARKER)[1:]
    return text


def reveal(text: str) -> str:
    if text.isascii() or _PICTURE_BYTES not in text.encode(errors="replace"):
        return text
    return _TO_REVEAL.sub(lambda found: _SHOWN.get(found[0]) or found[0][1], text)


def encode_value(value: str) -> str:
    return _UNSAFE_IN_VALUE.sub(_quoted, value)


def _quoted(found: re.Match[str]) -> str:
    return quote(found[0], safe="", errors="replace")


def attributes(**values: str | bool | None) -> str:
    """` name=value` for text, ` name` for True, and nothing for None and False."""
    text = ""
    for name, value in values.items():
        if value is not None and value is not False:
            text += f" {name}" if value is True else f" {name}={encode_value(value)}"
    return text


def parse_attributes(words: list[str]) -> Attributes:
    found = {}
    for word in words:
        name, _, value = word.partition("=")
        found[name] = unquote(value) if "%" in value else value
    return found


def marker(kind: str, /, **values: str | bool | None) -> str:
    return f"{MARKER}{kind}{attributes(**values)} -->"


def fence(text: str, info: str = "text") -> str:
    """A code block that nothing in `text` can close. CRLF line ends and a final line end are flagged, not shown."""
    if "\r\n" in text and text.count("\r\n") == text.count("\n"):
        text, info = text.replace("\r\n", "\n"), f"{info} eol=crlf"
    if text.endswith("\n"):
        text, info = text[:-1], f"{info} end=eol"
    ticks = "`" * (max(map(len, _BACKTICKS.findall(text))) + 1 if "```" in text else 3)
    return f"{ticks}{info}\n{hide(text)}\n{ticks}"


def read_fence(source: str, start: int = 0) -> tuple[list[str], str, int]:
    """The words of the info string, the text, and the end of the fence that opens at `start`."""
    line_end = source.index("\n", start)
    opening = source[start:line_end]
    ticks = opening[: len(opening) - len(opening.lstrip("`"))]
    if len(ticks) < 3:
        raise ValueError("not a fence")
    close = source.index("\n" + ticks, line_end)
    info = opening[len(ticks) :].split(" ")
    text = reveal(source[line_end + 1 : close]) + ("\n" if "end=eol" in info else "")
    return info, text.replace("\n", "\r\n") if "eol=crlf" in info else text, close + 1 + len(ticks)


def fits_inline(text: str) -> bool:
    return 0 < len(text) <= INLINE_LENGTH and "`" not in text and text == text.strip() and text.isprintable()


def span(text: str) -> str:
    """A code span, for text that `fits_inline`."""
    return f"`{hide(text)}`"


def read_span(line: str) -> str:
    return reveal(line[line.index("`") + 1 : line.rindex("`")])


def fold(summary: str, content: str) -> str:
    return f"<details><summary>{html.escape(one_line(summary), quote=False)}</summary>\n\n{content}{FOLD_END}"


def one_line(text: str) -> str:
    return hide(" ".join(text.split()))


@lru_cache(1024)  # the names of tools, mostly
def label(text: str) -> str:
    """Untrusted text as decoration. It is never read back."""
    return _PUNCTUATION.sub(lambda found: "\\" + found[0], one_line(text))


def link(text: str, path: str) -> str:
    """Obsidian and GitHub both read letters of any script in a link, and both need spaces and signs encoded."""
    target = "".join(letter if letter.isalnum() else quote(letter, errors="replace") for letter in path)
    return f"[{label(text.replace('`', '')) or 'Untitled'}]({target})"


def line_count(text: str) -> str:
    count = text.count("\n") + (not text.endswith("\n"))
    return "1 line" if count == 1 else f"{count} lines"
