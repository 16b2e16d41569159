"""Copies a session of Claude Code for another folder, since `claude --resume` looks only under the current one.

The copy follows the fork of the Claude Agent SDK: the session and each record get a new id, and the state that is
tied to the old folder, such as its worktree and the backups of its files, stays behind.
"""

from collections.abc import Iterator
from typing import Any

from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.resume.claude_code import ClaudeCodeWriter, Json, assistant_record
from exporter.resume.own_files import archived_file
from exporter.resume.session import Written, as_uuid, move_notice, write_records
from exporter.sources.common import jsonl
from exporter.sources.common.base import Part
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes

_CHAIN = ("user", "assistant", "system", "attachment", "progress")
_BESIDE = ("summary", "content-replacement")
_LEFT_BEHIND = ("teamName", "agentName", "slug", "forkedFrom")
_CONTENT = ("message", "toolUseResult", "data")


def copy_to(folder: str, entry: Entry, archive: ArchiveFolder, home: Home) -> Written | None:
    """None if neither Claude Code nor the raw copies hold the session."""
    writer = ClaudeCodeWriter(home)
    versions = [file.read_bytes().rstrip(b"\0") for file in writer.transcripts(entry.native_id)]
    versions.append(archived_file(archive, entry.source, entry.id, f"{entry.native_id}.jsonl"))
    # Claude Code only appends, so the largest is the newest: its own if it has grown since the last build.
    records = list(_records(max(versions, key=len)))
    chain = [record for record in records if record["type"] in _CHAIN]
    if not any(record["type"] == "user" for record in chain):
        return None
    id = as_uuid(entry.id, folder, [one["uuid"] for one in chain])
    ending = _ending(chain, move_notice(entry.cwd or "another folder", folder))
    new_ids = {one["uuid"]: as_uuid(id, one["uuid"]) for one in [*chain, *ending]}
    copied = [_renamed(one, new_ids) | {"sessionId": id, "cwd": folder} for one in [*records, *ending]]
    copied.append({"type": "custom-title", "customTitle": entry.title, "sessionId": id})
    return write_records(id, entry.id, writer.place(folder, id), copied)


def _ending(chain: list[Json], notice: str) -> list[Json]:
    """The notice, and the reply with which Claude Code closes a message that needs none.

    A branch must not end in a hidden message: the reader would take an earlier branch for the conversation.
    """
    said = [one for one in chain if one["type"] in ("user", "assistant") and not one.get("isMeta")]
    shared = {"isSidechain": False, "timestamp": max(str(one.get("timestamp") or "") for one in chain)}
    told = {"type": "user", "isMeta": True, "message": {"role": "user", "content": notice}}
    closing = assistant_record("msg_moved", [{"type": "text", "text": "No response requested."}])
    return [
        shared | told | {"uuid": "notice", "parentUuid": (said or chain)[-1]["uuid"]},
        shared | closing | {"uuid": "closing", "parentUuid": "notice"},
    ]


def _records(data: bytes) -> Iterator[Json]:
    """Those of the main conversation. A line that can't be read is passed over."""
    for record in jsonl.records(Part.of_bytes("session.jsonl", data), Notes()):
        kind = record.get("type")
        is_kept = kind in _BESIDE or (kind in _CHAIN and isinstance(record.get("uuid"), str))
        if is_kept and not record.get("isSidechain"):
            yield {name: value for name, value in record.items() if name not in _LEFT_BEHIND}


def _renamed(value: Any, new_ids: dict[str, str]) -> Any:
    """With each record's new id, wherever a field points to one. What was said stays as it is."""
    if isinstance(value, dict):
        return {name: one if name in _CONTENT else _renamed(one, new_ids) for name, one in value.items()}
    if isinstance(value, list):
        return [_renamed(one, new_ids) for one in value]
    return new_ids.get(value, value) if isinstance(value, str) else value
