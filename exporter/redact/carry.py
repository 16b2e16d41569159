"""Keeps hidden what is hidden: a new reading of a source gets the marks that the archived text already has.

The rule that made a mark may be another machine's, and unknown here. So what it hid is learnt by laying the marked
text beside the new one.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from exporter.model import Conversation, Memory, messages_of
from exporter.redact.document import DISTINCTIVE, hiding
from exporter.redact.marks import MARK, OPENING
from exporter.redact.walk import RewriteAsset, rewrite_facts, rewrite_message

Document = Conversation | Memory
Slot = tuple[str, str]
"""A message's key and a field's name."""

_CONTEXT = 24
_SHORTEST = 6
"""A shorter secret is hidden only where it stood, since elsewhere it would be part of other words."""
_LONGEST = 8000
_MOST_LINES = 100
_GUESSES = {"[REDACTED:password]", "[REDACTED:token]", "[REDACTED:api-key]"}
"""The marks of rules that go by a name. A literal's mark is never one of them."""


class Carried(NamedTuple):
    secrets: dict[str, str]
    """What was learnt: each hidden text with its mark."""
    changed: bool
    """Also by a mark over a text that is too short to be among the `secrets`."""


def carry_marks(old: Document, new: Document, allows: Callable[[str], bool], asset: RewriteAsset | None) -> Carried:
    """Both change in place: `new` gains marks, and `old` loses those of false alarms that are now allowed."""
    archived = _texts(old, asset)
    marked = [(slot, text) for slot, texts in archived.items() for text in texts if OPENING in text]
    if not marked:
        return Carried({}, changed=False)
    fresh = _texts(new, asset)
    everything = [text for texts in fresh.values() for text in texts]
    resolved: dict[str, str] = {}
    allowed: dict[tuple[Slot, str], str] = {}
    secrets: dict[str, str] = {}
    unplaced: set[str] = set()
    for slot, text in marked:
        if text in fresh.get(slot, ()):
            continue
        changed = [other for other in fresh.get(slot, ()) if other not in archived[slot]]
        for candidate in sorted(changed, key=resolved.__contains__):
            if aligned := _align(text, candidate):
                hidden, rest = aligned
                marks = [found[0] for found in MARK.finditer(text)]
                kept = [secret if allows(secret) else mark for secret, mark in zip(hidden, marks, strict=True)]
                resolved[candidate] = "".join(map(str.__add__, MARK.split(text)[::2], [*kept, ""])) + rest
                if kept != marks:
                    allowed[slot, text] = resolved[candidate].removesuffix(rest)
                secrets.update(zip(hidden, kept, strict=True))
                break
        else:
            secrets.update(_by_context(text, changed, everything, allows))
            unplaced.update(found[0] for found in MARK.finditer(text))
    spread = {secret: mark for secret, mark in secrets.items() if len(secret) >= _SHORTEST and OPENING not in secret}
    confined = {
        secret: _after_the_same_words(secret, mark, [text for _, text in marked])
        for secret, mark in spread.items()
        if mark in _GUESSES - unplaced and not DISTINCTIVE.fullmatch(secret) and _is_shown(secret, archived, fresh)
    }
    hide = hiding({secret: mark for secret, mark in spread.items() if secret not in confined})

    def change(key: str, text: str, field: str) -> str:
        text = hide(allowed.get(((key, field), text)) or resolved.get(text, text), field)
        for secret, pattern in confined.items():
            if secret in text:
                text = pattern.sub(spread[secret], text)
        return text

    if resolved or spread:
        _rewrite(old, change, asset)
        _rewrite(new, change, asset)
    return Carried(spread, changed=bool(resolved or spread))


def _is_shown(secret: str, archived: dict[Slot, list[str]], fresh: dict[Slot, list[str]]) -> bool:
    """Whether the archive has it bare, in a text straight from the source. Then no rule hides it everywhere."""
    return any(secret in text and text in fresh.get(slot, ()) for slot, texts in archived.items() for text in texts)


def _after_the_same_words(secret: str, mark: str, marked: list[str]) -> re.Pattern[str]:
    """Finds it where a later message repeats the words that stand before such a mark."""
    befores = {
        piece.rpartition("\n")[2][-_CONTEXT // 2 :].lstrip() for text in marked for piece in text.split(mark)[:-1]
    }
    places = "|".join(f"(?<={re.escape(before)})" for before in sorted(befores) if before) or "(?!)"
    return re.compile(rf"(?:{places}){re.escape(secret)}(?![\w/])")


def _rewrite(document: Document, change: Callable[[str, str, str], str], asset: RewriteAsset | None) -> None:
    """`change` gets the key of the message first; the document's own texts have the empty key."""
    rewrite_facts(document, partial(change, ""))
    for message in messages_of(document):
        rewrite_message(message, partial(change, message.key), asset)


def _texts(document: Document, asset: RewriteAsset | None) -> dict[Slot, list[str]]:
    found: dict[Slot, list[str]] = {}

    def note(key: str, text: str, field: str) -> str:
        found.setdefault((key, field), []).append(text)
        return text

    _rewrite(document, note, asset)
    return found


def _align(marked: str, text: str) -> tuple[list[str], str] | None:
    """What stands in `text` at each mark, and what `text` has gained at its end."""
    first, *pieces = MARK.split(marked)[::2]
    if not pieces or not text.startswith(first):
        return None
    position, hidden, kinds = len(first), [], MARK.findall(marked)
    for number, piece in enumerate(pieces, 1):
        own_mark = MARK.match(text, position)
        if own_mark and text.startswith(piece, own_mark.end()):
            end = own_mark.end()
        else:
            end = _end_of_secret(
                text, position, piece, last=number == len(pieces), lines=kinds[number - 1] == "private-key"
            )
        if end <= position:
            return None
        hidden.append(text[position:end])
        position = end + len(piece)
    return hidden, text[position:]


def _end_of_secret(text: str, start: int, following: str, last: bool, lines: bool) -> int:
    """A secret ends with its line, unless it is of a kind that has several or the text after it proves that it does."""
    line_end = len(text) if lines or "\n" not in text[start:] else text.index("\n", start)
    if not following:
        return line_end if last else start + 1
    if last and text.endswith(following) and len(text) - len(following) <= line_end:
        return len(text) - len(following)
    end = text.find(following, start + 1)
    if end > line_end and len(following.strip()) < _SHORTEST:
        return -1
    return end if end <= line_end or text.count("\n", start, end) <= _MOST_LINES else -1


def _by_context(marked: str, near: list[str], everything: list[str], allows: Callable[[str], bool]) -> dict[str, str]:
    """For text that an edit or a newer parser has changed: what stands between the words around each mark."""
    pieces, found = MARK.split(marked)[::2], {}
    for index, mark in enumerate(MARK.finditer(marked)):
        left, right = pieces[index].rpartition("\n")[2], pieces[index + 1].partition("\n")[0]
        left, right = left[-_CONTEXT:], right[:_CONTEXT]
        attempts = [(left, right, rf"[^\n]{{1,{_LONGEST}}}?")] if left and right else []
        attempts += [(left, "", r"\S+"), ("", right, r"(?<!\S)\S+?")]  # the edit may have touched one side
        for before, after, between in attempts:
            if len((before + after).strip()) < 4:
                continue
            pattern = re.compile(f"{re.escape(before)}({between}){re.escape(after)}")
            texts = near or (everything if len(before + after) >= 12 else [])
            matches = [m[1] for text in texts if before in text and after in text for m in pattern.finditer(text)]
            if matches:
                if not any(OPENING in match for match in matches):
                    found.update({match: mark[0] for match in matches if not allows(match)})
                break
    return found
