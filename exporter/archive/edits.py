"""Joins what people wrote by hand into two files of one conversation. `base` is the version that both started from."""

from itertools import zip_longest
from typing import Any

from exporter.archive.markdown.pieces import Place, bodies_of, pieces
from exporter.archive.stored import Header, Stored
from exporter.model import Conversation

_ABSENT: Any = object()


def join_front_matter(own: Stored, other: Stored, base: Stored | None) -> list[str]:
    """Gives `own` the added keys and the title of both. Returns the keys that they set differently.

    The other's value of such a key stays, as `other_<key>`.
    """
    clashes: list[str] = []
    for index, (theirs, before) in enumerate(zip_longest(other.parts, base.parts if base else [])):
        part = own.parts[min(index, len(own.parts) - 1)]
        if theirs:
            part.added = _joined_keys(part.added, theirs.added, before.added if before else {}, clashes)
    if isinstance(own.document, Conversation) and isinstance(other.document, Conversation):
        first = own.parts[0]
        first.added = _joined_keys(first.added | _title(own), first.added | _title(other), _title(base), clashes)
        title = first.added.pop("title", None)
        for document in (own.document, other.document):
            document.title, document.own_title = title or document.title, title is not None
    return clashes


def _title(stored: Stored | None) -> Header:
    if stored and isinstance(stored.document, Conversation) and stored.document.own_title:
        return {"title": stored.document.title}
    return {}


def _joined_keys(own: Header, other: Header, base: Header, clashes: list[str]) -> Header:
    joined = own | other
    for key in list(joined):
        ours, theirs, before = (side.get(key, _ABSENT) for side in (own, other, base))
        if ours == before or (ours is _ABSENT and theirs != before):
            joined[key] = theirs
        elif theirs in (ours, before, _ABSENT):
            joined[key] = ours
        elif isinstance(ours, list) and isinstance(theirs, list):
            removed = [v for v in before if v not in ours or v not in theirs] if isinstance(before, list) else []
            joined[key] = [v for v in ours + [v for v in theirs if v not in ours] if v not in removed]
        else:
            spare = f"other_{key}"
            while joined.get(spare, theirs) != theirs:
                spare = f"other_{spare}"
            joined[key], joined[spare] = ours, theirs
            clashes.append(str(key))
    return {key: value for key, value in joined.items() if value is not _ABSENT}


def joined_bodies(own: Stored, other: Stored, base: Stored | None) -> list[str] | None:
    """The bodies of `own`, which is the further along, with the edits of `other`. None if both changed one block."""
    ours, theirs, before = pieces(own.bodies), pieces(other.bodies), pieces(base.bodies if base else [])
    if len(own.parts) < max(len(other.parts), len(base.parts) if base else 0):
        return None
    if _has_cut(own, other, base) or _has_cut(other, own, base):
        return None
    followers: dict[Place, list[Place]] = {}
    for place in theirs:
        if place in ours:
            anchor = followers.setdefault(place, [])
        else:
            anchor.append(place)
    joined = {}
    for place in (each for own_place in ours for each in (own_place, *followers.get(own_place, []))):
        mine, yours, old = ours.get(place), theirs.get(place), before.get(place)
        if mine != yours and old not in (mine, yours):
            return None
        if (text := yours if mine == old else mine) is not None:
            joined[place] = text
    return bodies_of(joined)


def _has_cut(one: Stored, other: Stored, base: Stored | None) -> bool:
    """Whether `one` got, and lacks, a message that `other` has and `base` did not have. Joining would bring it back."""
    if base and one.last_message == base.last_message:
        return False
    keys, last = other.keys, one.last_message.rpartition(" ")[0]
    got = keys[: keys.index(last) + 1] if last in keys else keys
    return bool(set(got).difference(one.keys, base.keys if base else []))
