"""The one model that every source is read into, and that Markdown reads back into."""

import hashlib
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Role = Literal["user", "assistant", "tool", "event"]

NOTE = "note"
"""The kind of the event that holds text which the person added to the Markdown by hand."""
STAND_IN = "-shown-"
"""Part of the id of a call that is known only from a lesser account of its turn, until the full one is written."""
QUEUED = "queued-"
"""Opens the key of a message that is known only from the agent's queue, and may yet get a record of its own."""
POLL = "poll"
"""The kind of a message with no blocks, such as a look at a command that is still running. It keeps its tokens."""
DIRECTIVES = ":directives"
"""Ends the key of an event that was taken out of the text of the reply before it."""
EXEC_PROGRAM = "exec_program"
"""In a call's input: the script that made the call, or that makes the calls after it."""
NO_PROJECT = "_no-project"
GLOBAL_PROJECT = "_global"
RECOVERED = "recovered"
"""In `Conversation.details`: pieced together from another conversation's records, as its own are missing."""


class Text(Struct, tag="text"):
    """Prose, as Markdown."""

    text: str


class Thinking(Struct, tag="thinking"):
    text: str


class ToolCall(Struct, tag="tool_call"):
    """`input` is always an object: free text, such as a patch, stands under the key "input"."""

    call_id: str
    name: str
    input: dict[str, Any]


class ToolResult(Struct, tag="tool_result"):
    call_id: str
    text: str
    is_error: bool = False
    child: str | None = None
    """The id of the sub-agent's conversation, where the call started one."""


class Image(Struct, tag="image"):
    path: str
    """`assets/…`, relative to the archive."""
    name: str = ""


class Attachment(Struct, tag="attachment"):
    """A file that is not a picture. `path` is None where the source kept only its name."""

    path: str | None
    name: str = ""


Block = Text | Thinking | ToolCall | ToolResult | Image | Attachment


class Usage(Struct, frozen=True):
    """Tokens. The four counts do not overlap: `input` leaves out what the cache served or stored."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        """No count goes below zero."""
        return Usage(
            max(self.input - other.input, 0),
            max(self.output - other.output, 0),
            max(self.cache_read - other.cache_read, 0),
            max(self.cache_write - other.cache_write, 0),
        )

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    @property
    def sent(self) -> int:
        """All that went to the model, cached or not."""
        return self.input + self.cache_read + self.cache_write


class Expense(Struct, omit_defaults=True):
    """Tokens that are not those of one reply, with the model that they were spent on."""

    usage: Usage
    model: str = ""
    provider: str = ""
    time: str = ""
    hour_cache: int = 0


class Message(Struct):
    """`user` is only what the person wrote, `tool` holds results, and `event` is what the program put in."""

    role: Role
    blocks: list[Block]
    time: str | None = None
    """`2026-10-01T10:00:00Z`; without the `Z` for a local time of unknown zone; None if not recorded."""
    key: str = ""
    """Unique in the conversation, and the same on every later read. Left empty, it comes from role and time."""
    model: str | None = None
    usage: Usage | None = None
    kind: str | None = None
    """What an event is: command, output, plan, interruption, compaction, context, error, notification, or another
    word. A `user` message can be a refusal or an answer."""
    rewound: bool = False
    """On a branch that the person went back from."""
    gone: bool = False
    """The source no longer holds it. Set by the merge."""
    hour_cache: int = 0
    """How many of the tokens written to the cache were written for an hour, which costs more."""
    speed: str | None = None
    """A speed or service tier that has a price of its own, such as "fast" or "priority"."""
    provider: str | None = None
    """Who served the model, in the agent's words."""
    tokens_are: Literal["sum", "part"] | None = None
    """`sum` where `usage` adds up several requests, and `part` where it is known to lack some of their tokens."""
    also: list[Expense] = []
    """Requests that left no reply, such as for a summary. One without a model or a time has this message's."""


class Note(Struct):
    """What a person, or a program of theirs, wrote about a conversation."""

    text: str
    message: str | None = None
    """The key of the message that it is about."""
    by: str | None = None
    """The program that wrote it."""
    covers: str | None = None
    """How far the talk went when that program read it."""
    path: str = ""
    """Its file, relative to the archive."""


class Conversation(Struct):
    """A source fills in what was recorded. Title, times, models and usage that it leaves out come from the messages."""

    source: str
    native_id: str
    messages: list[Message]
    title: str = ""
    cwd: str | None = None
    git_branch: str | None = None
    git_remote: str | None = None
    started: str | None = None
    updated: str | None = None
    models: list[str] = []
    usage: Usage | None = None
    usage_by_model: list[Expense] = []
    """How `usage` divides, where the agent records totals and not each request."""
    parent: str | None = None
    """For a sub-agent, the id of the conversation that started it."""
    parent_call: str | None = None
    """The `call_id` that started it, where only the sub-agent recorded the link."""
    forked_from: str | None = None
    details: dict[str, str] = {}
    """Short facts that only this source has, such as `agent_version`. With `resume`, which says how it is
    continued instead, the source's own command is not shown."""
    project: str = ""
    """Set by the build. A source sets it only where it has named projects and no folders."""
    detected_project: str | None = None
    """The project's own name, where a join or a rule in the settings replaced it."""
    joined_project: str | None = None
    joined_by: str | None = None
    """What a build joined it to, which is a remote or the name of a folder's project, and the kind of evidence."""
    own_title: bool = False
    """The user changed the title in the front matter, so the source no longer does."""
    parser: int = 0
    pinned_id: str | None = None
    """The id, where redaction has changed the native id that it came from."""
    hidden_by: dict[str, list[str]] = {}
    """For each kind of mark in it, the names of the redaction rules that made them. Set by the build."""
    tags: list[str] = []
    notes: list[Note] = []
    """Both are the user's. They are there when a conversation is read from the archive."""

    @property
    def id(self) -> str:
        return self.pinned_id or conversation_id(self.source, self.native_id)


class Memory(Struct):
    """A file of standing instructions or notes that an agent reads."""

    source: str
    origin: str
    """Where it lay: relative to the home, or under `elsewhere/`."""
    text: str
    cwd: str | None = None
    """The folder that it applies to; None if it applies everywhere."""
    machine: str = ""
    project: str = ""
    detected_project: str | None = None
    joined_project: str | None = None
    joined_by: str | None = None
    pinned_id: str | None = None
    hidden_by: dict[str, list[str]] = {}

    @property
    def id(self) -> str:
        return self.pinned_id or conversation_id(self.source, f"memory\0{self.machine}\0{self.origin}")

    @property
    def title(self) -> str:
        return self.origin.rpartition("/")[2]


def messages_of(document: Conversation | Memory) -> list[Message]:
    return document.messages if isinstance(document, Conversation) else []


def conversation_id(source: str, native_id: str) -> str:
    """The same on every machine."""
    return hashlib.sha256(f"{source}\0{native_id}".encode(errors="replace")).hexdigest()[:16]


def asset_path(data: bytes, suffix: str) -> str:
    digest = hashlib.sha256(data).hexdigest()[:32]
    return f"assets/{digest[:2]}/{digest}.{suffix}"


def total_usage(messages: Iterable[Message]) -> Usage | None:
    counts: list[Usage] = []
    for message in messages:
        if message.usage is not None:
            counts.append(message.usage)
        counts += [expense.usage for expense in message.also]
    return sum(counts, Usage()) if counts else None


def first_prompt(messages: Iterable[Message]) -> str:
    """The first thing that the person wrote, or an empty string."""
    prompts = (b.text for m in messages if m.role == "user" for b in m.blocks if isinstance(b, Text))
    return next((text for text in prompts if text.strip()), "")
