"""Runs Pygments' lexers faster than Pygments does, with the same colours.

Pygments tries all of a state's patterns, some fifty for each token. Here only those are tried that can start with the
next character. A lexer that does not colour a trial text the same both ways is left to Pygments.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from pygments.lexer import RegexLexer
from pygments.token import Error, Whitespace

from exporter.site.starts import first_characters

Runs = list[tuple[str, str]]
"""Pairs of a class, empty for plain text, and the text."""
ClassOf = Callable[[Any], str]

_TRIAL = 'if (a < 1.5) { return f("b\\n", [c]); } /* d */ # e\n<p id="f">g</p>\n'
_TABLE_OF_LETTERS = re.compile("[^\x00-\x7f](?:-?[^\x00-\x7f]){200,}")


def lexer_of(kind: Any, class_of: ClassOf) -> Callable[[str], Runs]:
    """A function for text that ends in a newline. Where a lexer drops or rewrites text, so do the runs."""
    lexer = kind()

    def plain(text: str) -> Runs:
        return joined((class_of(token), value) for _, token, value in lexer.get_tokens_unprocessed(text))

    if kind.get_tokens_unprocessed is RegexLexer.get_tokens_unprocessed:
        with suppress(Exception):  # the table of rules is private, and a later Pygments may change it
            narrow, wide = _Quick(lexer, class_of, _for_ascii), _Quick(lexer, class_of, re.compile)
            if narrow.runs(_TRIAL) == plain(_TRIAL):
                return lambda text: (narrow if text.isascii() else wide).runs(text)
    return plain


def joined(pieces: Iterable[tuple[str, str]]) -> Runs:
    runs: Runs = []
    current, gathered = "", ""
    for name, text in pieces:
        if name == current:
            gathered += text
        elif text:
            if gathered:
                runs.append((current, gathered))
            current, gathered = name, text
    return [*runs, (current, gathered)] if gathered else runs


@cache
def _for_ascii(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """Without its list of all letters of Unicode, which `re` goes through at the end of each name."""
    source, count = _TABLE_OF_LETTERS.subn("\x80", pattern.pattern)
    return re.compile(source, pattern.flags) if count else pattern


class _Rules(dict[str, list[Any]]):
    """A state's rules by the next character."""

    def __init__(self, rules: Callable[[], list[Any]], line_start: bool) -> None:
        self._rules, self._line_start = rules, line_start

    def __missing__(self, character: str) -> list[Any]:
        rules = self._rules()
        if character.isascii():
            rules = self[character] = [
                rule for rule in rules if character in first_characters(rule[0].__self__, self._line_start)
            ]
        return rules


class _Quick:
    def __init__(self, lexer: Any, class_of: ClassOf, adapt: Callable[[re.Pattern[str]], re.Pattern[str]]) -> None:
        def both(state: str) -> tuple[_Rules, _Rules]:
            @cache
            def rules() -> list[Any]:  # an action is a token type, which stands here as its class, or a function
                return [
                    (adapt(match.__self__).match, class_of(action) if isinstance(action, tuple) else action, move)
                    for match, action, move in lexer._tokens[state]
                ]

            return _Rules(rules, False), _Rules(rules, True)

        self._lexer, self._class_of = lexer, class_of
        self._states = {state: both(state) for state in lexer._tokens}

    def runs(self, text: str) -> Runs:
        """The run that is being gathered has the class `current`, and reaches from `start` to `position`."""
        runs: Runs = []
        start, position, size, current = 0, 0, len(text), ""
        stack, states = ["root"], self._states
        in_line, at_line_start = states["root"]
        while position < size:
            for match, action, move in (at_line_start if text[position - 1] == "\n" else in_line)[text[position]]:  # noqa: B007
                if found := match(text, position):
                    end = found.end()
                    break
            else:
                end, move = position + 1, -len(stack) if text[position] == "\n" else None
                action = self._class_of(Error if move is None else Whitespace)
            if action != current:
                runs.append((current, text[start:position]))
                if isinstance(action, str):
                    start, current = position, action
                else:
                    start, tokens = end, action(self._lexer, found) if action else ()
                    runs += [(self._class_of(token), value) for _, token, value in tokens]
            position = end
            if move is not None:
                _move(stack, move)
                in_line, at_line_start = states[stack[-1]]
        runs.append((current, text[start:]))
        return joined(runs)


def _move(stack: list[str], move: Any) -> None:
    if isinstance(move, int):
        del stack[max(len(stack) + move, 1) :]
        return
    for state in move if isinstance(move, tuple) else (move,):
        if state != "#pop":
            stack.append(stack[-1] if state == "#push" else state)
        elif len(stack) > 1:
            stack.pop()
