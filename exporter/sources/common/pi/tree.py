"""A session's entries, and which of them are on the live branch."""

from collections.abc import Iterable

from msgspec import Struct

from exporter.sources.common.builder import ContentKeys
from exporter.sources.common.dig import dig_text
from exporter.sources.common.notes import Json, Notes

_ON_A_BRANCH = (
    "message", "compaction", "reset", "branch_summary", "custom", "custom_message", "label", "model_change",
    "thinking_level_change", "session_info",
)  # fmt: skip


class TreeEntry(Struct):
    id: str
    data: Json
    path: str
    line: int | None
    rewound: bool = False


def marked(transcript: Iterable[Json], notes: Notes) -> list[TreeEntry]:
    keys = ContentKeys()
    entries = [TreeEntry(dig_text(data, "id") or keys.of(data), data, notes.file, notes.line) for data in transcript]
    parents: dict[str, str | None] = {}
    stands_for: dict[str, str | None] = {}  # the entry on a branch that a child of each entry continues from

    tip, boundary, before_reset = None, None, set[str]()
    for entry in entries:
        data, kind = entry.data, entry.data.get("type")
        if kind == "session" or entry.id in stands_for:
            continue
        field = "targetId" if kind == "leaf" else "parentId"
        # A parent that is not there was lost, or never written. Nothing goes back beyond a reset.
        parent = None if data.get(field, "") is None else stands_for.get(dig_text(data, field), tip)
        if (parent is None and (boundary or kind in ("compaction", "reset"))) or parent in before_reset:
            parent = tip
        if kind == "leaf":
            tip = parent
            if cursor := dig_text(data, "appendParentId"):
                stands_for[cursor] = tip
        elif kind in _ON_A_BRANCH and data.get("appendMode") != "side":
            if kind == "reset":
                boundary, before_reset = entry.id, set(parents)
            parents[entry.id] = parent
            parent = tip = entry.id
        stands_for[entry.id] = parent
    live = set()
    while tip is not None:
        live.add(tip)
        tip = parents[tip]
    for entry in entries:
        entry.rewound = entry.id in parents and entry.id not in live
    return entries
