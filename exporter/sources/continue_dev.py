"""Continue: one JSON file for each session, of the editors and the CLI alike. Messages have no times and no ids."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from exporter.model import Block, Conversation, Thinking, ToolResult, Usage
from exporter.sources.common import openai
from exporter.sources.common.base import Item, Snapshot, Source, items_by_key, memory_items
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig_mapping, dig_objects, dig_text, first_text
from exporter.sources.common.editors import recall_file
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage, without_cached_if_included
from exporter.sources.common.torn import read_list
from exporter.sources.common.uris import uri_path

_INDEX = "sessions.json"
_ENDED = ("done", "errored", "canceled")


class Continue(Source):
    key = "continue"
    name = "Continue"
    resume = "cn --fork {id}"
    own_memories = (".continue/rules/**/*.md", ".continuerules")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return [home.variable("CONTINUE_GLOBAL_DIR") or home.path / ".continue"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        files: list[tuple[str, File]] = []
        created: dict[str, str | None] = {}
        for root in roots:
            yield from memory_items(scan, root, "rules/**/*.md")
            created |= recall_file(scan, "created", root / "sessions" / _INDEX, _created) or {}
            found = scan.files(root / "sessions", ".json")
            files += ((file.name.removesuffix(".json"), file) for file in found if file.name != _INDEX)
        for item in items_by_key(files):
            item.facts["started"] = created.get(item.key)
            yield item

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        copies = [read_list(part, notes, "history") for part in snapshot.parts]
        session, history = max(copies, key=lambda copy: len(copy[1]))
        reader = _HistoryReader(history, notes)
        for item in history:
            with notes.guard():
                reader.read(item)
        title, model = dig_text(session, "title"), dig_text(session, "chatModelTitle")
        usage = _usage(session, notes)
        yield Conversation(
            self.key,
            snapshot.facts["id"],
            reader.builder.said,
            title="" if title in ("New Session", "Untitled Session") else title,
            cwd=uri_path(session.get("workspaceDirectory")),
            started=snapshot.facts.get("started"),
            models=[model] if model and not any(message.model for message in reader.builder.messages) else [],
            usage=usage if usage.total else None,
        )


class _HistoryReader:
    def __init__(self, history: list[Json], notes: Notes) -> None:
        self.builder = MessageBuilder()
        self._notes = notes
        self._told = {dig_text(item, "message", "toolCallId") for item in history}
        """The calls whose result is a message of its own, as the editors write it."""
        self._failed: set[str] = set()

    def read(self, item: Json) -> None:
        notes, builder, message = self._notes, self.builder, self._notes.mapping(item, "message")
        blocks, summary = openai.content(message, notes), notes.text(item, "conversationSummary")
        match role := message.get("role"):
            case "user":
                builder.prompt(blocks)
                attached = notes.mappings(item, "contextItems")
                builder.event(
                    "context", "\n\n".join(f"{dig_text(a, 'name')}\n{dig_text(a, 'content')}" for a in attached)
                )
            case "thinking":
                builder.extend_reply(prose(Thinking, "" if message.get("redactedThinking") else text_of(blocks)))
            case "assistant":
                self._reply(item, message, [] if summary and summary == text_of(blocks) else blocks)
            case "tool":
                id = notes.text(message, "toolCallId")
                builder.result(ToolResult(id, text_of(blocks), id in self._failed), *files_of(blocks))
            case _ if role != "system":
                notes.unknown("role", role)
        builder.event("compaction", summary)

    def _reply(self, item: Json, message: Json, said: list[Block]) -> None:
        notes, builder = self._notes, self.builder
        states = notes.mappings(item, "toolCallStates") or dig_objects([item.get("toolCallState")])
        calls = [notes.mapping(state, "toolCall") for state in states] or notes.mappings(message, "toolCalls")
        blocks = [*prose(Thinking, dig_text(item, "reasoning", "text")), *said, *(openai.call(c, notes) for c in calls)]
        builder.extend_reply(blocks)
        if blocks:
            reply, usage = builder.messages[-1], _usage(message, notes)
            model = dig_text(message, "usage", "model") or dig_text(item, "promptLogs", -1, "modelTitle")
            reply.model, reply.usage = model or reply.model, usage if usage.total else reply.usage
        for state in states:
            id, status = notes.text(state, "toolCallId"), state.get("status")
            if status in ("errored", "canceled"):
                self._failed.add(id)
            if status in _ENDED and id not in self._told:
                text = "\n\n".join(first_text(output, "content") for output in notes.mappings(state, "output"))
                builder.result(ToolResult(id, text or ("Canceled" if status == "canceled" else ""), id in self._failed))


def _created(index: Any) -> dict[str, str | None]:
    return {dig_text(entry, "sessionId"): timestamp(entry.get("dateCreated")) for entry in dig_objects(index)}


def _usage(holder: Json, notes: Notes) -> Usage:
    counts = notes.mapping(holder, "usage") | dig_mapping(holder, "usage", "promptTokensDetails")
    fields = ("promptTokens", "completionTokens", "cachedTokens", "cacheWriteTokens")
    return without_cached_if_included(read_usage(counts, notes, *fields))


SOURCE = Continue()
