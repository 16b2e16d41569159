"""A session as Codex keeps it: a rollout of items for the model, with events beside them for its screen."""

import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import json
from msgspec.structs import replace

from exporter import __version__
from exporter.errors import ConvexportError
from exporter.model import Text, ToolCall
from exporter.resume.session import Session, Written, confined, tool_name, write_records
from exporter.resume.steps import Step
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import Home

Line = tuple[str, dict[str, Any]]


class CodexWriter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._root = home.variable("CODEX_HOME") or home.path / ".codex"

    def write(self, session: Session) -> Written:
        provider = _provider(self._root / "config.toml")
        session = replace(session, provider=provider)
        id, started = session.uuid, session.time(None)
        meta = {"id": id, "timestamp": started, "cwd": session.cwd, "source": "cli", "model_provider": provider}
        meta |= {"originator": "convexport", "cli_version": __version__}
        # Codex lists a session by its first prompt, so that is the one that says where it is from.
        opening = [("session_meta", meta), *_said("user", f"{session.title}\n\n{session.opening}")]
        timed = [(started, line) for line in opening]
        for number, step in enumerate(session.steps):
            timed += ((session.time(step.message.time), line) for line in _lines(step, number))
        records = [{"timestamp": time, "type": kind, "payload": payload} for time, (kind, payload) in timed]
        name = f"{datetime.fromtimestamp(session.created, UTC):%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{id}.jsonl"
        return write_records(id, session.origin, confined(self._home, self._root / "sessions" / name), records)


def _provider(config: Path) -> str:
    """The provider that Codex is set to use. It refuses a session that names none, or one that it does not have."""
    try:
        table = tomllib.loads(config.read_text("utf-8-sig"))
    except FileNotFoundError:
        table = {}
    except ValueError as error:
        raise ConvexportError(f"{config}: {error}. Codex needs this file too: correct it and try again.") from None
    of_profile = dig_text(table, "profiles", dig_text(table, "profile"), "model_provider")
    return of_profile or dig_text(table, "model_provider") or "openai"


def _lines(step: Step, number: int) -> Iterator[Line]:
    """Without thinking, which the API takes back only in its own encrypted form."""
    outputs = []
    for index, block in enumerate(step.message.blocks):
        if isinstance(block, Text) and block.text.strip():
            yield from _said(step.message.role, block.text)
        elif isinstance(block, ToolCall):
            id, (result, _) = f"call_imported_{number}_{index}", step.results[block.call_id]
            call = {"name": tool_name(block.name), "arguments": json.encode(block.input).decode(), "call_id": id}
            yield "response_item", {"type": "function_call"} | call
            outputs.append({"type": "function_call_output", "call_id": id, "output": result.text})
    yield from (("response_item", output) for output in outputs)


def _said(role: str, text: str) -> Iterator[Line]:
    speaker, kind = ("assistant", "output_text") if role == "assistant" else ("user", "input_text")
    yield "response_item", {"type": "message", "role": speaker, "content": [{"type": kind, "text": text}]}
    if role != "event":
        yield "event_msg", {"type": "agent_message" if role == "assistant" else "user_message", "message": text}
