"""The steps of reading a source that are the same for all: finding its roots, parsing, and giving messages keys."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from exporter.model import POLL, Conversation, Memory, Message, Text, ToolCall
from exporter.sources.common.answers import with_answers
from exporter.sources.common.base import Item, Snapshot, Source
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.notes import Notes, Problem, problem_from
from exporter.sources.common.prose import with_thinking

MAX_NESTING = 64
# What `export dsh --write-instructions` merges into a project's AGENTS.md came from the archive.
_OUR_BLOCK = re.compile(r"\n?^<!-- convexport:begin -->$.*?^<!-- convexport:end -->$\n?", re.MULTILINE | re.DOTALL)


def existing(locations: Iterable[Path], notes: Notes, seen: set[str]) -> list[Path]:
    """The locations that exist, each once however many links lead to it. Adds them to `seen`."""
    roots = []
    for location in locations:
        try:
            os.stat(location)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            notes.add(problem_from(error, str(location)))
            continue
        if (real := os.path.realpath(location)) not in seen:
            seen.add(real)
            roots.append(location)
    return roots


def snapshot(source: Source, item: Item) -> Snapshot:
    return Source.snapshot(source, item) if item.memory else source.snapshot(item)


def read_item(source: Source, item: Item, notes: Notes) -> Iterator[Conversation | Memory]:
    """Straight from the source, without a raw copy."""
    with notes.guard(item.files[0].path if item.files else item.key):
        taken = snapshot(source, item)
        taken.parts.sort(key=lambda part: part.path)
        yield from parse(source, taken, notes)


def parse(source: Source, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation | Memory]:
    """What the snapshot holds. A failure of the source is a problem in `notes`, and what came before it counts."""
    notes.at(snapshot.parts[0].path if snapshot.parts else source.key)
    with notes.guard():
        is_memory = snapshot.facts.get("memory") is True
        for found in _memories(source.key, snapshot) if is_memory else source.parse(snapshot, notes):
            if isinstance(found, Conversation):
                found.messages = with_answers(
                    _keyed([_untangled(one) for one in found.messages if one.blocks or one.kind == POLL])
                )
                found.parser = source.version
                if not found.messages:
                    continue
                for call in (b for m in found.messages for b in m.blocks if isinstance(b, ToolCall)):
                    call.input = _shallow(call.input, MAX_NESTING, notes)
            yield found


def _memories(source: str, snapshot: Snapshot) -> Iterator[Memory]:
    for part in snapshot.parts:
        text = _OUR_BLOCK.sub("", decode_text(part.read()).replace("\r\n", "\n"))
        if text.strip():
            yield Memory(source, part.path, text, snapshot.facts.get("cwd"))


def _untangled(message: Message) -> Message:
    if message.role == "assistant":
        split = (with_thinking(block.text) if isinstance(block, Text) else [block] for block in message.blocks)
        message.blocks = [block for blocks in split for block in blocks]
    return message


def _keyed(messages: list[Message]) -> list[Message]:
    occurrences: Counter[str] = Counter()
    for message in messages:
        base = message.key or f"\0{message.role}\0{message.time}"
        occurrences[base] += 1
        if not message.key:
            message.key = hashlib.sha256(f"{base}\0{occurrences[base]}".encode()).hexdigest()[:12]
        elif occurrences[base] > 1:
            message.key = f"{base}#{occurrences[base]}"
    return messages


def _shallow(value: Any, room: int, notes: Notes) -> Any:
    if not isinstance(value, dict | list):
        return value
    if not room:
        notes.add(Problem(notes.file, None, f"a tool's input is nested deeper than the limit of {MAX_NESTING}"))
        return "[nested too deeply: see the raw copy]"
    if isinstance(value, list):
        return [_shallow(inner, room - 1, notes) for inner in value]
    return {key: _shallow(inner, room - 1, notes) for key, inner in value.items()}
