"""Code as runs of text, each with the class that colours it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pygments import lexers
from pygments.lexer import Lexer
from pygments.token import Comment, Generic, Keyword, Literal, Name, Operator, String
from pygments.util import ClassNotFound

from exporter.site.runs import Runs, joined

_LONGEST, _LONGEST_LINE = 40_000, 2000  # beyond these it is generated code, on which some lexers take minutes
_SHORT = 800
_MOST_REPEATS = 150
_TOKEN = re.compile(r"\w+|\S|\n")
_TO_LAST_SECTION = re.compile(r".*\n\n(?=\S)", re.DOTALL)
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
    language = language.lower()
    if not language or lines == 0 or _lexer(language) is None:
        return [("", code)]
    rows = code[:_LONGEST].split("\n", lines or -1)[:lines]
    head = "\n".join(rows)
    if len(head) > _LONGEST_LINE and max(map(len, rows)) > _LONGEST_LINE:
        return [("", code)]
    *runs, (name, last) = (_remembered if len(head) <= _LONGEST_LINE else _coloured)(head + "\n", language)
    return runs + [run for run in ((name, last[:-1]), ("", code[len(head) :])) if run[1]]


def _coloured(text: str, language: str) -> Runs:
    """Of whole lines. Space between two runs of one colour joins them, which saves a tag."""
    runs: Runs = []
    for piece, is_tame in _pieces(text):
        for name, part in _lexed(piece, language) if is_tame else [("", piece)]:
            if name and len(runs) > 1 and runs[-2][0] == name and runs[-1][1].isspace():
                runs[-2:] = [(name, runs[-2][1] + runs[-1][1] + part)]
            else:
                runs.append((name, part))
    return runs


_remembered = lru_cache(2000)(_coloured)  # agents read the same files, and run the same commands, again and again


def _lexed(text: str, language: str) -> Runs:
    """A few lexers rewrite their input or fail on it, and the text matters more than its colour."""
    lexer = _lexer(language)
    try:
        tokens = lexer.get_tokens_unprocessed(text) if lexer else ()
        runs = joined([(class_of(token), value) for _, token, value in tokens])
    except Exception:
        runs = []
    return runs if "".join([part for _, part in runs]) == text else [("", text)]


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Whole lines in which no word or sign stands too often; with False, one line in which it does.

    From each comment or string that is never closed, a lexer seeks the end through all that it was given. Whatever
    opens one in the language at hand, a piece has only so many, and so the time stays in step with the size.
    """
    start = 0
    while (limit := _first_excess(text, start)) is not None:
        section = _TO_LAST_SECTION.match(text, start, limit)
        end = section.end() if section else text.rfind("\n", start, limit) + 1
        is_tame = end > start
        end = end if is_tame else text.index("\n", limit) + 1
        yield text[start:end], is_tame
        start = end
    if start < len(text):
        yield text[start:], True


def _first_excess(text: str, start: int) -> int | None:
    if len(text) - start <= _SHORT:
        return None
    counts: defaultdict[str, int] = defaultdict(int)
    for token in _TOKEN.finditer(text, start):
        counts[token[0]] += 1
        if counts[token[0]] > _MOST_REPEATS:
            return token.start()
    return None


def language_of(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return _language_of_name("file." + name.rpartition(".")[2].lower() if "." in name else name)


@lru_cache(1000)
def _language_of_name(name: str) -> str:
    found = lexers.find_lexer_class_for_filename(name)
    return str(found.aliases[0]) if found and found.aliases else ""


@lru_cache(1000)
def _lexer(language: str) -> Lexer | None:
    try:
        return lexers.get_lexer_by_name(language)
    except ClassNotFound:
        return None


@cache
def class_of(token: Any) -> str:
    return "" if token is None else _CLASSES[token] if token in _CLASSES else class_of(token.parent)
