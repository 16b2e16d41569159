"""Puts a thread's files together: twins of one rollout, and the segments that editing an earlier prompt starts."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse

from zstandard import ZstdError

from exporter.model import Conversation, Message, conversation_id
from exporter.sources.codex import forks
from exporter.sources.codex.header import Cut, Header, Inheritance, read_header
from exporter.sources.codex.rollout import SOURCE_KEY, ids_in_name, lines
from exporter.sources.codex.thread import Thread
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.jsonl import unpacked
from exporter.sources.common.notes import Notes, SourceError

Segment = tuple[Header, Part]

_STEP = 1 << 20


def parse(snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    twins: dict[str, list[Part]] = {}
    for part in filterfalse(forks.is_base, snapshot.parts):
        twins.setdefault("save" if part.name.endswith(".json") else ids_in_name(part.name)[1], []).append(part)
    for copies in twins.values():
        if len(copies) > 1:
            copies.sort(key=_size, reverse=True)
    segments = _in_order([(read_header(copies[0], notes), copies[0]) for copies in twins.values()])
    if not segments:
        return
    thread = _read(segments, forks.oldest_first(snapshot.parts), notes)
    messages = thread.finish()
    for fullest, *others in twins.values():
        for part in others:
            if not part.name.endswith(".json") and not _starts_with(fullest, part):
                messages += _missing(messages, _read([(read_header(part, notes), part)], [], notes).finish())
    if all(message.role == "event" and message.kind != "plan" for message in messages):
        return

    header = segments[0][0]
    conversation = Conversation(
        SOURCE_KEY,
        snapshot.facts.get("id") or header.thread,
        messages,
        title=snapshot.facts.get("title") or thread.title or header.details.get("agent_path", "").rpartition("/")[2],
        cwd=header.cwd or thread.cwd,
        git_branch=header.git_branch,
        git_remote=header.git_remote,
        started=None if messages[0].time else header.started,
        details=header.details | ({"imported": "from another agent"} if thread.imported else {}),
    )
    if parent := header.parent or (header.is_agent and header.forked_from):
        conversation.parent = conversation_id(SOURCE_KEY, parent)
    elif header.forked_from:
        conversation.forked_from = conversation_id(SOURCE_KEY, header.forked_from)
    elif header.imported_from:
        conversation.forked_from = header.imported_from
    yield conversation


def _in_order(segments: list[Segment]) -> list[Segment]:
    """As they were written, and each after the one that it continues whatever the clock said."""
    waiting = sorted(segments, key=lambda s: (s[0].rollout != s[0].thread, s[0].written, s[1].name))
    ordered = []
    while waiting:
        unread = {header.rollout for header, _ in waiting}
        ready = next((s for s in waiting if not (s[0].base and s[0].base.rollout in unread)), waiting[0])
        waiting.remove(ready)
        ordered.append(ready)
    return ordered


def _read(segments: list[Segment], inherited: list[Part], notes: Notes) -> Thread:
    """Every segment whole, so that a new one only appends. What the last one does not build on is rewound."""
    headers = {header.rollout: header for header, _ in segments}
    cuts: dict[str, Cut | None] = {segments[-1][0].rollout: None}
    base = segments[-1][0].base
    while base and base.rollout in headers and base.rollout not in cuts:
        cuts[base.rollout], base = base, headers[base.rollout].base
    origin = segments[0][0].base
    is_whole = base is None or (origin is not None and base.rollout == origin.rollout)

    thread = Thread(segments[0][0].is_agent, notes)
    for part in inherited:
        for line in lines(part, notes):
            with notes.guard():
                thread.add(line, inherited=True)
    thread.title = ""
    for header, part in segments:
        first = thread.end_turn()
        with notes.guard(part.path):
            kept = _read_segment(thread, header, part, cuts.get(header.rollout), notes)
            if header.rollout not in cuts and is_whole:
                kept = first
            if kept is not None:
                thread.rewind_to(kept)
    return thread


def _read_segment(thread: Thread, header: Header, part: Part, cut: Cut | None, notes: Notes) -> int | None:
    """Returns how many messages stand before the cut; None if nothing follows it."""
    inheritance = Inheritance(header)
    by_offset = by_ordinal = past_offset = None
    for line in lines(part, notes):
        with notes.guard():
            if cut and by_offset is None:
                if line.offset == cut.offset:
                    by_offset = thread.end_turn()
                if past_offset is None and cut.offset is not None and line.offset > cut.offset:
                    past_offset = thread.count()
                if by_ordinal is None and None not in (cut.ordinal, line.ordinal) and line.ordinal == cut.ordinal:
                    by_ordinal = thread.count()
            thread.add(line, inherited=inheritance.covers(line))
    # Ordinals can repeat, so they count only where the offset fits no line: the file was rewritten since.
    if by_offset is not None or (cut and by_ordinal is not None and _size(part) == cut.offset):
        return by_offset
    return past_offset if by_ordinal is None else by_ordinal


def _missing(messages: list[Message], candidates: list[Message]) -> list[Message]:
    known = {message.key for message in messages}
    return [message for message in candidates if message.key not in known]


def _size(part: Part) -> int:
    """Unpacked, and as far as it can be read: a compressed twin may be half written."""
    size = 0
    with suppress(OSError, ZstdError, SourceError), unpacked(part) as stream:
        while piece := stream.read(_STEP):
            size += len(piece)
    return size


def _starts_with(longer: Part, shorter: Part) -> bool:
    with suppress(OSError, ZstdError, SourceError), unpacked(longer) as whole, unpacked(shorter) as start:
        while piece := start.read(_STEP):
            if whole.read(len(piece)) != piece:
                return False
    return True
