"""A session's state: read from a plain file, or replayed from the log of patches that VS Code 1.109 began."""

from typing import Any

from msgspec import Struct

from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.editors import STATE, listed_chat
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp
from exporter.sources.common.torn import read_list

_WHOLE, _SET, _PUSH, _DELETE = range(4)


class ChatState(Struct):
    path: str
    state: Json
    history: list[tuple[Json, bool]]
    """Every request that the session ever had, in order, and whether it was rewound."""


def furthest(parts: list[Part], notes: Notes) -> ChatState | None:
    """The copy that went furthest. VS Code copies chats when a folder is opened, and leaves the originals."""
    copies: dict[str, ChatState] = {}
    for part in sorted(parts, key=lambda part: not part.path.endswith(".jsonl")):
        stem = part.path.rpartition(".")[0]
        if stem not in copies:  # beside a log, the plain file is the stale one
            with notes.guard(part.path):
                if (session := _read(part, notes)).history:
                    copies[stem] = session
    return max(copies.values(), key=_progress, default=None)


def _progress(session: ChatState) -> tuple[str, int, int, bool]:
    last = max(timestamp(request.get("timestamp")) or "" for request, _ in session.history)
    parts = len(dig_objects(session.history[-1][0], "response"))
    return last, len(session.history), parts, STATE not in session.path


def _read(part: Part, notes: Notes) -> ChatState:
    if part.name.startswith(STATE):
        state = listed_chat(part, notes)
    elif part.path.endswith(".jsonl"):
        return _replay(part, notes)
    else:
        state = read_list(part, notes, "requests")[0]
    if state and "requests" not in state and "sessionId" not in state:
        notes.problem("the file is not a chat in a known layout", kind="unknown version")
    return ChatState(part.path, state, [(request, False) for request in notes.mappings(state, "requests")])


def _replay(part: Part, notes: Notes) -> ChatState:
    state: Json = {"requests": []}  # the first line can be missing
    ever: dict[object, Json] = {}
    for patch in records(part, notes):
        kind, path = patch.get("kind"), notes.items(patch, "k")
        if kind == _WHOLE:
            state = notes.mapping(patch, "v") or state
        elif kind not in (_SET, _PUSH, _DELETE):
            notes.unknown("patch", kind)
        elif path:
            try:
                _apply(state, path, patch)
            except (LookupError, TypeError, AttributeError):
                notes.problem("this line changes a part of the chat that does not exist")
        if kind == _WHOLE or (path[:1] == ["requests"] and len(path) <= 2):
            added = patch.get("v") if kind == _PUSH else state.get("requests")
            ever.update((_name(request), request) for request in dig_objects(added))
    notes.at(part.path)
    live = {_name(request): request for request in notes.mappings(state, "requests")}
    return ChatState(part.path, state, [(request, name not in live) for name, request in (ever | live).items()])


def _name(request: Json) -> object:
    return dig_text(request, "requestId") or id(request)


def _apply(state: Json, path: list[Any], patch: Json) -> None:
    holder: Any = state
    for step in path[:-1]:
        holder = holder[step]
    last = path[-1]
    if patch["kind"] == _PUSH:
        if isinstance(holder, dict) and holder.get(last) is None:
            holder[last] = []
        added = patch.get("v") or []
        if not isinstance(added, list) or not isinstance(holder[last], list):
            raise TypeError(last)
        # `i` cuts the list: a reply that streams is sent again from its first changed part.
        if patch.get("i") is not None:
            del holder[last][patch["i"] :]
        holder[last] += added
    elif isinstance(holder, list) and last == len(holder):
        holder.append(patch.get("v"))
    else:
        holder[last] = patch.get("v") if patch["kind"] == _SET else None
