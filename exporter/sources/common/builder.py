"""Collects a conversation's messages, and gives each a key that is the same on every later read."""

import hashlib
from collections import Counter

from msgspec import json

from exporter.model import Block, Expense, Message, Text, ToolResult, Usage, conversation_id
from exporter.sources.common.prose import prose, text_of


class MessageBuilder:
    """A message takes its time, its branch and the stem of its key from the record named in `at`.

    Where records have no id, `at` is never called, and a key counts from the prompt before it. So every file that
    tells a turn gives the same keys, whichever of them is lost.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.usage: Usage | None = None
        """Also counts the responses that said nothing."""
        self.key: str | None = None
        self.time: str | None = None
        self._rewound = False
        self._turn = self._step = "start"
        self._counts: Counter[str] = Counter()
        self._unplaced: list[Expense] = []
        """What was spent before the first reply."""
        self._ends: dict[str | None, int] = {}

    @property
    def said(self) -> list[Message]:
        """The messages; none if they are all events, which make no conversation."""
        return self.messages if any(message.role != "event" for message in self.messages) else []

    @property
    def next_reply(self) -> str:
        """The key that the next reply will get, where keys count from the prompt."""
        return f"{self._turn}.{self._counts[f'{self._turn}.'] + 1}"

    def at(self, key: str, time: str | None, rewound: bool = False) -> None:
        self._ends[self.key] = len(self.messages)
        self.key, self.time, self._rewound = key, time, rewound

    def back_to(self, key: str | None) -> None:
        """Mark as rewound all after an earlier record, or with None, everything. An unknown record changes nothing."""
        if key in self._ends:
            rewind(self.messages[self._ends[key] :])

    def prompt(self, blocks: list[Block], time: str | None = None) -> Message:
        return self.add(Message("user", blocks, time, self.key or ""))

    def reply(
        self, blocks: list[Block], model: str | None = None, usage: Usage | None = None, time: str | None = None
    ) -> Message:
        return self.add(Message("assistant", blocks, time, self.key or "", model or None, self.charge(usage)))

    def extend_reply(self, blocks: list[Block], time: str | None = None) -> None:
        """For agents that record thinking, words and calls apart, which together make one reply."""
        if self.messages and self.messages[-1].role == "assistant":
            self.messages[-1].blocks += blocks
        else:
            self.reply(blocks, time=time)

    def result(self, result: ToolResult, *files: Block, time: str | None = None) -> None:
        self.add(Message("tool", [result, *files], time, self._below(result.call_id)))

    def event(self, kind: str, text: str, *files: Block, time: str | None = None) -> None:
        self.add(Message("event", [*prose(Text, text.strip()), *files], time, self._below(kind), kind=kind))

    def charge(self, usage: Usage | None) -> Usage | None:
        if not usage or not usage.total:
            return None
        self.usage = (self.usage or Usage()) + usage
        return usage

    def spend(self, usage: Usage | None, model: str = "", provider: str = "") -> None:
        """Counts a request that left no reply, such as for a summary. It is noted on the reply before it."""
        if spent := self.charge(usage):
            reply = next((message for message in reversed(self.messages) if message.role == "assistant"), None)
            (reply.also if reply else self._unplaced).append(Expense(spent, model, provider, self.time or ""))

    def add(self, message: Message) -> Message:
        """A message with no blocks is left out. One that has a key keeps it, and moves no other's."""
        if message.blocks:
            message.time = message.time or self.time
            message.rewound = message.rewound or self._rewound
            if self.key is None and not message.key:
                message.key = self._key_in_turn(message)
            if self._unplaced and message.role == "assistant":
                message.also, self._unplaced = self._unplaced, []
            self.messages.append(message)
        return message

    def _below(self, name: str) -> str:
        return "" if self.key is None else f"{self.key}:{name}"

    def _key_in_turn(self, message: Message) -> str:
        if message.role == "user":
            words = " ".join(text_of(message.blocks).split()).encode(errors="replace")
            self._turn = self._step = self._counted(f"{hashlib.sha256(words).hexdigest()[:8]}-")
        elif message.role == "assistant":
            self._step = self._counted(f"{self._turn}.")
        else:
            return self._counted(f"{self._step}.{message.kind or message.role}")
        return self._step

    def _counted(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"


def rewind(messages: list[Message]) -> None:
    for message in messages:
        message.rewound = True


def linked(source: str, native_id: str | None) -> str | None:
    """The id of a parent, a child or a fork's origin, if one is named."""
    return conversation_id(source, native_id) if native_id else None


def recast(message: Message, kind: str) -> None:
    """Make an event of what the program wrote in the person's name. It keeps its key, and so does its turn."""
    message.role, message.kind = "event", kind


class ContentKeys:
    """Keys for records that have no id: what they hold, and how often that has occurred."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def of(self, content: object) -> str:
        stem = digest(content)
        self._counts[stem] += 1
        return f"{stem}-{self._counts[stem]}"


def digest(value: object, length: int = 12) -> str:
    return hashlib.sha256(json.encode(value, order="sorted")).hexdigest()[:length]
