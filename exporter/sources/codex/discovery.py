"""Groups rollout files by thread, and finds each thread's title."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from msgspec import json

from exporter.sources.codex import forks
from exporter.sources.codex.rollout import ids_in_name
from exporter.sources.common.base import Item, Part, memory_items
from exporter.sources.common.dig import dig_list
from exporter.sources.common.editors import recall_state
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import document, records
from exporter.sources.common.notes import Notes
from exporter.sources.common.stores import columns

_ROOT_MARKS = ("sessions", "archived_sessions", "config.toml", "auth.json")
_MEMORIES = ("AGENTS.md", "AGENTS.override.md", "instructions.md", "memories/**/*.md")
_NOT_ROLLOUTS = ("history.jsonl", "session_index.jsonl")
_STATE = re.compile(r"state_(\d+)\.sqlite")


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    threads: dict[str, list[File]] = {}
    titles: dict[str, str] = {}
    seen: set[str] = set()
    for root in roots:
        is_root = root.name == ".codex" or any(os.path.exists(root / mark) for mark in _ROOT_MARKS)
        home, sessions = (root, root / "sessions") if is_root else (root.parent, root)
        if (is_root or root.name == "sessions") and _first_visit(home, seen):
            yield from memory_items(scan, home, *_MEMORIES)
        folders = [folder for folder in (sessions, home / "archived_sessions") if _first_visit(folder, seen)]
        named = _titles(home, scan) if folders else {}
        for folder in folders:
            for file in scan.files(folder, (".jsonl", ".jsonl.zst", ".json"), depth=6):
                if file.name.startswith("rollout-") or not file.name.endswith((".json", *_NOT_ROLLOUTS)):
                    thread = ids_in_name(file.name)[0]
                    threads.setdefault(thread, []).append(file)
                    if named.get(thread):
                        titles.setdefault(thread, named[thread])
    joined = _join_saves(threads, scan)
    rollouts = {ids_in_name(file.name)[1]: file for files in threads.values() for file in files}
    for thread, files in threads.items():
        bases = forks.bases(files, rollouts, scan)
        facts = {"title": titles.get(thread), "id": thread if thread in joined else None}
        yield Item(
            thread,
            files,
            {name: value for name, value in facts.items() if value},
            " ".join(base.cut.rollout for base in bases),
            bases or None,
        )


def _first_visit(folder: Path, seen: set[str]) -> bool:
    known = len(seen)
    seen.add(os.path.realpath(folder))
    return len(seen) > known


def _titles(home: Path, scan: Scan) -> dict[str, str]:
    titles: dict[str, str] = {}
    states = [(int(found[1]), f.path) for f in scan.files(home, ".sqlite") if (found := _STATE.fullmatch(f.name))]
    for _, path in sorted(states):
        titles |= recall_state(scan, "names", Path(path), _names_in_state) or {}
    index = scan.file(home / "session_index.jsonl")
    return titles | (scan.recall("names", index, lambda file: _names_in_index(file, scan.notes)) or {})


def _names_in_index(index: File, notes: Notes) -> dict[str, str]:
    return {notes.text(line, "id"): notes.text(line, "thread_name") for line in records(Part.of_file(index), notes)}


def _names_in_state(connection: sqlite3.Connection) -> dict[str, str]:
    """`name` is the chosen title. `title` is merely the first prompt, and older databases have only that."""
    if "name" not in columns(connection, "threads"):
        return {}
    rows = connection.execute("SELECT id, name FROM threads WHERE typeof(name) = 'text'")
    return {str(thread): name for thread, name in rows}


def _join_saves(threads: dict[str, list[File]], scan: Scan) -> set[str]:
    """The first TypeScript versions saved a conversation again after each turn, whole and under a new id.

    Moves each save into the thread of the save that it continues. Returns the threads that gained any.
    """
    saved = {key: files[0] for key, files in threads.items() if files[0].name.endswith(".json")}
    saves = [(scan.recall("prefixes", file, _prefixes, quiet=True) or [], key) for key, file in saved.items()]
    ends: dict[str, str] = {}
    joined = set()
    for prefixes, thread in sorted(saves, key=lambda save: (len(save[0]), save[1])):
        # A prompt alone proves nothing: anyone says "hi" twice.
        if earlier := next((prefix for prefix in reversed(prefixes[1:-1]) if prefix in ends), None):
            first = ends.pop(earlier)
            threads[first] += threads.pop(thread)
            joined.add(first)
            ends[prefixes[-1]] = first
        elif prefixes:
            ends[prefixes[-1]] = thread
    return joined


def _prefixes(file: File) -> list[str]:
    """A digest of the save's first item, of its first two, and so on."""
    digest, found = hashlib.sha256(), []
    for item in dig_list(document(Part.of_file(file), Notes()), "items"):
        digest.update(json.encode(item))
        found.append(digest.hexdigest()[:12])
    return found
