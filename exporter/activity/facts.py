"""What came of a conversation: the files that it changed, its commits and its pull requests."""

import re
import zlib
from collections.abc import Iterator

from msgspec import Struct

from exporter.activity.actions import Action, Change, Edit, Shell
from exporter.activity.days import times_of
from exporter.activity.pairs import Place
from exporter.activity.paths import full, relative
from exporter.activity.tools import OPENS_PULL_REQUEST
from exporter.model import Conversation, Message, Text

_COMMITS = re.compile(r"\bgit\b.*\b(?:commit|cherry-pick|revert|rebase)\b")
_COMMITTED = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_OPENS = re.compile(r"\b(?:gh pr|glab mr|tea pr) create\b")
_PULL_REQUEST = re.compile(r"https://[\w.-]+(?:/[\w.-]+){2,8}?/(?:pull|pulls|merge_requests|pull-requests)/\d+")
_REACHES_REMOTE = re.compile(r"\bgit\b.*\b(?:push|pull|fetch)\b")
_REMOTE = re.compile(r"^(?:To|From) (\S+[:/]\S+)\r?$", re.MULTILINE)
_AIDER_COMMIT = re.compile(r"^Commit ([0-9a-f]{7,40}) (.*)", re.MULTILINE)
_AIDER_EDIT = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_AIDER_BLOCK = re.compile(r"^(?:```.*\n)?(\S.*)\n(?:```.*\n)?(<{5,9} SEARCH\n(?:.*\n)*?>{5,9} REPLACE)$", re.MULTILINE)
_SUBJECT_LENGTH = 200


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


class Commit(Struct):
    hash: str
    subject: str
    message: int
    time: str | None


class PullRequest(Struct):
    url: str
    message: int | None
    time: str | None

    @property
    def number(self) -> str:
        return self.url.rpartition("/")[2]


def line_mark(line: str) -> bytes:
    """Tells a line from others, spaces aside, without keeping its text."""
    return zlib.crc32("".join(line.split()).encode(errors="replace")).to_bytes(4)


def root_of(conversation: Conversation) -> str | None:
    return conversation.details.get("repository_root") or conversation.cwd


def edits(conversation: Conversation, done: list[Action]) -> list[FileEdit]:
    """Not those that failed or were refused."""
    found, times, root = [], times_of(conversation), root_of(conversation)
    for place, change in _changes(conversation, done):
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


def commits(conversation: Conversation, done: list[Action]) -> list[Commit]:
    """As git printed them. A command that fails later may still have committed."""
    printed = [
        (n, _COMMITTED, output) for n, command, output in _commands(conversation, done) if _COMMITS.search(command)
    ]
    printed += [(number, _AIDER_COMMIT, text) for number, text in _aider_notices(conversation)]
    found: dict[str, Commit] = {}
    times = times_of(conversation)
    for number, pattern, text in sorted(printed, key=lambda one: one[0]):
        for hash, subject in pattern.findall(text):
            found.setdefault(hash, Commit(hash, subject.strip()[:_SUBJECT_LENGTH], number, times[number]))
    return list(found.values())


def pull_requests(conversation: Conversation, done: list[Action]) -> list[PullRequest]:
    """Those that it opened."""
    outputs = [(number, output) for number, command, output in _commands(conversation, done) if _OPENS.search(command)]
    outputs += [
        (action.place.message, action.output)
        for action in done
        if action.took_effect and action.name.endswith(OPENS_PULL_REQUEST)
    ]
    found: dict[str, PullRequest] = {}
    times = times_of(conversation)
    for number, output in outputs:
        for url in _PULL_REQUEST.findall(output):
            found.setdefault(url, PullRequest(url, number, times[number]))
    return list(found.values())


def tied_urls(conversation: Conversation) -> list[str]:
    """The pull requests that the agent itself tied to it."""
    return _PULL_REQUEST.findall(conversation.details.get("pull_requests", ""))


def tied_pull_requests(conversation: Conversation, done: list[Action]) -> list[PullRequest]:
    """Each of `tied_urls` that a call's output names, at the first that does."""
    found, times = [], times_of(conversation)
    for url in tied_urls(conversation):
        if (first := next((action.place.message for action in done if url in action.output), None)) is not None:
            found.append(PullRequest(url, first, times[first]))
    return found


def remotes(conversation: Conversation, done: list[Action]) -> list[str]:
    """The addresses that git named when it pushed or fetched."""
    outputs = (output for _, command, output in _commands(conversation, done) if _REACHES_REMOTE.search(command))
    return sorted({url for output in outputs for url in _REMOTE.findall(output)})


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


def _commands(conversation: Conversation, done: list[Action]) -> Iterator[tuple[int, str, str]]:
    """The agent's, and those that the person typed after an exclamation mark: message, command and output."""
    for action in done:
        if isinstance(action, Shell):
            yield action.place.message, action.command, action.output
    messages = conversation.messages
    for number, message in enumerate(messages[:-1]):
        if message.kind == "command" and messages[number + 1].kind == "output":
            yield number, _text(message), _text(messages[number + 1])


def _aider_notices(conversation: Conversation) -> list[tuple[int, str]]:
    if conversation.source != "aider":
        return []
    return [(number, _text(message)) for number, message in enumerate(conversation.messages) if message.role == "event"]


def _text(message: Message) -> str:
    return "\n".join(block.text for block in message.blocks if isinstance(block, Text))
