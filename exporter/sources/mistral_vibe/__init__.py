"""Mistral Vibe: a file for each session in version 1, a folder in version 2, and a store of generations in 3."""

import io
import os
import shlex
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.builder import MessageBuilder, linked
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import file_text, json_object
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.stores import Holdings
from exporter.sources.mistral_vibe import logs, unified


class MistralVibe(Source):
    key = logs.SOURCE_KEY
    name = "Mistral Vibe"
    version = 2
    resume = "vibe --resume {id}"
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return [home.variable("VIBE_HOME") or home.path / ".vibe"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        folders: dict[str, Path] = {}
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md")
            chosen = scan.recall("save_dir", scan.file(root / "config.toml"), _save_dir, quiet=True)
            usual = root / "logs/session" if root in self.locations(scan.home) or (root / "logs").is_dir() else root
            for folder in filter(None, (usual, scan.home.located(chosen) if chosen else None)):
                folders.setdefault(os.path.realpath(folder), folder)
        holdings: dict[str, Holdings] = defaultdict(Holdings)
        facts: dict[str, Json] = defaultdict(dict)
        for folder in folders.values():
            logs.find(folder, holdings, facts, scan)
            for store in scan.folders(folder / unified.FOLDER):
                if place := unified.locate(store, scan):
                    # Resuming an older session imports it under a new id. It stays the same conversation.
                    imported = place["about"].get("imported")
                    id = imported if imported and not holdings[imported].places else store.name
                    holdings[id].places.append(place)
        for id, held in holdings.items():
            item = held.item(id, facts[id] | {"id": id})
            item.modified = max([item.modified, *(place["modified"] for place in held.places)])
            yield item

    def snapshot(self, item: Item) -> Snapshot:
        parts = [logs.without_settings(Part.of_file(file)) for file in item.files]
        parts += (Part(place["label"], partial(_opened, place), rewritten=True) for place in item.locator or ())
        return Snapshot(parts, item.facts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        facts, builder = snapshot.facts, MessageBuilder()
        conversation = Conversation(self.key, facts["id"], [], parent=linked(self.key, facts.get("parent")))
        stores = [part for part in snapshot.parts if part.path.endswith(f"/{unified.FOLDER}/{part.name}")]
        older = [part for part in snapshot.parts if part not in stores]
        logs.read(older, facts, conversation, builder, notes)
        for part in stores[-1:]:
            with notes.guard(part.path):
                unified.read(json_object(part, notes), conversation, builder, notes)
            if (own := part.name.removesuffix(".json")) != facts["id"]:
                conversation.details["resume"] = self.resume.format(id=shlex.quote(own))
        conversation.messages, conversation.usage = builder.said, builder.usage
        yield conversation


def _opened(place: Json) -> io.BytesIO:
    return io.BytesIO(unified.current_state(Path(place["folder"]), place["about"]))


def _save_dir(file: File) -> str:
    """Only this is taken from the settings."""
    return dig_text(tomllib.loads(file_text(file)), "session_logging", "save_dir")


SOURCE = MistralVibe()
