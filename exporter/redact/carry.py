"""Keeps hidden what is hidden: a new reading of a source gets the marks that the archived text already has.

The rule that made a mark may be another machine's, and unknown here, so a missing rule never lifts a mark. Only
`redact.allow` and a mended rule do.
"""

import re
from collections.abc import Callable, Container
from typing import NamedTuple

from exporter.model import Conversation, Memory
from exporter.redact.alignment import CONTEXT, SHORTEST, Place, Slot, Texts, Trace, has_marks, texts_of, traces
from exporter.redact.document import hiding
from exporter.redact.marks import BY_NAME, DISTINCTIVE, LITERAL_KIND, OPENING, OWN_RULES, Makers, kind_of
from exporter.redact.mends import is_mended
from exporter.redact.walk import RewriteAsset, rewrite_by_message

Document = Conversation | Memory


class Carried(NamedTuple):
    secrets: dict[str, str] = {}
    """What was learnt: each hidden text with its mark."""
    lifted: dict[str, str] = {}
    """The false alarms that came back, each with the mark that it had."""
    makers: Makers = {}
    """Of the archived marks that stay although the new reading did not have them."""
    changed: bool = False
    """Whether any mark stays that the new reading did not have, also over a text too short for `secrets`."""


def carry_marks(
    old: Document, new: Document, allows: Callable[[str], bool], asset: RewriteAsset | None, found: Container[str] = ()
) -> Carried:
    """Both change in place: `new` gains marks, and `old` loses those of false alarms.

    `found` has the texts that today's rules have hidden somewhere in `new`.
    """
    archived = texts_of(old, asset)
    if not has_marks(archived):
        return Carried()
    fresh = texts_of(new, asset)
    traced = traces(archived, fresh)
    lifted = false_alarms(traced, old.hidden_by, allows, found)
    read_anew = [trace for trace in traced if not trace.is_of_project]
    staying = [(mark, places) for trace in read_anew for mark, places in _staying(trace, lifted)]
    learnt = {place.secret: mark for mark, places in staying for place in places if OPENING not in place.secret}
    spread = {secret: mark for secret, mark in learnt.items() if len(secret) >= SHORTEST}
    marked = [text for texts in archived.values() for text in texts if OPENING in text]
    by_hand = {mark for trace in traced if trace.plain is None for mark in trace.marks}
    confined = {
        secret: _after_the_same_words(secret, mark, marked)
        for secret, mark in spread.items()
        if _is_a_guess(secret, kind_of(mark), old.hidden_by, mark in by_hand) and _is_shown(secret, archived, fresh)
    }
    hide = hiding({secret: mark for secret, mark in spread.items() if secret not in confined})
    resolved: dict[tuple[Slot, str], str] = {}
    anywhere: dict[str, str] = {}
    for trace in traced:
        if trace.plain is not None:
            resolved[trace.slot, trace.marked] = text = without_false_marks(trace, lifted)
            resolved[trace.slot, trace.plain] = anywhere[trace.plain] = text + trace.rest

    def change(key: str, text: str, field: str) -> str:
        text = hide(resolved.get(((key, field), text)) or anywhere.get(text, text), field)
        for secret, pattern in confined.items():
            if secret in text:
                text = pattern.sub(spread[secret], text)
        return text

    if resolved or spread:
        rewrite_by_message(old, change, asset)
        rewrite_by_message(new, change, asset)
    kinds = {kind_of(mark) for mark, _ in staying}
    makers = {kind: rules for kind, rules in old.hidden_by.items() if kind in kinds}
    return Carried(spread, lifted, makers, changed=any(places for _, places in staying))


def false_alarms(
    traced: list[Trace], makers: Makers, allows: Callable[[str], bool], found: Container[str] = ()
) -> dict[str, str]:
    """The hidden texts that may come back, each with its mark."""
    standing: dict[tuple[str, str], list[Place]] = {}
    for trace in traced:
        for mark, places in zip(trace.marks, trace.behind, strict=True):
            for place in places:
                if OPENING not in place.secret:
                    standing.setdefault((place.secret, mark), []).append(place)
    lifted, kept = {}, set()
    for (secret, mark), places in standing.items():
        kind = kind_of(mark)
        if allows(secret) or (secret not in found and is_mended(kind, makers.get(kind, []), places)):
            lifted[secret] = mark
        elif kind not in BY_NAME or not OWN_RULES.isdisjoint(makers.get(kind, [])):
            kept.add(secret)
    return {secret: mark for secret, mark in lifted.items() if secret not in kept}


def without_false_marks(trace: Trace, lifted: Container[str]) -> str:
    """The archived text of a trace that has a `plain` form."""
    pairs = zip(trace.marks, trace.behind, strict=True)
    return trace.filled([place.secret if place.secret in lifted else mark for mark, (place,) in pairs])


def _staying(trace: Trace, lifted: Container[str]) -> list[tuple[str, list[Place]]]:
    """Its marks that are neither lifted nor in the new reading too, each with the places that are known of it."""
    staying = []
    for mark, places in zip(trace.marks, trace.behind, strict=True):
        left = [place for place in places if place.secret not in lifted and mark not in place.secret]
        if left or not places:
            staying.append((mark, left))
    return staying


def _is_a_guess(secret: str, kind: str, makers: Makers, by_hand: bool) -> bool:
    """Whether only the name before it spoke for hiding it. The user's word counts for more."""
    if kind not in BY_NAME:
        return False
    if kind in makers and OWN_RULES.isdisjoint(makers[kind]):
        return True
    return kind != LITERAL_KIND and not by_hand and not DISTINCTIVE.fullmatch(secret)


def _is_shown(secret: str, archived: Texts, fresh: Texts) -> bool:
    """Whether the archive has it bare, in a text that the source has too. Then no rule hides it everywhere."""
    return any(
        any(secret in text for text in texts) and any(secret in text for text in fresh.get(slot, ()))
        for slot, texts in archived.items()
    )


def _after_the_same_words(secret: str, mark: str, marked: list[str]) -> re.Pattern[str]:
    """Finds it where a later message repeats the words that stand before such a mark."""
    befores = {
        piece.rpartition("\n")[2][-CONTEXT // 2 :].lstrip() for text in marked for piece in text.split(mark)[:-1]
    }
    places = "|".join(f"(?<={re.escape(before)})" for before in sorted(befores) if before) or "(?!)"
    return re.compile(rf"(?:{places}){re.escape(secret)}(?![\w/])")
