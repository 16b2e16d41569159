"""Runs the built-in rules: one pass finds every trigger word, and a rule is tried only where its own stands."""

import re
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from exporter.redact import arguments, assignments, kingfisher, places, private_keys, prose, shapes, tokens
from exporter.redact.marks import MARK, OPENING
from exporter.redact.names import holds, is_secret
from exporter.redact.rule import BLANK, Rule
from exporter.redact.rule import Span as Span

VERSION = 5
"""Raise it when the rules find more: the next build then cleans what is already archived."""

_SURE = [*private_keys.RULES, *tokens.RULES, *places.RULES, *assignments.RULES]
_RULES = [*_SURE, *shapes.RULES, *arguments.RULES, *prose.RULES]
"""Where finds overlap, the earlier rule names the kind. Kingfisher's come after the sure ones."""
_COLOUR = re.compile(r"(?:\x1b|\\u001[bB])\[[0-9;]{0,40}[mK]")
_ESCAPE = re.compile(r"\\(?:\\?[nr]|t)")
_UNESCAPED = {"\\\\n": "\r\r\n", "\\n": "\r\n", "\\\\r": "\r\r\r", "\\r": "\r\r", "\\t": "\t\t"}
"""Each keeps its length, so that positions stay true."""
_STAND_INS = [("密码", "\x01\x02"), ("密钥", "\x01\x03")]
"""Triggers are sought in ASCII, with one byte for each character."""
_CONTEXTS = {"authorization": "Authorization: ", "cookie": "Cookie: ", "-u": "curl -u ", "--user": "curl -u "}
_Find = tuple[int, int, float, str]
"""Start, end, rank and kind."""


def find(text: str, field: str = "") -> list[Span]:
    """The secrets in `text`, in order and without overlaps.

    `field` is the key, or the preceding argument, whose value `text` is in a tool's input.
    """
    if len(text) < 4:
        return []
    if ("\x1b" in text or ("\\" in text and "\\u001" in text)) and _COLOUR.search(text):
        return _find_in_colours(text, field)
    return _find(text, field)


def _find(text: str, field: str) -> list[Span]:
    if OPENING in text:
        text = MARK.sub(lambda mark: BLANK * len(mark[0]), text)
    if OPENING in field:  # the kind in a mark is no name for the next value
        field = MARK.sub("", field)
    if not field:
        return _scan(text)
    context = _context(field)
    spans = _scan(context + text)
    if context:
        spans = [(max(0, start - len(context)), end - len(context), kind) for start, end, kind in spans]
    holder = holds(field)
    if holder and "\n" not in text.strip() and is_secret(holder, field, text.strip()):
        return [(len(text) - len(text.lstrip()), len(text.rstrip()), spans[0][2] if spans else holder.kind)]
    return spans


@lru_cache(maxsize=1024)
def _context(field: str) -> str:
    return _CONTEXTS.get(field.lower().removeprefix("proxy-").removeprefix("set-"), "")


@cache
def _triggers() -> tuple[BytesAhoCorasick, list[list[tuple[int, Rule]]]]:
    """The automaton, and for each of its words the rules with their ranks."""
    rules: dict[bytes, list[tuple[int, Rule]]] = {}
    for rank, rule in enumerate(_RULES):
        for trigger in rule.triggers:
            rules.setdefault(_fold(trigger), []).append((rank, rule))
    return BytesAhoCorasick(list(rules), implementation=Implementation.DFA), list(rules.values())


def _fold(text: str) -> bytes:
    if not text.isascii() and "密" in text:
        for word, stand_in in _STAND_INS:
            text = text.replace(word, stand_in)
    return text.encode("ascii", "replace").lower()


def _scan(text: str) -> list[Span]:
    automaton, rules = _triggers()
    hits = automaton.find_matches_as_indexes(_fold(text), True)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: _UNESCAPED[escape[0]], text)
    finds: list[_Find] = [
        (start, end, 0 if known else len(_SURE) - 0.5, kind) for (start, end, kind), known in kingfisher.find(text)
    ]
    resume: dict[int, int] = {}
    for trigger, position, _ in hits:
        for rank, rule in rules[trigger]:
            if found := position >= resume.get(rank, 0) and rule.pattern.match(text, position):
                resume[rank] = found.end()
                for start, end, kind in rule.judge(found):
                    finds.append((start, end, rank, kind))
                    resume[rank] = max(resume[rank], end)
    return _merge(finds) if finds else []


def _merge(finds: list[_Find]) -> list[Span]:
    spans: list[Span] = []
    best = 0.0
    for start, end, rank, kind in sorted(finds):
        if spans and start < spans[-1][1]:
            first, last, other = spans[-1]
            spans[-1] = first, max(last, end), kind if rank < best else other
            best = min(best, rank)
        else:
            spans.append((start, end, kind))
            best = rank
    return spans


def _find_in_colours(text: str, field: str) -> list[Span]:
    """Colour codes can stand anywhere, even inside a secret that grep has matched a part of."""
    cuts, removed = [], [0]
    for code in _COLOUR.finditer(text):
        cuts.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))
    return [
        (start + removed[bisect_right(cuts, start)], end + removed[bisect_left(cuts, end)], kind)
        for start, end, kind in _find(_COLOUR.sub("", text), field)
    ]
