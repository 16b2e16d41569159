"""Runs Pygments' lexers faster than Pygments does, with the same tokens.

Pygments tries all of a state's patterns, some fifty for each token. Here only those are tried that can start with the
next character.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from pygments.lexer import RegexLexer
from pygments.token import Error, Whitespace

from exporter.site.starts import first_characters

Tokenizer = Callable[[str], Iterator[tuple[Any, str]]]


@cache
def tokenizer(kind: Any) -> Tokenizer:
    lexer = kind()
    if kind.get_tokens_unprocessed is RegexLexer.get_tokens_unprocessed:
        return _Quick(lexer).tokens
    return lambda text: ((token, value) for _, token, value in lexer.get_tokens_unprocessed(text))


class _Rules(dict[str, list[Any]]):
    """A state's rules by the next character, or by the empty string at the end of the text."""

    def __init__(self, rules: list[Any]) -> None:
        self._rules = rules

    def __missing__(self, character: str) -> list[Any]:
        if character and character.isascii():
            self[character] = [rule for rule in self._rules if character in _starts(rule[0].__self__)]
        return self.get(character, self._rules)


@cache
def _starts(pattern: re.Pattern[str]) -> frozenset[str]:
    return first_characters(pattern)


class _Quick:
    def __init__(self, lexer: Any) -> None:
        self._lexer = lexer
        self._states = {state: _Rules(rules) for state, rules in lexer._tokens.items()}

    def tokens(self, text: str) -> Iterator[tuple[Any, str]]:
        position, stack, states = 0, ["root"], self._states
        rules = states["root"]
        while True:
            for match, action, move in rules[text[position : position + 1]]:
                if found := match(text, position):
                    if isinstance(action, tuple):  # a token type
                        yield action, found[0]
                    elif action is not None:
                        for _, token, value in action(self._lexer, found):
                            yield token, value
                    position = found.end()
                    if move is not None:
                        _move(stack, move)
                        rules = states[stack[-1]]
                    break
            else:
                if position >= len(text):
                    return
                if text[position] == "\n":
                    stack, rules = ["root"], states["root"]
                yield Whitespace if text[position] == "\n" else Error, text[position]
                position += 1


def _move(stack: list[str], move: Any) -> None:
    if isinstance(move, int):
        del stack[max(len(stack) + move, 1) :]
        return
    for state in move if isinstance(move, tuple) else (move,):
        if state != "#pop":
            stack.append(stack[-1] if state == "#push" else state)
        elif len(stack) > 1:
            stack.pop()
