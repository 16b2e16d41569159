"""What came of a conversation: the files that it changed, its commits and its pull requests."""

import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile

from msgspec import Struct

from exporter.activity import fields
from exporter.activity.actions import Action, Change, Edit, Script, Shell
from exporter.activity.carry import Carry
from exporter.activity.commits import SUBJECT_LENGTH, Commit, Ran, commits_in, distinct
from exporter.activity.days import times_of
from exporter.activity.pairs import Place
from exporter.activity.paths import full, relative
from exporter.activity.pull_requests import ADDRESS, PullRequest, opened_by_command, opened_by_tool
from exporter.activity.scratch import is_scratch
from exporter.activity.tools import OPENS_PULL_REQUEST
from exporter.model import Conversation, Message, Text

_FOLDER_KEYS = ("workdir", "cwd", "Cwd", "working_dir", "working_directory", "directory", "dir_path", "cd")
_AIDER_COMMIT = re.compile(r"^Commit ([0-9a-f]{7,40}) (.*)", re.MULTILINE)
_AIDER_EDIT = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_AIDER_BLOCK = re.compile(r"^(?:```.*\n)?(\S.*)\n(?:```.*\n)?(<{5,9} SEARCH\n(?:.*\n)*?>{5,9} REPLACE)$", re.MULTILINE)


class FileEdit(Struct, array_like=True, gc=False):
    path: str
    """Relative to the project's root where it lies under it."""
    message: int
    block: int
    time: str | None
    added: int
    removed: int
    lines: bytes
    """The `line_mark` of each added line, in order."""


class FileChanged(Struct):
    path: str
    added: int
    removed: int
    first: FileEdit


def line_mark(line: str) -> bytes:
    """Tells a line from others, spaces aside, without keeping its text."""
    return zlib.crc32("".join(line.split()).encode(errors="replace")).to_bytes(4)


def root_of(conversation: Conversation) -> str | None:
    return conversation.details.get("repository_root") or conversation.cwd


def edits(conversation: Conversation, done: list[Action]) -> list[FileEdit]:
    """The changes to the project: not those that failed or were refused, nor those of scratch and plan files."""
    found, times, root = [], times_of(conversation), root_of(conversation)
    for place, change in _changes(conversation, done):
        if is_scratch(change.path, root):
            continue
        diff = change.diff()
        added = (line[1:] for kind, lines in diff.hunks if kind == "added" for line in lines.split("\n"))
        path, marks = relative(change.path, root), b"".join(map(line_mark, added))
        path = path if path == change.path else path.replace("\\", "/")
        found.append(FileEdit(path, *place, times[place.message], diff.added, diff.removed, marks))
    return found


def files_changed(edits: list[FileEdit]) -> list[FileChanged]:
    files: dict[str, FileChanged] = {}
    for edit in edits:
        file = files.setdefault(edit.path, FileChanged(edit.path, 0, 0, edit))
        file.added += edit.added
        file.removed += edit.removed
    return list(files.values())


def commits(conversation: Conversation, done: list[Action], carry: Carry | None = None) -> list[Commit]:
    """Messages have their numbers in the whole conversation, since a quiet commit may stand before the `carry`."""
    carry = carry or Carry()
    found, _ = commits_in(commands(conversation, done, carry.start), carry.quiet_commits)
    times = times_of(conversation)
    for number, notice in _aider_notices(conversation):
        for hash, subject in _AIDER_COMMIT.findall(notice):
            found.append(Commit(hash, subject.strip()[:SUBJECT_LENGTH], carry.start + number, times[number]))
    return distinct(found)


def quiet_commits(conversation: Conversation, done: list[Action], carry: Carry) -> list[Commit]:
    """The commits whose hash no output has shown by the end of these messages."""
    return commits_in(commands(conversation, done, carry.start), carry.quiet_commits)[1]


def pull_requests(conversation: Conversation, done: list[Action]) -> list[PullRequest]:
    """Those that it opened."""
    found = [one for ran in commands(conversation, done) for one in opened_by_command(ran)]
    for action in done:
        if action.took_effect and action.name.endswith(OPENS_PULL_REQUEST):
            found += opened_by_tool(action, times_of(conversation)[action.place.message])
    return sorted(found, key=lambda one: one.message or 0)


def tied_urls(conversation: Conversation) -> list[str]:
    """The pull requests that the agent itself tied to it."""
    return ADDRESS.findall(conversation.details.get("pull_requests", ""))


def tied_pull_requests(conversation: Conversation, done: list[Action]) -> list[PullRequest]:
    """Each of `tied_urls` that a call's output names, at the first that does."""
    found, times = [], times_of(conversation)
    for url in tied_urls(conversation):
        if (first := next((action.place.message for action in done if url in action.output), None)) is not None:
            found.append(PullRequest(url, first, times[first]))
    return found


def _changes(conversation: Conversation, done: list[Action]) -> Iterator[tuple[Place, Change]]:
    for action in done:
        if isinstance(action, Edit) and action.took_effect:
            changes = action.changes or [Change(path, "excerpt", "") for path in action.paths]
            yield from ((action.place, change) for change in changes if change.path)
    # Aider has no tools. Its edits stand in a reply, and a notice says which were applied.
    for number, notice in _aider_notices(conversation):
        for name in map(str.strip, _AIDER_EDIT.findall(notice)):
            reply = next((n for n in range(number, -1, -1) if conversation.messages[n].role == "assistant"), number)
            blocks = _AIDER_BLOCK.findall(_text(conversation.messages[reply]))
            patch = "\n".join(block for path, block in blocks if path.strip("`*: ") == name)
            yield Place(reply, 0), Change(full(name, conversation.cwd), "patch", patch)


def commands(conversation: Conversation, done: list[Action], start: int = 0) -> list[Ran]:
    """The agent's, and those that the person typed after an exclamation mark, in order."""
    found, times, messages = [], times_of(conversation), conversation.messages
    for index, action in enumerate(done):
        if isinstance(action, Shell) and action.outcome != "refused":
            command, number = action.command, action.place.message
            if isinstance(action, Script):  # it has the output that could not be shared out among its calls
                steps = takewhile(partial(_is_step_of, action), islice(done, index + 1, None))
                command = "\n".join(step.command for step in steps if isinstance(step, Shell))
            outputs = [result.text for result in action.results.values()]
            folder = fields.text(action.rest, _FOLDER_KEYS)
            found.append(Ran(command, outputs, action.outcome == "failed", start + number, times[number], folder))
    for number, message in enumerate(messages):
        if message.kind == "command":
            command, outputs = (
                _text(message),
                [_text(m) for m in messages[number + 1 : number + 2] if m.kind == "output"],
            )
            if not outputs and command.startswith("!"):  # Codex records the two as one
                command, *outputs = command.split("\n", 1)
            command = command.removeprefix("!").removeprefix("/run ").replace("/git ", "git ", 1)
            found.append(Ran(command, outputs, False, start + number, times[number]))
    return sorted(found, key=lambda ran: ran.message)


def _is_step_of(script: Script, action: Action) -> bool:
    return action.call_id.startswith(f"{script.call_id}.")


def _aider_notices(conversation: Conversation) -> list[tuple[int, str]]:
    if conversation.source != "aider":
        return []
    return [(number, _text(message)) for number, message in enumerate(conversation.messages) if message.role == "event"]


def _text(message: Message) -> str:
    return "\n".join(block.text for block in message.blocks if isinstance(block, Text))
