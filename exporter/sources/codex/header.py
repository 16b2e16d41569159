"""What a rollout's `session_meta` says, and where the history that the file inherited ends."""

import re
from contextlib import closing

from msgspec import Struct

from exporter.sources.codex.rollout import Line, ids_in_name, lines
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig
from exporter.sources.common.imported import origin_of
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import epoch, timestamp

_UUID_V7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_URL_USER = re.compile(r"(?<=://)[^/]*@")
_COPY_SECONDS = 2
_BLANK_START = 5  # a byte order mark and an empty line


class Cut(Struct):
    """Where a file takes over from another. The offset counts unpacked bytes."""

    rollout: str
    offset: int | None
    ordinal: int | None


class Header(Struct):
    thread: str
    rollout: str
    written: str = ""
    """The time of the file's first line. `started` is the thread's."""
    started: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    git_remote: str | None = None
    is_agent: bool = False
    parent: str = ""
    forked_from: str = ""
    imported_from: str | None = None
    """The id in the archive of the conversation that `convexport resume` wrote it from."""
    base: Cut | None = None
    own_from: int | None = None
    """The ordinal of a sub-agent's first own line."""
    details: dict[str, str] = {}


def read_header(part: Part, notes: Notes) -> Header:
    """From the file's first line. If that is damaged, a later `session_meta` may be a copy of another thread's."""
    header = Header(*ids_in_name(part.name))
    with notes.guard(part.path), closing(lines(part, notes)) as stream:
        line = next(stream, None)
        header.written = (line and line.time) or ""
        if line and line.kind == "session_meta":
            is_first = line.offset <= _BLANK_START
            if is_first or line.payload.get("id") == header.thread:
                _fill(header, line.payload, notes)
    return header


def _fill(header: Header, meta: Json, notes: Notes) -> None:
    header.thread = notes.text(meta, "id") or header.thread
    header.imported_from = origin_of(meta)
    header.started = timestamp(meta.get("timestamp"))
    header.cwd = notes.text(meta, "cwd") or None
    git = notes.mapping(meta, "git")
    header.git_branch = notes.text(git, "branch") or None
    header.git_remote = _URL_USER.sub("", notes.text(git, "repository_url")).partition("?")[0] or None
    header.forked_from = notes.text(meta, "forked_from_id")
    header.own_from = _number(meta, "subagent_history_start_ordinal", notes)
    if base := notes.mapping(meta, "history_base"):
        # Despite its name, `thread_id` is the id of a rollout.
        offset, ordinal = _number(base, "end_byte_offset", notes), _number(base, "end_ordinal_exclusive", notes)
        header.base = Cut(notes.text(base, "thread_id"), offset, ordinal)

    agent = dig(meta, "source", "subagent")
    spawn = notes.mapping(agent, "thread_spawn") if isinstance(agent, dict) else {}
    header.parent = notes.text(meta, "parent_thread_id") or notes.text(spawn, "parent_thread_id")
    header.is_agent = bool(agent or header.parent)
    purpose = agent.get("other") if isinstance(agent, dict) else agent
    details = {
        "agent_version": notes.text(meta, "cli_version"),
        "entrypoint": notes.text(meta, "originator"),
        "agent_type": purpose or spawn.get("agent_role") or meta.get("agent_role"),
        "agent_name": spawn.get("agent_nickname") or meta.get("agent_nickname"),
        "agent_path": spawn.get("agent_path") or meta.get("agent_path"),
    }
    header.details = {name: value for name, value in details.items() if value and isinstance(value, str)}


def _number(record: Json, key: str, notes: Notes) -> int | None:
    count = notes.count(record, key)
    return count if count == record.get(key) else None


class Inheritance:
    """Tells which lines of a fork or sub-agent are a copy of the history of the thread that it came from.

    The copy bears fresh envelope times, and a sub-agent's first turn follows it within milliseconds. So those
    times decide only where no turn says when it started.
    """

    def __init__(self, header: Header) -> None:
        self._header = header
        self._over = not (header.is_agent or header.forked_from)
        self._copying = self._dated_turns = False

    def covers(self, line: Line) -> bool:
        if self._over:
            return False
        header, payload = self._header, line.payload
        if header.own_from is not None and line.ordinal is not None:
            self._over = line.ordinal >= header.own_from
            return not self._over
        if line.kind == "session_meta":
            self._copying = self._copying or payload.get("id", header.thread) != header.thread
        elif payload.get("type") in ("task_started", "turn_started") and (began := _turn_time(payload)):
            self._dated_turns = True
            self._copying = began < (header.started or header.written)
            self._over = not self._copying
        elif self._copying and not self._dated_turns and epoch(line.time) - epoch(header.written) > _COPY_SECONDS:
            self._over = True
        return self._copying and not self._over


def _turn_time(started: Json) -> str | None:
    if time := timestamp(started.get("started_at")):
        return time
    if found := _UUID_V7.match(str(started.get("turn_id"))):
        return timestamp(int(found[1] + found[2], 16))
    return None
