"""Claude desktop's Cowork: Claude Code with a folder of its own for each session, and the app's record beside it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import json

from exporter.model import Attachment, Conversation, Message, Text
from exporter.sources.claude_code import discovery, session
from exporter.sources.common.base import Item, Part, Snapshot
from exporter.sources.common.dig import dig_text
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose

FOLDER = "local-agent-mode-sessions"

_AUDIT = "audit.jsonl"
_STORE_APP = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"
_UPLOADS = re.compile(r"\s*<uploaded_files>(.*?)</uploaded_files>\s*", re.DOTALL)
_FILE_NAME = re.compile(r"([^/\\<>]+)</file_path>")


def locations(home: Home) -> list[Path]:
    local = home.variable("LOCALAPPDATA") or home.path / "AppData/Local"
    return [folder / "Claude" / FOLDER for folder in (*home.config_folders(), local / _STORE_APP)]


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    accounts = [account for root in roots for group in scan.folders(root) for account in scan.folders(group)]
    for account in accounts:
        for folder in (*scan.folders(account), *scan.folders(account / "agent")):
            if folder.name.startswith("local_"):
                yield from _items(folder, scan)


def _items(folder: Path, scan: Scan) -> Iterator[Item]:
    about = recall_file(scan, "cowork", folder.with_name(f"{folder.name}.json"), _about) or {}
    items = list(discovery.discover([folder / ".claude"], scan))
    if all(item.memory for item in items) and (audit := scan.named(folder, _AUDIT)):
        id = about.get("session") or folder.name
        items.append(Item(id, audit, {"id": id}))
    for item in items:
        item.facts |= {"cwd": about.get("cwd") or None} if item.memory else {"cowork": about}
        yield item


def _about(record: Any) -> Json:
    """Only these fields: the record also holds the system prompt and the settings of MCP servers."""
    cwd = dig_text(record, "userSelectedFolders", 0)
    return {"title": dig_text(record, "title"), "session": dig_text(record, "cliSessionId"), "cwd": cwd}


def parse(snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    about, parts = snapshot.facts["cowork"], [part for part in snapshot.parts if part.name != _AUDIT]
    parts = parts or [_as_transcript(snapshot.parts[-1], snapshot.facts["id"], notes)]
    for conversation in session.parse(Snapshot(parts, snapshot.facts, snapshot.bookmark), notes):
        # It ran in a folder of the app's, or in a virtual machine. Neither is the person's project.
        conversation.cwd, conversation.git_branch = about.get("cwd") or None, None
        conversation.details |= {"agent": "Cowork", "resume": "in Claude desktop"}
        if not conversation.parent:
            conversation.title = about.get("title") or conversation.title
        for message in conversation.messages:
            if message.role == "user":
                _name_uploads(message)
        yield conversation


def _as_transcript(audit: Part, id: str, notes: Notes) -> Part:
    """The audit log has the same messages, in the form of the SDK's stream and with no links between them."""
    lines, previous = [], None
    for record in records(audit, notes):
        if record.get("type") in ("user", "assistant") and not (
            record.get("parent_tool_use_id") or record.get("isReplay")
        ):
            links = {"parentUuid": previous, "timestamp": record.get("timestamp") or record.get("_audit_timestamp")}
            lines.append(json.encode(record | links | {"isMeta": record.get("isSynthetic")}) + b"\n")
            previous = record.get("uuid")
    return Part.of_bytes(f"{audit.path}/{id}.jsonl", b"".join(lines))


def _name_uploads(message: Message) -> None:
    for place, block in enumerate(message.blocks):
        if isinstance(block, Text) and (uploads := _UPLOADS.match(block.text)):
            message.blocks[place : place + 1] = prose(Text, block.text[uploads.end() :])
            message.blocks += (Attachment(None, name) for name in _FILE_NAME.findall(uploads[1]))
            return
