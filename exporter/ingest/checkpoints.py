"""Where a build stopped in a long conversation, and what the next one needs to know of the messages before that."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, json

from exporter.activity.actions import Action, Task
from exporter.activity.todos import list_after
from exporter.archive.cache import read_cache, write_cache
from exporter.archive.manifest import Copy
from exporter.model import Message, ToolCall, ToolResult, Usage, total_usage
from exporter.sources.common.notes import TURNS_READ_AGAIN, Bookmark


class Earlier(Struct):
    """Sums up the messages before a prompt."""

    count: int = 0
    digest: bytes = b""
    """Of them as the source gave them."""
    names: list[str] = []
    """Their keys and call ids."""
    usage: Usage = Usage()
    model: str | None = None
    latest: str = ""
    todos: list[Task] = []

    def followed_by(self, messages: list[Message], done: list[Action], digest: bytes) -> "Earlier":
        """`done` may go on past `messages`."""
        return Earlier(
            self.count + len(messages),
            digest,
            self.names + sorted(names_in(messages)),
            self.usage + (total_usage(messages) or Usage()),
            next((message.model for message in reversed(messages) if message.model), self.model),
            max([self.latest, *(message.time or "" for message in messages)]),
            list_after([action for action in done if action.place.message < len(messages)], self.todos),
        )


class Checkpoint(Struct):
    basis: str = ""
    """The parser and the rules that it holds for."""
    id: str = ""
    content_hash: str = ""
    """Of the Markdown. After any other change to that, it no longer holds."""
    key: str = ""
    """Of the prompt."""
    earlier: Earlier | None = None
    secrets: dict[str, str] = {}
    """Those that are hidden wherever they stand in the conversation, each with its mark."""
    bookmark: Bookmark | None = None
    copies: list[Copy] = []
    """The raw copies that the bookmark is of."""


def follow_move(file: Path, hashes: dict[str, str]) -> None:
    """Lets a checkpoint hold although its conversation changed project. `hashes` lead from old Markdown to new."""
    checkpoint = read_cache(file, Checkpoint)
    if checkpoint.content_hash in hashes:
        checkpoint.content_hash = hashes[checkpoint.content_hash]
        write_cache(file, Checkpoint, checkpoint, private=True)


def late_prompt(messages: Sequence[Message], bookmark: Bookmark | None) -> int | None:
    """The number of the message at which the next build should start."""
    prompts = [n for n, message in enumerate(messages) if message.role == "user" and message.time and not message.kind]
    marked = [number for number in prompts if bookmark and messages[number].key == bookmark.key]
    return next(iter(marked or prompts[-TURNS_READ_AGAIN:]), None)


def names_in(messages: Sequence[Message]) -> set[str]:
    calls = (b.call_id for message in messages for b in message.blocks if isinstance(b, ToolCall | ToolResult))
    return {*calls, *(message.key for message in messages)}


def digest_of(messages: Sequence[Message], earlier: bytes = b"") -> bytes:
    """Raises UnicodeEncodeError for a lone surrogate."""
    for message in messages:
        earlier = hashlib.sha256(earlier + json.encode(message)).digest()
    return earlier
