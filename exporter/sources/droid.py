"""Factory Droid: one JSON Lines file of Anthropic's blocks for each session, with its model and usage beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Block, Conversation, Text, Usage, first_prompt
from exporter.sources.common import anthropic
from exporter.sources.common.base import Item, Snapshot, Source, items_by_key, memory_items
from exporter.sources.common.builder import ContentKeys, MessageBuilder, linked
from exporter.sources.common.dig import dig_text, first_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import log_records, side_file
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of, untagged
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage

_SETTINGS = ".settings.json"
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
_ATTACHED = re.compile(r"Contents of .+ \(lines [^)]*\):\n")
_INTERRUPTIONS = ("Request cancelled by user", "Request interrupted by user")
_NO_TITLES = ("New Session", "<system-")


class Droid(Source):
    key = "droid"
    name = "Factory Droid"
    version = 2
    resume = "droid --resume {id}"
    own_memories = (".factory/memories.md", ".factory/rules/*.md")
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return [(home.variable("FACTORY_HOME_OVERRIDE") or home.path) / ".factory"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        files: list[tuple[str, File]] = []
        for root in roots:
            yield from memory_items(scan, root, "AGENTS.md", "memories.md", "rules/*.md")
            found = scan.files(root / "sessions", (".jsonl", _SETTINGS), depth=1)
            files += ((file.name.removesuffix(".jsonl").removesuffix(_SETTINGS), file) for file in found)
        yield from (item for item in items_by_key(files) if any(file.name.endswith(".jsonl") for file in item.files))

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        builder, keys, header = MessageBuilder(), ContentKeys(), Json()
        for record in log_records(snapshot.parts, ".jsonl", notes):
            with notes.guard():
                builder.at(dig_text(record, "id") or keys.of(record), timestamp(record.get("timestamp")))
                match kind := record.get("type"):
                    case "session_start":
                        header = header or record
                    case "message":
                        _message(record, builder, notes)
                    case "compaction_state":
                        # At a change of provider, the summary is the whole conversation again.
                        if record.get("summaryKind") != "provider_switch_serialization":
                            builder.event("compaction", notes.text(record, "summaryText"))
                    case _ if kind not in ("todo_state", "agent_turn_outcome", "session_end"):
                        notes.unknown("record", kind)
        # A session that moved into its project's folder can have two. The totals only grow, so the greater is later.
        twins = [side_file([part], _SETTINGS, notes) for part in snapshot.parts if part.name.endswith(_SETTINGS)]
        settings = max(twins, key=lambda twin: _usage(twin, notes).total, default=Json())
        usage, model = _usage(settings, notes), dig_text(settings, "model")
        yield Conversation(
            self.key,
            snapshot.facts["id"],
            builder.said,
            title=_title(header, first_prompt(builder.messages)),
            cwd=dig_text(header, "cwd") or None,
            models=[model] if model and not any(message.model for message in builder.messages) else [],
            usage=usage if usage.total else None,
            parent=linked(self.key, dig_text(header, "callingSessionId")),
            parent_call=dig_text(header, "callingToolUseId") or None,
            forked_from=linked(self.key, first_text(header, "parent", "parentSessionId")),
        )


def _usage(settings: Json, notes: Notes) -> Usage:
    return read_usage(notes.mapping(settings, "tokenUsage"), notes, *_COUNTS)


def _title(header: Json, prompt: str) -> str:
    """Until Droid has made a title, it takes the start of the first message, which may be a reminder."""
    for title in (dig_text(header, "sessionTitle"), dig_text(header, "title")):
        if title and not title.startswith(_NO_TITLES) and not prompt.startswith(title.removesuffix("...")):
            return title
    return ""


def _message(record: Json, builder: MessageBuilder, notes: Notes) -> None:
    message = notes.mapping(record, "message")
    parts, role = anthropic.parts(message, notes), message.get("role")
    results = [part for part in parts if part.get("type") == "tool_result"]
    blocks = anthropic.blocks([part for part in parts if part not in results], notes)
    if role == "assistant":
        builder.reply(blocks, notes.text(message, "modelId"))
        return
    for part in results:
        builder.result(*anthropic.result(part, notes))
    if not results and message.get("visibility") != "user_only" and (parent := dig_text(record, "parentId")):
        builder.back_to(parent)
    texts = [untagged(block.text, "system-reminder") for block in blocks if isinstance(block, Text)]
    attached = [text for text in texts[1:] if _ATTACHED.match(text)]
    typed: list[Block] = [block for text in texts if text not in attached for block in prose(Text, text)]
    words = text_of(typed)
    if words.startswith(_INTERRUPTIONS):
        builder.event("interruption", words)
    elif message.get("visibility") == "user_only" or words.startswith("<system-notification>"):
        builder.event("notification", words)
    elif role != "user" or message.get("visibility") == "llm_only":
        builder.event("context", words, *files_of(blocks))
    else:
        builder.prompt([*typed, *files_of(blocks)])
    builder.event("context", "\n\n".join(attached))


SOURCE = Droid()
