"""Collects the messages that records give, where one record can hold a reply, its results and an error."""

import hashlib
from collections import Counter

from msgspec import json

from exporter.model import Block, Message, Role, Text, ToolResult, Usage
from exporter.sources.common.prose import prose


class Turns:
    """Every message takes its time, its branch and the stem of its key from the record in hand."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.usage: Usage | None = None
        """Also counts the responses that said nothing."""
        self.key = ""
        self._time: str | None = None
        self._rewound = False

    def at(self, key: str, time: str | None, rewound: bool = False) -> None:
        self.key, self._time, self._rewound = key, time, rewound

    def prompt(self, blocks: list[Block]) -> None:
        self._add("user", blocks, self.key)

    def reply(self, blocks: list[Block], model: str = "", usage: Usage | None = None) -> None:
        message = self._add("assistant", blocks, self.key)
        message.model, message.usage = model or None, self.charge(usage)

    def result(self, result: ToolResult, *files: Block, time: str | None = None) -> None:
        message = self._add("tool", [result, *files], f"{self.key}:{result.call_id}")
        message.time = time or message.time

    def event(self, kind: str, text: str, *files: Block) -> None:
        self._add("event", [*prose(Text, text.strip()), *files], f"{self.key}:{kind}").kind = kind

    def charge(self, usage: Usage | None) -> Usage | None:
        if not usage or not usage.total:
            return None
        self.usage = self.usage + usage if self.usage else usage
        return usage

    def _add(self, role: Role, blocks: list[Block], key: str) -> Message:
        message = Message(role, blocks, self._time, key, rewound=self._rewound)
        if blocks:
            self.messages.append(message)
        return message


class ContentKeys:
    """Keys for records that have no id: what they hold, and how often that has occurred."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def of(self, content: object) -> str:
        stem = digest(content)
        self._counts[stem] += 1
        return f"{stem}-{self._counts[stem]}"


def digest(value: object) -> str:
    return hashlib.sha256(json.encode(value, order="sorted")).hexdigest()[:12]
