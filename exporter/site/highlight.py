"""Code as runs of text, each with the class that colours it."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from pygments import lexers
from pygments.token import Comment, Generic, Keyword, Literal, Name, Operator, String
from pygments.util import ClassNotFound

from exporter.site.lexing import Tokenizer, tokenizer

Runs = list[tuple[str, str]]
"""Pairs of a class, empty for plain text, and the text."""

_LONGEST, _LONGEST_LINE = 40_000, 2000  # beyond these it is generated code, on which some lexers take minutes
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
    tokenize = _tokenizer(language.lower()) if language and lines != 0 else None
    if tokenize is None:
        return [("", code)]
    rows = code[:_LONGEST].split("\n")[:lines]
    if max(map(len, rows)) > _LONGEST_LINE:
        return [("", code)]
    head = "\n".join(rows)
    # Lexers expect a last newline. A few rewrite their input or fail on it, and the text matters more than its colour.
    try:
        runs = joined(tokenize(head + "\n"), _class)
    except Exception:
        runs = []
    if "".join(text for _, text in runs) != head + "\n":
        return [("", code)]
    runs[-1] = runs[-1][0], runs[-1][1][:-1]
    return [run for run in (*runs, ("", code[len(head) :])) if run[1]]


def joined(pieces: Iterable[tuple[Any, str]], class_of: Callable[[Any], str] = str) -> Runs:
    runs: Runs = []
    current = ""
    texts: list[str] = []
    for kind, text in pieces:
        if (name := class_of(kind)) != current:
            if texts:
                runs.append((current, "".join(texts)))
            current, texts = name, []
        texts.append(text)
    return [*runs, (current, "".join(texts))] if texts else runs


def language_of(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return _language_of_name("file." + name.rpartition(".")[2].lower() if "." in name else name)


@lru_cache(1000)
def _language_of_name(name: str) -> str:
    found = lexers.find_lexer_class_for_filename(name)
    return str(found.aliases[0]) if found and found.aliases else ""


@lru_cache(1000)
def _tokenizer(language: str) -> Tokenizer | None:
    try:
        return tokenizer(lexers.find_lexer_class_by_name(language))
    except ClassNotFound:
        return None


@cache
def _class(token: Any) -> str:
    return "" if token is None else _CLASSES[token] if token in _CLASSES else _class(token.parent)
