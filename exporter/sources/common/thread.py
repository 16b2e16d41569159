"""Keys for messages that have no id, and that an agent records in several files of which any may be lost."""

import hashlib
from collections import Counter

from exporter.model import Block, Message, Text


class Thread:
    """Collects messages. A key counts from the prompt before it, so every account of a turn gives the same keys."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._turn = self._step = "start"
        self._counts: Counter[str] = Counter()

    @property
    def next_reply(self) -> str:
        """The key that the next reply will get."""
        return f"{self._turn}.{self._counts[f'{self._turn}.'] + 1}"

    def add(self, message: Message) -> Message:
        if message.role == "user":
            words = " ".join(word for b in message.blocks if isinstance(b, Text) for word in b.text.split())
            digest = hashlib.sha256(words.encode(errors="replace")).hexdigest()[:8]
            message.key = self._turn = self._step = self._counted(f"{digest}-")
        elif message.role == "assistant":
            if not message.blocks:
                return message
            message.key = self._step = self._counted(f"{self._turn}.")
        else:
            message.key = self._counted(f"{self._step}.{message.kind or message.role}")
        self.messages.append(message)
        return message

    def event(self, kind: str, text: str, time: str | None = None, *more: Block) -> None:
        if blocks := [*([Text(text.strip())] if text.strip() else []), *more]:
            self.add(Message("event", blocks, time, kind=kind))

    def _counted(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"
