"""Uploads and generated pictures. A file's name starts with its id, whatever folder it lies in."""

import re
from bisect import bisect_left

from exporter.model import Attachment, Image
from exporter.sources.common.accounts.members import Member
from exporter.sources.common.base import Snapshot
from exporter.sources.common.dig import dig, dig_mapping, dig_objects, dig_text
from exporter.sources.common.jsonl import loads
from exporter.sources.common.notes import Json, Notes

_NAMES = "conversation_asset_file_names.json"


def pointers(part: Json) -> list[str]:
    """The ids of the files in one part of a message. A voice part wraps several."""
    inner = [part, dig(part, "audio_asset_pointer"), dig(part, "video_container_asset_pointer")]
    found = [dig_text(each, "asset_pointer") for each in (*inner, *dig_objects(part, "frames_asset_pointers"))]
    return [_id(pointer) for pointer in found if pointer]


def plots(message: object) -> list[str]:
    """The ids of the pictures that Python drew."""
    outputs = dig_objects(message, "metadata", "aggregate_result", "messages")
    return [_id(url) for output in outputs if (url := dig_text(output, "image_url"))]


def ids(conversation: Json) -> list[str]:
    found: set[str] = set()
    for node in dig_mapping(conversation, "mapping").values():
        message = dig(node, "message")
        found.update(id for part in dig_objects(message, "content", "parts") for id in pointers(part))
        found.update(dig_text(upload, "id") for upload in dig_objects(message, "metadata", "attachments"))
        found.update(plots(message))
    return sorted(found)


def find(id: str, names: list[str]) -> str | None:
    """Among sorted names. Only a file's id is looked up, so that no chat can name `user.json`."""
    index = bisect_left(names, id) if re.match("file[-_].", id) else len(names)
    found = names[index] if index < len(names) else ""
    return found if found.startswith(id) and found and not found[len(id) : len(id) + 1].isalnum() else None


def original_names(members: dict[str, Member], notes: Notes) -> dict[str, str]:
    if member := members.get(_NAMES):
        with notes.guard(member.path):
            return {stored: name for stored, name in loads(member.whole()).items() if isinstance(name, str)}
    return {}


class Uploads:
    def __init__(self, snapshot: Snapshot, notes: Notes) -> None:
        self._parts = {part.name: part for part in snapshot.parts}
        self._names, self._originals, self._notes = sorted(self._parts), snapshot.facts.get("names", {}), notes

    def block(self, id: str, name: str = "", media_type: str = "") -> Image | Attachment:
        if stored := find(id, self._names):
            with self._notes.guard():
                name = name or self._originals.get(stored, "")
                return self._notes.asset(self._parts[stored].read(), media_type, name)
        return Attachment(None, name or id)


def _id(pointer: str) -> str:
    """From `file-service://<id>`, `sediment://<id>`, or `sediment://<hash>#<id>#<page>`."""
    steps = pointer.rpartition("://")[2].partition("?")[0].split("#")
    return next((step for step in steps if step.startswith("file")), steps[0])
