"""A session as Claude Code keeps it: a chain of records, in a folder named after the working directory."""

import os
import re
import string
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

from exporter.model import Text, ToolCall
from exporter.resume.session import Session, Written, as_uuid, confined, tool_name, write_records
from exporter.resume.steps import Step
from exporter.sources.common.home import Home

Json = dict[str, Any]
_LONGEST_FOLDER = 200
_NO_MODEL = "<synthetic>"
"""Claude Code's name for a reply that none of its models made. It would try to go on with any other."""


class ClaudeCodeWriter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._root = home.variable("CLAUDE_CONFIG_DIR") or home.path / ".claude"

    def write(self, session: Session) -> Written:
        id, parent = session.uuid, None
        records: list[Json] = [{"type": "custom-title", "customTitle": session.title, "sessionId": id}]
        for number, (record, time) in enumerate(_records(session)):
            own = as_uuid(id, number)
            place = {"uuid": own, "parentUuid": parent, "isSidechain": False, "timestamp": session.time(time)}
            records.append(record | place | {"sessionId": id, "cwd": session.cwd, "userType": "external"})
            parent = own
        return write_records(id, session.origin, self.place(session.cwd, id), records)

    def place(self, cwd: str, id: str) -> Path:
        """Where `claude --resume`, started in that folder, looks for the session."""
        return confined(self._home, Path(self._root, "projects", _folder(cwd), f"{id}.jsonl"))

    def transcripts(self, id: str) -> list[Path]:
        """The files that Claude Code has of a session, in the folder of any project."""
        found = (folder / f"{id}.jsonl" for folder in (self._root / "projects").glob("*"))
        return [file for file in found if file.stem == id and os.path.isfile(file)]


def _records(session: Session) -> Iterator[tuple[Json, str | None]]:
    yield _user(session.opening) | {"isMeta": True}, None
    for number, step in enumerate(session.steps):
        message = step.message
        if message.role == "assistant":
            yield from _reply(step, number)
        else:
            text = "\n\n".join(block.text for block in message.blocks if isinstance(block, Text))
            yield _user(text) | ({} if message.role == "user" else {"isMeta": True}), message.time


def _user(content: str | list[Json]) -> Json:
    return {"type": "user", "message": {"role": "user", "content": content}}


def assistant_record(id: str, content: list[Json]) -> Json:
    message = {
        "id": id,
        "type": "message",
        "role": "assistant",
        "model": _NO_MODEL,
        "content": content,
        "stop_reason": "tool_use" if content[-1]["type"] == "tool_use" else "end_turn",
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
    return {"type": "assistant", "message": message}


def _reply(step: Step, number: int) -> Iterator[tuple[Json, str | None]]:
    """Without thinking, since the API wants a signature for it that only the model can make.

    The calls come last, as the API wants their results straight after them.
    """
    texts: list[Json] = []
    calls: list[Json] = []
    results: list[Json] = []
    for block in step.message.blocks:
        if isinstance(block, Text) and block.text.strip():
            texts.append({"type": "text", "text": block.text})
        elif isinstance(block, ToolCall):
            id, (result, _) = f"toolu_imported_{number}_{len(results)}", step.results[block.call_id]
            calls.append({"type": "tool_use", "id": id, "name": tool_name(block.name), "input": block.input})
            answer = {"content": result.text or "(no output)", "is_error": result.is_error}
            results.append({"type": "tool_result", "tool_use_id": id} | answer)
    if content := texts + calls:
        yield assistant_record(f"msg_imported_{number}", content), step.message.time
    if results:
        yield _user(results), step.message.time


def _folder(cwd: str) -> str:
    """A long name is cut, and gets Java's 32-bit hash of the path in base 36."""
    units = array("H", normalize("NFC", cwd).encode("utf-16", "surrogatepass"))[1:]  # JavaScript's characters
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST_FOLDER:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return f"{name[:_LONGEST_FOLDER]}-{digits or 0}"
