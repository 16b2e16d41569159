"""Turns a session's entries into a conversation."""

from itertools import zip_longest

from exporter.model import Attachment, Block, Conversation, Text, Usage, conversation_id
from exporter.sources.common.builder import recast
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.pi.entries import EntryReader
from exporter.sources.common.pi.tree import TreeEntry
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.openclaw import injected

SOURCE_KEY = "openclaw"

_PERSON = "external_user"
_NO_MODEL = ("delivery-mirror", "gateway-injected")


def conversation(entries: list[TreeEntry], facts: Json, notes: Notes) -> Conversation:
    header = next((entry.data for entry in entries if entry.data.get("type") == "session"), {})
    started = timestamp(header.get("timestamp"))
    reader = _OpenClawReader(
        notes, facts, facts.get("copied_until") or (started if header.get("parentSession") else None)
    )
    reader.read(entries)
    # The agent is polled all day. A poll is of interest only where something came of it.
    messages = [
        message
        for message, following in zip_longest(reader.builder.messages, reader.builder.messages[1:])
        if message.kind != injected.HEARTBEAT or (following and following.role == "assistant")
    ]
    return Conversation(
        SOURCE_KEY,
        facts.get("id") or dig_text(header, "id"),
        messages if any(message.role != "event" for message in messages) else [],
        title=facts.get("title") or reader.title,
        cwd=dig_text(header, "cwd") or None,
        started=started,
        usage=reader.builder.usage,
        parent=conversation_id(SOURCE_KEY, facts["parent"]) if "parent" in facts else None,
        forked_from=conversation_id(SOURCE_KEY, facts["forked_from"]) if "forked_from" in facts else None,
        details={"channel": facts["channel"]} if "channel" in facts else {},
    )


class _OpenClawReader(EntryReader):
    def __init__(self, notes: Notes, facts: Json, copied_until: str | None) -> None:
        super().__init__(notes, copied_until)
        self._children = facts.get("children", {})
        self._awaits_task = "parent" in facts
        self._said: list[str] = []
        """The replies since the last prompt."""

    def _prompt(self, message: Json) -> None:
        text, files = self._content(message)
        if not files:  # newer versions keep only a reference
            media = dig_objects(message, "__openclaw", "media")
            names = (first_text(file, "fileName", "path", "url") for file in media)
            files = [Attachment(None, name) for name in names if name]
        texts, announced = injected.batch(text)
        for number, text in enumerate(texts):
            self._said_once(message, text, [] if number else files, announced)

    def _said_once(self, message: Json, text: str, files: list[Block], announced: bool) -> None:
        sender = dig_text(message, "provenance", "kind")
        words, events, is_task = injected.prompt(text, typed=sender == _PERSON)
        events = [(kind, told) for kind, told in events if told.strip()]
        if announced and not words and events:
            words = events.pop()[1]
        for kind, told in events:
            self.builder.event(kind, told)
        if events and not words and not files:  # the last one stands for the record, and takes its key
            self.builder.messages[-1].key = self.builder.key or ""
        self._said = []
        is_task, self._awaits_task = is_task or self._awaits_task, self._awaits_task and not words
        is_carrier = message.get("runtimeContextCarrier") or dig(message, "__openclaw", "runtimeContextCarrier")
        is_relayed = sender not in ("", _PERSON)
        if is_carrier or announced or (is_relayed and not is_task):
            recast(self.builder.prompt([*prose(Text, words), *files]), "context" if is_carrier else "notification")
        else:
            self.builder.prompt([*prose(Text, words), *files])

    def _spoken(self, recorded: list[Block], model: str, usage: Usage, rewound: bool) -> tuple[list[Block], str]:
        blocks: list[Block] = []
        for block in recorded:
            blocks += prose(Text, injected.reply(block.text)) if isinstance(block, Text) else [block]
        words = " ".join(text_of(blocks).split())
        # What is delivered to a channel is written once more, in pieces, and at times without the mirror's marks.
        is_mirror = model in _NO_MODEL
        repeats = any(words in said if is_mirror else words == said and not usage.total for said in self._said)
        if words and (repeats or (self._said[-1:] == [words] and self._follows_reply(rewound))):
            blocks = files_of(blocks)
        self._said.append(words)
        return blocks, "" if is_mirror else model

    def _follows_reply(self, rewound: bool) -> bool:
        return any(last.role == "assistant" and last.rewound == rewound for last in self.builder.messages[-1:])

    def _child(self, message: Json, text: str) -> str | None:
        if message.get("toolName") != "sessions_spawn":
            return None
        key = dig_text(message, "details", "childSessionKey") or dig_text(embedded(text), "childSessionKey")
        return conversation_id(SOURCE_KEY, self._children[key]) if key in self._children else None
