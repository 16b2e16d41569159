"""Runs the built-in rules: one pass finds every trigger word, and a rule is tried only where its own stands."""

from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from exporter.redact import arguments, assignments, kingfisher, manifests, places, private_keys, prose, shapes, tokens
from exporter.redact.marks import MARK, OPENING
from exporter.redact.names import holds, is_secret
from exporter.redact.repeats import spreads
from exporter.redact.rule import BLANK, COLOUR, Assignment, Rule, unescape

VERSION = 6
"""Raise it when the rules find more: the next build then cleans what is already archived."""

_NAMED_RULES = {
    "private-key": private_keys.RULES,
    "known-form": tokens.RULES,
    "url": places.URL_RULES,
    "header": places.HEADER_RULES,
    "command": places.COMMAND_RULES,
    "assignment": assignments.RULES,
    "manifest": manifests.RULES,
    "kingfisher": [],
    "shape": shapes.RULES,
    "argument": arguments.RULES,
    "sentence": prose.RULES,
}
"""Archives record these names, so they must not change. Where finds overlap, the earlier rule names the kind."""
_RULES = [(name, rule) for name, rules in _NAMED_RULES.items() for rule in rules]
_KINGFISHER_RANK = [name for name, _ in _RULES].index("shape") - 0.5
_STAND_INS = [("密码", "\x01\x02"), ("密钥", "\x01\x03")]
"""Triggers are sought in ASCII, with one byte for each character."""
_CONTEXTS = {"authorization": "Authorization: ", "cookie": "Cookie: ", "-u": "curl -u ", "--user": "curl -u "}
_Match = tuple[int, int, float, str, str]
"""The start, end, rank, kind and rule of a find that may still overlap others."""


class Find(NamedTuple):
    """A secret in a text."""

    start: int
    end: int
    kind: str
    rule: str
    """The name of the built-in rule that found it."""
    spreads: bool
    """Whether its bare repeats are to be hidden too."""


def find(text: str, field: str = "") -> list[Find]:
    """The secrets in `text`, in order and without overlaps.

    `field` is the key, or the preceding argument, whose value `text` is in a tool's input.
    """
    if len(text) < 4:
        return []
    if ("\x1b" in text or ("\\" in text and "\\u001" in text)) and COLOUR.search(text):
        return _find_in_colours(text, field)
    return _find(text, field)


def _find(text: str, field: str) -> list[Find]:
    if OPENING in text:
        text = MARK.sub(lambda mark: BLANK * len(mark[0]), text)
    if OPENING in field:  # the kind in a mark is no name for the next value
        field = MARK.sub("", field)
    if not field:
        return _scan(text)
    context = _context(field)
    finds = _scan(context + text)
    if context:
        finds = [each._replace(start=max(0, each.start - len(context)), end=each.end - len(context)) for each in finds]
    holder = holds(field)
    if holder and "\n" not in text.strip() and is_secret(holder, field, text.strip()):
        if assignments.is_harmless(Assignment("", field, "=", text.strip(), "", is_quoted=True)):
            return finds
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        kind, rule = (finds[0].kind, finds[0].rule) if finds else (holder.kind, "assignment")
        return [Find(start, end, kind, rule, spreads(text, start, end, kind, rule))]
    return finds


@lru_cache(maxsize=1024)
def _context(field: str) -> str:
    return _CONTEXTS.get(field.lower().removeprefix("proxy-").removeprefix("set-"), "")


@cache
def _triggers() -> tuple[BytesAhoCorasick, list[list[tuple[int, str, Rule]]]]:
    """The automaton, and for each of its words the rules with their ranks and names."""
    rules: dict[bytes, list[tuple[int, str, Rule]]] = {}
    for rank, (name, rule) in enumerate(_RULES):
        for trigger in rule.triggers:
            rules.setdefault(_fold(trigger), []).append((rank, name, rule))
    return BytesAhoCorasick(list(rules), implementation=Implementation.DFA), list(rules.values())


def _fold(text: str) -> bytes:
    if not text.isascii() and "密" in text:
        for word, stand_in in _STAND_INS:
            text = text.replace(word, stand_in)
    return text.encode("ascii", "replace").lower()


def _scan(text: str) -> list[Find]:
    automaton, rules = _triggers()
    hits = automaton.find_matches_as_indexes(_fold(text), True)
    text = unescape(text)
    matches: list[_Match] = [
        (start, end, 0 if known else _KINGFISHER_RANK, kind, "kingfisher")
        for (start, end, kind), known in kingfisher.find(text)
    ]
    resume: dict[int, int] = {}
    for trigger, position, _ in hits:
        for rank, name, rule in rules[trigger]:
            if found := position >= resume.get(rank, 0) and rule.pattern.match(text, position):
                resume[rank] = found.end()
                for start, end, kind in rule.judge(found):
                    matches.append((start, end, rank, kind, name))
                    resume[rank] = max(resume[rank], end)
    return [
        Find(start, end, kind, name, spreads(text, start, end, kind, name))
        for start, end, _, kind, name in _merge(matches)
    ]


def _merge(matches: list[_Match]) -> list[_Match]:
    """Joins those that overlap. The one of the best rank names the result."""
    merged: list[_Match] = []
    for match in sorted(matches):
        if merged and match[0] < merged[-1][1]:
            last = merged[-1]
            best = match if match[2] < last[2] else last
            merged[-1] = last[0], max(last[1], match[1]), *best[2:]
        else:
            merged.append(match)
    return merged


def _find_in_colours(text: str, field: str) -> list[Find]:
    """Colour codes can stand anywhere, even inside a secret that grep has matched a part of."""
    cuts, removed = [], [0]
    for code in COLOUR.finditer(text):
        cuts.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))
    return [
        Find(start + removed[bisect_right(cuts, start)], end + removed[bisect_left(cuts, end)], kind, rule, is_sure)
        for start, end, kind, rule, is_sure in _find(COLOUR.sub("", text), field)
    ]
