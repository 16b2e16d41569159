"""Versions 1 and 2, whose messages are OpenAI's and have no times. Keys count from the prompt, in every version."""

import io
import re
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import json
from msgspec.structs import astuple

from exporter.model import Attachment, Block, Conversation, Message, Thinking, ToolCall, ToolResult, Usage
from exporter.sources.common import openai
from exporter.sources.common.base import Part
from exporter.sources.common.builder import MessageBuilder, digest, linked
from exporter.sources.common.dig import dig_mapping, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import log_records, records, side_file
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose, text_of
from exporter.sources.common.stores import Holdings
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage, without_cached
from exporter.sources.common.torn import read_list

SOURCE_KEY = "mistral-vibe"

_LOG, _META = "messages.jsonl", "meta.json"
_SHELL = re.compile(
    r"Manual `!` command result from the user\..*?Command: `(.*?)`\n\nWorking directory: `.*?`\n(.*)", re.S
)
_SUMMARY = re.compile(r"<compaction_summary>(.*)</compaction_summary>", re.DOTALL)
_FAILURE = re.compile(r"<(tool_error|user_cancellation)>(.*)</\1>\s*", re.DOTALL)
_COUNTS = ("session_prompt_tokens", "session_completion_tokens", "session_cached_tokens")


def find(folder: Path, holdings: dict[str, Holdings], facts: dict[str, Json], scan: Scan, parent: str = "") -> None:
    """The sessions in `folder`, with their sub-agents."""
    for file in scan.files(folder, ".json"):
        if name := re.search(r"_\d{6}_(\w+)\.json$", file.name):
            holdings[scan.recall("id", file, _session_id, quiet=True) or name[1]].files.append(file)
    stats: dict[str, Json] = {}
    for session in scan.folders(folder):
        if not (log := scan.file(session / _LOG)):
            continue
        meta = scan.file(session / _META)
        id = scan.recall("id", meta, _session_id, quiet=True) or session.name.rpartition("_")[2]
        attachments = (file for file in scan.files(session / "attachments") if not Path(file.path).is_symlink())
        holdings[id].files += [log, *filter(None, [meta]), *attachments]
        stats[id] = scan.recall("stats", meta, _stats, quiet=True) or {}
        if parent:
            facts[id]["parent"] = parent
            task = scan.recall("task", log, _task, quiet=True)
            facts[parent].setdefault("children", {}).setdefault(task or "", []).append(id)
        else:
            find(session / "agents", holdings, facts, scan, id)
    for id, own in stats.items():
        # An origin that was resumed later has counted anew, and no longer tells what it handed on.
        if (origin := stats.get(own.get("origin", ""))) and origin["ended"] <= own["ended"]:
            facts[id]["origin_tokens"] = origin["tokens"]


def without_settings(part: Part) -> Part:
    """A session's description embeds the whole configuration, with the headers and variables of MCP servers."""
    return Part(part.path, partial(_stripped, part), rewritten=True) if part.name.endswith(".json") else part


def _stripped(part: Part) -> io.BytesIO:
    data = part.read()
    value = embedded(data)
    if not isinstance(value, dict):  # cut short: the messages, if it has any, follow the settings
        return io.BytesIO(b"{" + b"".join(data.partition(b'"messages"')[1:]) if data.strip() else data)
    about = dig_mapping(value, "metadata") or value
    names = [name for name in ("config", "agent_config") if name in about]
    for name in names:
        about[name] = {"active_model": _model(about[name])}
    return io.BytesIO(json.format(json.encode(value)) if names else data)


def _model(config: Any) -> str:
    alias = dig_text(config, "active_model")
    listed = dig_objects(config, "models") or dig_objects(list(dig_mapping(config, "models").values()))
    return next((dig_text(model, "name") for model in listed if model.get("alias") == alias), alias)


def _session_id(file: File) -> str:
    value = embedded(Part.of_file(file).read())
    return dig_text(value, "session_id") or dig_text(value, "metadata", "session_id")


def _stats(file: File) -> Json:
    about = dig_mapping(embedded(Part.of_file(file).read()))
    tokens = astuple(read_usage(dig_mapping(about, "stats"), Notes(), *_COUNTS))
    ended = timestamp(about.get("end_time"), local=True) or ""
    return {"origin": dig_text(about, "parent_session_id"), "tokens": list(tokens), "ended": ended}


def _own_usage(stats: Json, origin: Usage, messages: list[Message], notes: Notes) -> Usage:
    """A compaction or a rewind begins a new session, whose totals go on from those of its `origin`.

    A fork or a new run of Vibe starts at zero. Then `steps`, which counts each prompt and each reply, falls short.
    """
    usage = read_usage(stats, notes, *_COUNTS)
    said = sum(message.role in ("user", "assistant") for message in messages)
    started_anew = (origin - usage).total > 0 or 0 < notes.count(stats, "steps") < said
    return without_cached(usage if started_anew else usage - origin)


def _task(file: File) -> str:
    prompts = (line for line in records(Part.of_file(file), Notes()) if line.get("role") == "user")
    return _task_mark(dig_text(next(prompts, None), "content"))


def _task_mark(task: str) -> str:
    """Only its text ties a sub-agent to its call. Vibe may put a paragraph of its own before it."""
    return digest(task.strip().rpartition("\n\n")[2])


def read(parts: list[Part], facts: Json, conversation: Conversation, builder: MessageBuilder, notes: Notes) -> None:
    about, recorded = side_file(parts, _META, notes), log_records(parts, _LOG, notes)
    files = [part for part in parts if part.name.endswith(".json") and part.name != _META]
    if files and not any(part.name == _LOG for part in parts):
        around, listed = read_list(files[-1], notes, "messages")
        about, recorded = dig_mapping(around, "metadata"), iter(listed)
    reader = _MessageReader(parts, facts.get("children", {}), builder, notes)
    for message in recorded:
        with notes.guard():
            reader.read(message)
    origin = Usage(*facts.get("origin_tokens", ()))
    builder.charge(_own_usage(notes.mapping(about, "stats"), origin, builder.messages, notes))
    model = dig_text(about, "config", "active_model") or dig_text(about, "agent_config", "active_model")
    conversation.models = [model] if model else []
    # A title that Vibe made is only the start of the first prompt.
    title, prompts = dig_text(about, "title"), (text_of(m.blocks) for m in builder.messages if m.role == "user")
    conversation.title = "" if next(prompts, "").startswith(title.removesuffix("…")) else title
    conversation.cwd = dig_text(about, "environment", "working_directory") or None
    conversation.git_branch = dig_text(about, "git_branch") or None
    conversation.started = timestamp(about.get("start_time"), local=True)
    conversation.updated = timestamp(about.get("end_time"), local=True)
    if not conversation.parent:  # a rewind, a compaction and a fork each begin a new session
        conversation.forked_from = linked(SOURCE_KEY, dig_text(about, "parent_session_id"))


def image(attachment: Json, files: dict[str, Part], notes: Notes) -> Block:
    source, name = dig_mapping(attachment, "source") or attachment, dig_text(attachment, "alias")
    media_type, stored = (
        first_text(attachment, "mime_type", "mimeType"),
        re.split(r"[/\\]", dig_text(source, "path"))[-1],
    )
    if data := dig_text(source, "data"):
        return notes.encoded_asset(data, media_type, name)
    return notes.asset(files[stored].read(), media_type, name) if stored in files else Attachment(None, name or stored)


class _MessageReader:
    def __init__(
        self, parts: list[Part], children: dict[str, list[str]], builder: MessageBuilder, notes: Notes
    ) -> None:
        self._files = {part.name: part for part in parts if part.path.endswith(f"/attachments/{part.name}")}
        self._children = {task: list(ids) for task, ids in children.items()}
        self._builder, self._notes = builder, notes
        self._calls: dict[str, ToolCall] = {}

    def read(self, message: Json) -> None:
        notes, builder, blocks = self._notes, self._builder, openai.content(message, self._notes)
        text = text_of(blocks)
        match role := message.get("role"):
            case "user" if shell := _SHELL.match(text):
                builder.event("command", f"!{shell[1]}")
                builder.event("output", shell[2])
            case "user" | "assistant" if message.get("injected") and not message.get("tool_calls"):
                summary = _SUMMARY.search(text)
                builder.event("compaction" if summary else "context", summary[1] if summary else text)
            case "user" | "assistant" if failure := _FAILURE.fullmatch(text):
                builder.event("interruption", failure[2])
            case "user":
                builder.prompt(
                    [*blocks, *(image(one, self._files, notes) for one in notes.mappings(message, "images"))]
                )
            case "assistant":
                calls = [openai.call(call, notes) for call in notes.mappings(message, "tool_calls")]
                self._calls |= {call.call_id: call for call in calls}
                builder.reply([*prose(Thinking, notes.text(message, "reasoning_content")), *blocks, *calls])
            case "tool":
                self._result(notes.text(message, "tool_call_id"), text)
            case _ if role != "system":
                notes.unknown("role", role)

    def _result(self, id: str, text: str) -> None:
        call, failure = self._calls.get(id), _FAILURE.fullmatch(text)
        started = self._children.get(_task_mark(dig_text(call.input, "task"))) if call and call.name == "task" else None
        child = linked(SOURCE_KEY, started.pop(0)) if started else None
        self._builder.result(ToolResult(id, failure[2] if failure else text, bool(failure), child))
