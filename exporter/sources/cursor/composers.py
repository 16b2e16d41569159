"""A conversation of the editor from its rows, in any of the three layouts: headers, inline, or a chat tab."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from exporter.model import Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.dig import dig, dig_mapping, dig_objects, dig_text, embedded
from exporter.sources.common.editors import STATE
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows
from exporter.sources.common.times import timestamp
from exporter.sources.common.uris import uri_path
from exporter.sources.cursor.bubbles import Bubbles, bubble_time
from exporter.sources.cursor.state import LAYOUT_FIELDS, TABS_KEY


def read(name: str, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    pictures = {part.name: part for part in snapshot.parts if "/images/" in part.path}
    for part in snapshot.parts:
        if part.name.startswith(STATE):
            with notes.guard(part.path):
                values = {notes.text(row, "key"): row.get("value") for _, row in rows(part, notes)}
                notes.at(part.path)
                read_layout = _tab if TABS_KEY in values else _composer
                yield read_layout(name, values, pictures, notes)


def _tab(name: str, values: Json, pictures: dict[str, Part], notes: Notes) -> Conversation:
    tab, reader = embedded(values[TABS_KEY]), Bubbles(values, pictures, notes)
    bubbles = {str(b.get("id") or number): b for number, b in enumerate(notes.mappings(tab, "bubbles"))}
    title, updated = notes.text(tab, "chatTitle"), timestamp(tab.get("lastSendTime"))
    return Conversation("cursor", name, reader.read(bubbles), title=title, updated=updated)


def _composer(name: str, values: Json, pictures: dict[str, Part], notes: Notes) -> Conversation:
    composer = _object(values, f"composerData:{name}", notes)
    prefix = f"bubbleId:{name}:"
    stored = {key.removeprefix(prefix): _object(values, key, notes) for key in values if key.startswith(prefix)}
    listed = _listed(composer, stored, notes)
    others = dict(sorted(((k, b) for k, b in stored.items() if k not in listed), key=lambda p: bubble_time(p[1]) or ""))
    if not any(isinstance(composer.get(field), list | dict) for field in LAYOUT_FIELDS) and others:
        cause = "the order of the messages could not be read, so they are sorted by time"
        notes.problem(cause, kind="unknown version" if composer else "corrupt")
        listed, others = others, {}
    reader = Bubbles(values, pictures, notes)
    messages = reader.read(listed)
    messages += _rewound(reader.read(others), messages)
    contexts = [embedded(value) for key, value in values.items() if key.startswith("messageRequestContext:")]
    chosen, child = dig_text(composer, "modelConfig", "modelName"), notes.mapping(composer, "subagentInfo")
    details = {
        "resume": "in the editor",
        "mode": dig_text(composer, "unifiedMode"),
        "agent_type": notes.text(child, "subagentTypeName"),
    }
    return Conversation(
        "cursor",
        name,
        messages,
        title=notes.text(composer, "name"),
        cwd=_first(map(_bubble_cwd, listed.values())) or _first(map(_context_cwd, contexts)),
        git_branch=_first(map(_branch, contexts)),
        started=timestamp(composer.get("createdAt")),
        updated=timestamp(composer.get("lastUpdatedAt")),
        models=[chosen] if chosen not in ("", "default") and not any(m.model for m in messages) else [],
        parent_call=notes.text(child, "toolCallId") or (name[5:] if name.startswith("task-") else None),
        details={fact: value for fact, value in details.items() if value},
    )


def _object(values: Json, key: str, notes: Notes) -> Json:
    value = embedded(values.get(key))
    if not isinstance(value, dict) and values.get(key):
        notes.problem(f"the value of {key!r} is not a JSON object", kind="corrupt")
    return value if isinstance(value, dict) else {}


def _listed(composer: Json, stored: dict[str, Json], notes: Notes) -> dict[str, Json]:
    """The bubbles of the thread by id, in order."""
    inline = {str(b.get("bubbleId") or number): b for number, b in enumerate(notes.mappings(composer, "conversation"))}
    mapped = notes.mapping(composer, "conversationMap")
    headers = notes.mappings(composer, "fullConversationHeadersOnly")
    listed = {} if headers else inline
    for header in headers:
        name = notes.text(header, "bubbleId")
        if bubble := stored.get(name) or notes.mapping(mapped, name) or inline.get(name):
            listed[name] = {"type": header.get("type")} | bubble
        else:
            notes.problem("a message is listed, but Cursor no longer has its text", "The rest is archived.")
    for capability in dig_objects(composer, "capabilities"):
        tools = embedded(dig(capability, "data", "bubbleDataMap"))
        for name, tool in dig_mapping(tools).items():
            if name in listed and not dig(listed[name], "toolFormerData", "name"):
                listed[name]["toolFormerData"] = tool
    return listed


def _rewound(others: list[Message], thread: list[Message]) -> list[Message]:
    """Of the rows that no list names, those that are neither copies nor leftovers of streaming."""
    if not others:
        return []
    live = {_gist(block) for message in thread for block in message.blocks}
    every = sorted(live.union(_gist(block) for message in others for block in message.blocks))

    def is_new(block: object) -> bool:
        gist = _gist(block)
        after = bisect_left(every, gist) + 1
        grew = isinstance(block, Text | Thinking) and any(later.startswith(gist) for later in every[after : after + 1])
        new = gist not in live and not grew
        live.add(gist)
        return new

    for message in others:
        message.blocks, message.rewound = list(filter(is_new, message.blocks)), True
    return others


def _gist(block: object) -> str:
    if isinstance(block, ToolCall | ToolResult):
        return f"{type(block).__name__} {block.call_id}"
    return f"{type(block).__name__} {block.text.strip() if isinstance(block, Text | Thinking) else block}"


def _bubble_cwd(bubble: Json) -> str | None:
    folder = uri_path(bubble.get("workspaceProjectDir"))
    is_cursors_own = re.search(r"[/\\]\.cursor[/\\]projects[/\\]", folder or "")
    return (None if is_cursors_own else folder) or uri_path(dig(bubble, "workspaceUris", 0))


def _context_cwd(context: Any) -> str | None:
    return dig_text(embedded(dig(context, "projectLayouts", 0)), "listDirV2Result", "directoryTreeRoot", "absPath")


def _branch(context: Any) -> str | None:
    return match[1] if (match := re.match(r"On branch (\S+)", dig_text(context, "gitStatusRaw"))) else None


def _first(values: Iterator[str | None]) -> str | None:
    return next(filter(None, values), None)
