"""Runs Pygments' lexers faster than Pygments does, with the same tokens.

Pygments tries a state's patterns one by one in Python, some fifty for each token. Here they are joined into one.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from pygments.lexer import RegexLexer
from pygments.token import Error, Whitespace

Tokenizer = Callable[[str], Iterator[tuple[Any, str]]]

_NEEDS_ITS_OWN_GROUPS = re.compile(r"\\[1-9]|\(\?P|\(\?\(")
_LEADING_FLAGS = re.compile(r"\A(?:\(\?[aimsux]+\))+")
_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


@cache
def tokenizer(kind: Any) -> Tokenizer:
    lexer = kind()
    if kind.get_tokens_unprocessed is RegexLexer.get_tokens_unprocessed:
        return _Joined(lexer).tokens
    return lambda text: ((token, value) for _, token, value in lexer.get_tokens_unprocessed(text))


class _Joined:
    def __init__(self, lexer: Any) -> None:
        self._lexer = lexer
        self._states: dict[str, list[tuple[Any, Any]]] = {}

    def tokens(self, text: str) -> Iterator[tuple[Any, str]]:
        position, stack = 0, ["root"]
        groups = self._groups("root")
        while True:
            for match, rules in groups:
                if found := match(text, position):
                    own, action, move = rules[found.lastindex] if isinstance(rules, dict) else rules
                    break
            else:
                if position >= len(text):
                    return
                if text[position] == "\n":
                    stack, groups = ["root"], self._groups("root")
                yield Whitespace if text[position] == "\n" else Error, text[position]
                position += 1
                continue
            if isinstance(action, tuple):  # a token type
                yield action, found[0]
            elif action is not None:
                yield from ((token, value) for _, token, value in action(self._lexer, own(text, position)))
            position = found.end()
            if move is not None:
                _move(stack, move)
                groups = self._groups(stack[-1])

    def _groups(self, state: str) -> list[tuple[Any, Any]]:
        """Pairs of a match function and its rule, or its rules by the number of the group that ends each."""
        if state not in self._states:
            groups: list[tuple[Any, Any]] = []
            waiting: list[Any] = []
            for rule in self._lexer._tokens[state]:
                if _NEEDS_ITS_OWN_GROUPS.search(rule[0].__self__.pattern):
                    groups += [*_join(waiting), (rule[0], rule)]
                    waiting = []
                else:
                    waiting.append(rule)
            self._states[state] = groups + _join(waiting)
        return self._states[state]


def _join(rules: list[Any]) -> list[tuple[Any, Any]]:
    if not rules:
        return []
    by_group, parts, group = {}, [], 0
    for rule in rules:
        pattern = rule[0].__self__
        flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
        line_end = "\n" if "x" in flags else ""  # the pattern may end in a comment
        group += pattern.groups + 1
        by_group[group] = rule
        parts.append(f"(?{flags}:{_LEADING_FLAGS.sub('', pattern.pattern)}{line_end})()")
    return [(re.compile("|".join(parts)).match, by_group)]


def _move(stack: list[str], move: Any) -> None:
    if isinstance(move, int):
        del stack[max(len(stack) + move, 1) :]
        return
    for state in move if isinstance(move, tuple) else (move,):
        if state != "#pop":
            stack.append(stack[-1] if state == "#push" else state)
        elif len(stack) > 1:
            stack.pop()
