"""The editor's `state.vscdb`: which conversations it holds, and the rows of one."""

import os
import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from deflate import crc32  # several times as fast as zlib's, over the whole store

from exporter.sources.common import editors
from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_objects, dig_text, embedded
from exporter.sources.common.editors import STATE, ChatList, key_range
from exporter.sources.common.notes import Json, Notes, SourceError
from exporter.sources.common.sqlite import read_database, rows, rows_part, select, tables
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.uris import uri_path

TABLE = "cursorDiskKV"
TABS = ChatList(field="tabs", id="tabId", messages="bubbles", updated="lastSendTime")
TABS_KEY = "workbench.panel.aichat.view.aichat.chatdata"
RULES_KEY = "aicontext.personalContext"
LAYOUT_FIELDS = ("fullConversationHeadersOnly", "conversation", "conversationMap")
LATEST_VERSION = 18
CHECKSUM_LIMIT = 4 << 30
"""In a larger store only the index of the bubbles is read. That shows Cursor's own edits, which give a new rowid."""

_OWN_FAMILIES = ("bubbleId", "messageRequestContext", "codeBlockDiff")
_RANGE = f"FROM {TABLE} WHERE key >= ? AND key < ? ORDER BY key"
_CONTENT_KEY = re.compile(r"composer\.content\.[0-9a-f]{64}")


def workspace_index(connection: sqlite3.Connection) -> Json:
    composers = editors.state_value(connection, "composer.composerData")
    return {
        "listed": [dig_text(header, "composerId") for header in dig_objects(composers, "allComposers")],
        "open": list(map(str, dig_list(composers, "selectedComposerIds"))),
        "tabs": TABS.index(connection, [TABS_KEY]),
    }


def global_index(connection: sqlite3.Connection) -> Json:
    """Each conversation's revision and links. Every list that Cursor keeps is partial, so the keys decide."""
    rules = editors.state_text(connection, RULES_KEY).strip()
    entries: dict[str, Json] = {}
    parents: dict[str, str] = {}
    size = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    whole = size[0] <= CHECKSUM_LIMIT
    if TABLE in tables(connection):
        headers = _headers(connection)
        for key, value in connection.execute(f"SELECT key, CAST(value AS BLOB) {_RANGE}", key_range("composerData:")):
            name, composer = key.partition(":")[2], embedded(value)
            bubbles = _bubble_checksum(connection, name, whole)
            if _is_unknown(composer) and bubbles is None:
                entries[name] = {"unknown": True}
            elif not _is_draft(composer, value, bubbles):
                revision = f"{crc32(value or b'')}.{bubbles}"
                entries[name] = _entry(composer, headers.get(name, {})) | {"revision": revision}
                parents.update(dict.fromkeys(map(str, dig_list(composer, "subagentComposerIds")), name))
    for name, entry in entries.items():
        entry["parent"] = entry.get("parent") or parents.get(name)
    if whole:
        _link_tasks(connection, entries)
    return {"composers": entries, "rules": str(crc32(rules.encode())) if rules else ""}


def composer_parts(name: str, place: Json) -> list[Part]:
    """The conversation's rows, and the pictures that they name."""
    found = read_database(Path(place["user"], "globalStorage", STATE), lambda connection: _rows(connection, name))
    parts = [rows_part(editors.beside(f"{place['label']}/globalStorage/{STATE}", name), found)]
    for record in found:
        value = record["row"]["value"]
        if isinstance(value, str) and '"uuid"' in value and (bubble := embedded(value)):
            for inner in (
                bubble,
                *dig_objects(bubble, "conversation"),
                *dig_mapping(bubble, "conversationMap").values(),
            ):
                parts += [part for image in images(inner) if (part := _image_part(image, place))]
    return parts


def images(bubble: Any) -> list[Json]:
    """The pictures of a prompt, each once. Some are listed with a path, some with an id alone."""
    listed = dig_objects(bubble, "images") + dig_objects(bubble, "context", "selectedImages")
    return list({dig_text(image, "uuid") or dig_text(image, "path"): image for image in listed}.values())


def image_name(image: Json) -> str:
    return re.split(r"[/\\]", dig_text(image, "path") or f"image-{dig_text(image, 'uuid')}.png")[-1]


def rules_part(place: Json) -> Part:
    text = read_database(Path(place["user"], "globalStorage", STATE), lambda c: editors.state_text(c, RULES_KEY))
    row = {"table": "ItemTable", "row": {"key": RULES_KEY, "value": text}}
    return rows_part(editors.beside(f"{place['label']}/globalStorage/{STATE}", "user-rules"), [row])


def rules_text(part: Part, notes: Notes) -> str:
    text = "".join(notes.text(row, "value") for _, row in rows(part, notes))
    return (dig_text(embedded(text)) or text).replace("\r\n", "\n")


def _headers(connection: sqlite3.Connection) -> dict[str, Json]:
    listed = dig_objects(editors.state_value(connection, "composer.composerHeaders"), "allComposers")
    headers = {dig_text(header, "composerId"): header for header in listed}
    with suppress(sqlite3.OperationalError):  # the table came with late 3.x
        for name, workspace, value in connection.execute("SELECT composerId, workspaceId, value FROM composerHeaders"):
            header = dig_mapping(embedded(value))
            headers[name] = headers.get(name, {}) | header | {"workspaceId": workspace}
    return headers


def _bubble_checksum(connection: sqlite3.Connection, name: str, whole: bool) -> int | None:
    """None if there are no bubbles."""
    column = "value" if whole else "rowid"
    checksum = None
    for (value,) in connection.execute(f"SELECT CAST({column} AS BLOB) {_RANGE}", key_range(f"bubbleId:{name}:")):
        checksum = crc32(value or b"", checksum or 0)
    return checksum


def _is_unknown(composer: Any) -> bool:
    version = dig(composer, "_v")
    return isinstance(version, int) and version > LATEST_VERSION and not any(f in composer for f in LAYOUT_FIELDS)


def _is_draft(composer: Any, value: bytes | None, bubbles: int | None) -> bool:
    """A composer that is damaged is no draft: reading it reports that, and saves its bubbles."""
    if not isinstance(composer, dict):
        return bubbles is None and (value or b"").strip() in (b"", b"null")
    has_list = any(field in composer for field in LAYOUT_FIELDS)
    return not any(composer.get(field) for field in LAYOUT_FIELDS) and (has_list or bubbles is None)


def _entry(composer: Any, header: Json) -> Json:
    def either(*path: str) -> Any:
        return dig(composer, *path) or dig(header, *path)

    return {
        "cwd": uri_path(either("workspaceIdentifier", "uri")),
        "workspace": dig_text(either("workspaceIdentifier", "id")) or dig_text(header, "workspaceId"),
        "parent": dig_text(either("subagentInfo", "parentComposerId")) or None,
        "title": None if dig(composer, "name") else dig_text(header, "name") or None,
        "modified": epoch(timestamp(dig(composer, "lastUpdatedAt"))),
    }


def _link_tasks(connection: sqlite3.Connection, entries: dict[str, Json]) -> None:
    """An older sub-agent is named `task-<call id>`, and only the bubble with that call tells its parent."""
    waiting = {
        name.removeprefix("task-") for name, e in entries.items() if name.startswith("task-") and not e["parent"]
    }
    if not waiting:
        return
    query = f"SELECT key, value FROM {TABLE} WHERE key >= ? AND key < ? AND instr(CAST(value AS TEXT), '\"task')"
    for key, value in connection.execute(query, key_range("bubbleId:")):
        call, parent = dig_text(embedded(value), "toolFormerData", "toolCallId"), key.split(":")[1]
        if call in waiting and parent != f"task-{call}":
            entries[f"task-{call}"]["parent"] = parent


def _rows(connection: sqlite3.Connection, name: str) -> list[Json]:
    one = f"SELECT key, value FROM {TABLE} WHERE key = ?"
    found = list(select(connection, TABLE, one, f"composerData:{name}"))
    for family in _OWN_FAMILIES:
        found += select(connection, TABLE, f"SELECT key, value {_RANGE}", *key_range(f"{family}:{name}:"))
    # An edit names the rows that hold the file's text before and after it.
    contents = {key for record in found for key in _CONTENT_KEY.findall(dig_text(record, "row", "value"))}
    return found + [record for key in sorted(contents) for record in select(connection, TABLE, one, key)]


def _image_part(image: Json, place: Json) -> Part | None:
    """The recorded path may be another machine's, so the picture is looked for under the folder being read."""
    recorded = re.search(r"workspaceStorage[/\\]([\w-]+)[/\\]images[/\\]", dig_text(image, "path"))
    workspace = recorded[1] if recorded else place["workspace"]
    relative = f"workspaceStorage/{workspace}/images/{image_name(image)}"
    if re.fullmatch(r"[\w-]+", workspace):
        with suppress(OSError, ValueError, SourceError), open_regular(os.path.join(place["user"], relative)) as file:
            return Part.of_bytes(f"{place['label']}/{relative}", file.read(), rewritten=False)
    return None
