"""Makes a conversation ready to be continued: in its own agent from its own files, else from the Markdown."""

import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from exporter.archive.entry import Entry
from exporter.errors import ConvexportError, UsageError, unknown
from exporter.model import Conversation, Message, Text
from exporter.resume.claude_code import ClaudeCodeWriter
from exporter.resume.claude_code_copy import copy_to
from exporter.resume.codex import CodexWriter
from exporter.resume.context import Cut, fitted
from exporter.resume.dsh.agent import DshWriter
from exporter.resume.folders import clone_at_hand, other_folder
from exporter.resume.own_files import PutBack, put_back
from exporter.resume.session import Session, Writer, Written, move_notice
from exporter.resume.steps import Losses, steps
from exporter.share.annotations import conversation_named
from exporter.share.gate import Gate
from exporter.sources.common.home import Home
from exporter.sources.common.times import epoch
from exporter.sources.dsh.layout import EXPORTED
from exporter.sources.registry import all_sources

WRITERS: dict[str, Callable[[Home], Writer]] = {"claude-code": ClaudeCodeWriter, "codex": CodexWriter, "dsh": DshWriter}

_OH_MY_PI = "omp --resume {id}"
_DSH = "dsh web"
"""DSH opens sessions from its own list."""
_ANYWHERE = {"codex": "{command} --cd .", "copilot-cli": "{command} -C .", "pi": "{command}"}
"""The agents that find a session by its id in any folder, and how each is told to work in the current one."""


class Resumed(Struct):
    folder: str | None
    command: str = ""
    files: PutBack = field(default_factory=PutBack)
    written: Written | None = None
    is_copy: bool = False
    """What was written is the agent's own session, whole, and not one made from the Markdown."""
    cut: Cut = "whole"
    instead_of: str | None = None
    """The conversation's own folder, if it is gone and the current one was taken unasked."""


def resume(
    gate: Gate, name: str, agent: str | None, cwd: str | None, home: Home, may_replace: Callable[[Path], bool]
) -> Resumed:
    """`cwd` is the folder to go on in, if not the conversation's own."""
    if agent and agent not in WRITERS and agent != gate.find(name).source:
        choices = ", ".join(WRITERS)
        raise UsageError(
            f"{unknown('agent', agent, WRITERS)}. --in takes {choices}; for others, see `export md --brief`."
        )
    entry, conversation = conversation_named(gate, name)
    if entry.parent and not agent:
        raise ConvexportError(f"this is a sub-agent. Resume {entry.parent[:8]}, which started it, or add --in AGENT.")
    agent = agent or entry.source
    command = _own_command(entry, conversation) if agent == entry.source else None
    can_move = agent in WRITERS or (agent in _ANYWHERE and command != _OH_MY_PI)
    if cwd is not None:
        moved = other_folder(cwd, entry)
    else:
        moved = clone_at_hand(entry, gate.entries, home) if can_move else None
    if moved and command and not can_move:
        raise ConvexportError(_why_not_moved(entry))
    result = Resumed(moved or entry.cwd, instead_of=entry.cwd if moved and cwd is None else None)
    if command and moved and agent == "claude-code":
        result.written = copy_to(moved, entry, gate.archive, home)
        result.is_copy = result.written is not None
    elif command and (not moved or agent in _ANYWHERE) and _put_back(gate, entry, home, may_replace, result.files):
        command = _ANYWHERE[agent].format(command=command) if moved else command
        result.command = _in_folder(_with_id(command, entry.native_id), result.folder)
        return result
    if agent not in WRITERS:
        raise ConvexportError(_why_not(entry, conversation))
    if result.written is None:
        is_usable = result.folder and os.path.isabs(result.folder) and result.folder.isprintable()
        result.folder = result.folder if is_usable and result.folder else str(home.path)
        session, result.cut = _imported(gate, entry, conversation, result.folder, is_moved=bool(moved))
        result.written = WRITERS[agent](home).write(session)
    result.command = _in_folder(_with_id(all_sources()[agent].resume or _DSH, result.written.id), result.folder)
    return result


def _put_back(gate: Gate, entry: Entry, home: Home, may_replace: Callable[[Path], bool], files: PutBack) -> bool:
    """With the files of its sub-agents and origins. False if its own can't be had."""
    if not put_back(gate.archive, entry.source, entry.id, home.path, may_replace, files):
        return False
    for id in [*sorted(gate.with_sub_agents({entry.id}) - {entry.id}), *_origins(gate, entry)]:
        put_back(gate.archive, entry.source, id, home.path, may_replace, files)
    return True


def _imported(gate: Gate, entry: Entry, conversation: Conversation, folder: str, is_moved: bool) -> tuple[Session, Cut]:
    messages, cut = fitted(conversation)
    if is_moved and entry.cwd:
        time = next((message.time for message in reversed(messages) if message.time), None)
        messages.append(Message("event", [Text(move_notice(entry.cwd, folder))], time, "moved"))
    created = epoch(entry.started) or (gate.archive.root / entry.paths[0]).stat().st_mtime
    title, model = f"[imported from {entry.source}] {entry.title}", next(iter(entry.models), "")
    session = Session(EXPORTED + entry.id, title, folder, entry.source, created, steps(messages, Losses()), model)
    return replace(session, origin=entry.id, is_cut=cut != "whole"), cut


def _own_command(entry: Entry, conversation: Conversation) -> str | None:
    """With `{id}`. None if the agent can't take the session back."""
    source = all_sources().get(entry.source)
    if source is None or not source.keeps_files or not entry.has_safe_id or entry.parent:
        return None
    if entry.source == "pi" and conversation.details.get("agent") == "oh-my-pi":
        return _OH_MY_PI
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
    return f"{cause}\n{_other_ways(entry)}"


def _why_not_moved(entry: Entry) -> str:
    return (
        f"convexport can't move a session of {all_sources()[entry.source].name} to another folder. To go on in that "
        f"agent, put the clone at {entry.cwd or 'its old path'} and leave --cwd out.\n{_other_ways(entry)}"
    )


def _other_ways(entry: Entry) -> str:
    return (
        f"To go on elsewhere, add --in {', --in '.join(WRITERS)}, "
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
