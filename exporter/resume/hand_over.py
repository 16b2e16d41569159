"""Makes a conversation ready to be continued: in its own agent from its own files, else from the Markdown."""

import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.errors import ConvexportError, UsageError, unknown
from exporter.model import Conversation
from exporter.resume.claude_code import ClaudeCodeWriter
from exporter.resume.codex import CodexWriter
from exporter.resume.context import Cut, fitted
from exporter.resume.dsh.agent import DshWriter
from exporter.resume.own_files import PutBack, put_back
from exporter.resume.session import Session, Writer, Written
from exporter.resume.steps import Losses, steps
from exporter.share.annotations import conversation_named
from exporter.share.gate import Gate
from exporter.sources.common.home import Home
from exporter.sources.common.times import epoch
from exporter.sources.dsh.layout import EXPORTED
from exporter.sources.registry import all_sources

WRITERS: dict[str, Callable[[Home], Writer]] = {"claude-code": ClaudeCodeWriter, "codex": CodexWriter, "dsh": DshWriter}

_DSH = "dsh web"
"""DSH opens sessions from its own list."""


class Resumed(Struct):
    command: str
    folder: str | None
    files: PutBack
    written: Written | None = None
    cut: Cut = "whole"


def resume(gate: Gate, name: str, agent: str | None, home: Home, may_replace: Callable[[Path], bool]) -> Resumed:
    if agent and agent not in WRITERS and agent != gate.find(name).source:
        choices = ", ".join(WRITERS)
        raise UsageError(
            f"{unknown('agent', agent, WRITERS)}. --in takes {choices}; for others, see `export md --brief`."
        )
    entry, conversation = conversation_named(gate, name)
    result = Resumed("", entry.cwd, PutBack())
    if agent in (None, entry.source) and (command := _own_command(entry, conversation)):
        ids = [entry.id, *sorted(gate.with_sub_agents({entry.id}) - {entry.id}), *_origins(gate, entry)]
        if put_back(gate.archive, entry.source, entry.id, home.path, may_replace, result.files):
            for id in ids[1:]:
                put_back(gate.archive, entry.source, id, home.path, may_replace, result.files)
            result.command = _in_folder(_with_id(command, entry.native_id), entry.cwd)
            return result
    if entry.parent and not agent:
        raise ConvexportError(f"this is a sub-agent. Resume {entry.parent[:8]}, which started it, or add --in AGENT.")
    agent = agent or entry.source
    if agent not in WRITERS:
        raise ConvexportError(_why_not(entry, conversation))
    messages, result.cut = fitted(conversation)
    result.folder = entry.cwd if entry.cwd and os.path.isabs(entry.cwd) and entry.cwd.isprintable() else str(home.path)
    created = epoch(entry.started) or (gate.archive.root / entry.paths[0]).stat().st_mtime
    title, model = f"[imported from {entry.source}] {entry.title}", next(iter(entry.models), "")
    told = steps(messages, Losses())
    session = Session(EXPORTED + entry.id, title, result.folder, entry.source, created, told, model, origin=entry.id)
    result.written = WRITERS[agent](home).write(session)
    result.command = _in_folder(_with_id(all_sources()[agent].resume or _DSH, result.written.id), result.folder)
    return result


def _own_command(entry: Entry, conversation: Conversation) -> str | None:
    """With `{id}`. None if the agent can't take the session back."""
    source = all_sources().get(entry.source)
    if source is None or not source.keeps_files or not entry.has_safe_id or entry.parent:
        return None
    if entry.source == "pi" and conversation.details.get("agent") == "oh-my-pi":
        return "omp --resume {id}"
    if not entry.resumable:
        return None
    return _DSH if entry.source == "dsh" else source.resume or None


def _origins(gate: Gate, entry: Entry) -> list[str]:
    """A Codex fork reads its first messages from the file of its origin."""
    found: list[str] = []
    while entry.source == "codex" and entry.forked_from in gate.by_id and entry.forked_from not in found:
        entry = gate.by_id[entry.forked_from]
        found.append(entry.id)
    return found


def _why_not(entry: Entry, conversation: Conversation) -> str:
    source = all_sources().get(entry.source)
    name = source.name if source else entry.source
    if _own_command(entry, conversation):
        cause = f"this machine has no raw copy that {name} could take back, and the Markdown can't be written for it."
    else:
        cause = f"{name} can't take a session back from outside."
        own = conversation.details.get("resume") or (source and _with_id(source.resume, entry.native_id))
        if own and entry.has_safe_id:
            cause += f" If it still has this one, continue it there: {own}"
    return (
        f"{cause}\nTo go on elsewhere, add --in {', --in '.join(WRITERS)}, "
        f"or give any agent what `convexport export md {entry.id[:8]} --brief` prints."
    )


def _in_folder(command: str, folder: str | None) -> str:
    if not folder or not folder.isprintable() or folder.startswith("-"):
        return command
    if os.name == "nt":  # two lines work in both PowerShell and cmd
        return f"pushd {subprocess.list2cmdline([folder])}\n{command}" if _is_plain(folder) else command
    return f"cd {shlex.quote(folder)} && {command}"


def _is_plain(folder: str) -> bool:
    """The shells of Windows have no quoting in common for these."""
    return not set(folder) & set("$`%&|<>^;'\"(){}@!")


def _with_id(command: str, id: str) -> str:
    return command.replace("{id}", shlex.quote(id))
