"""Code as runs of text, each with the class that colours it."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from pygments import lexers
from pygments.token import Comment, Generic, Keyword, Literal, Name, Operator, String
from pygments.util import ClassNotFound

from exporter.site.lexing import Runs, lexer_of

_LONGEST, _LONGEST_LINE = 40_000, 2000  # beyond these it is generated code, on which some lexers take minutes
_MOST_UNCLOSED = 100  # from each, a lexer seeks the end through all the rest: the time grows with the square
_ENDS = {
    "/*": "*/",
    "{-": "-}",
    "<#": "#>",
    "#|": "|#",
    "[": "]",
    'r#"': '"#',
    "<!--": "-->",
    "<?": "?>",
    "<script": "</script",
    "<style": "</style",
    "=begin": "\n=end",
    "=pod": "\n=cut",
}
_HERE_DOCUMENT = re.compile(r"""<<[-~]?["']?([A-Z]\w*)""")
_CLASSES = {
    token: name
    for name, tokens in {
        "c": (Comment, Generic.Prompt),
        "k": (Keyword, Operator.Word, Name.Tag, Generic.Deleted),
        "s": (String, Generic.Inserted),
        "n": (Literal, Name.Constant, Name.Attribute),
        "f": (Name.Function, Name.Class, Name.Decorator, Generic.Heading, Generic.Subheading),
        "": (Literal.Scalar,),
    }.items()
    for token in tokens
}


def highlight(code: str, language: str, lines: int | None = None) -> Runs:
    """Only the first `lines` lines are coloured."""
    lex = _lexer(language.lower()) if language and lines != 0 else None
    if lex is None:
        return [("", code)]
    rows = code[:_LONGEST].split("\n", lines or -1)[:lines]
    head = "\n".join(rows)
    if len(head) > _LONGEST_LINE and (max(map(len, rows)) > _LONGEST_LINE or _unclosed(head) > _MOST_UNCLOSED):
        return [("", code)]
    # Lexers expect a last newline. A few rewrite their input or fail on it, and the text matters more than its colour.
    try:
        runs = lex(head + "\n")
    except Exception:
        runs = []
    if "".join([text for _, text in runs]) != head + "\n":
        return [("", code)]
    name, last = runs.pop()
    return runs + [run for run in ((name, last[:-1]), ("", code[len(head) :])) if run[1]]


def _unclosed(code: str) -> int:
    """How many comments and the like open after the last one of their kind has ended."""
    comments = sum(code.rpartition(end)[2].count(start) for start, end in _ENDS.items())
    lines = {line.strip() for line in code.split("\n")}
    return comments + sum(end not in lines for end in _HERE_DOCUMENT.findall(code))


def language_of(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return _language_of_name("file." + name.rpartition(".")[2].lower() if "." in name else name)


@lru_cache(1000)
def _language_of_name(name: str) -> str:
    found = lexers.find_lexer_class_for_filename(name)
    return str(found.aliases[0]) if found and found.aliases else ""


@lru_cache(1000)
def _lexer(language: str) -> Callable[[str], Runs] | None:
    try:
        return lexer_of(lexers.find_lexer_class_by_name(language), class_of)
    except ClassNotFound:
        return None


@cache
def class_of(token: Any) -> str:
    return "" if token is None else _CLASSES[token] if token in _CLASSES else class_of(token.parent)
