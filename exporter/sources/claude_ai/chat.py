"""One conversation. A reply holds its whole turn, so it is cut where a tool's result stands."""

import re
from collections.abc import Iterator

from exporter.model import Attachment, Block, Conversation, Message, Role, Text, Thinking, ToolResult
from exporter.sources.common import anthropic
from exporter.sources.common.accounts.links import cited, link
from exporter.sources.common.accounts.tree import walk
from exporter.sources.common.dig import dig_mapping, dig_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose
from exporter.sources.common.times import epoch, timestamp

SOURCE_KEY = "claude-ai"

_BOOKKEEPING = ("token_budget", "flag", "redacted_thinking")
_PLACEHOLDER = re.compile(r"```\s*This block is not supported on your current device yet\.\s*```\n?")
_PASTE = re.compile(r"(?:paste(?:-\d+)?\.txt)?")
_TAG = re.compile(r"<(antArtifact|antThinking)\b([^<>]*)>(.*?)(?:</\1>|\Z)", re.DOTALL)

_Piece = tuple[Role, list[Block], str | None]


def read(conversation: Json, project: str, notes: Notes) -> Conversation:
    records: dict[str, Json] = {}
    parents: dict[str, str] = {}
    listed, previous = notes.mappings(conversation, "chat_messages"), ""
    is_tree = any(record.get("parent_message_uuid") for record in listed)
    for number, record in enumerate(listed):
        id = notes.text(record, "uuid") or f"message-{number}"
        if id not in records:
            has_parent = is_tree and "parent_message_uuid" in record
            records[id], parents[id] = record, notes.text(record, "parent_message_uuid") if has_parent else previous
            previous = id
    times = {id: epoch(timestamp(record.get("created_at"))) for id, record in records.items()}
    model, messages = notes.text(conversation, "model") or None, []
    for id, rewound in walk(parents, times, notes.text(conversation, "current_leaf_message_uuid")):
        with notes.guard():
            for message in _messages(id, records[id], notes):
                message.rewound, message.model = rewound, model if message.role == "assistant" else None
                messages.append(message)
    return Conversation(
        SOURCE_KEY,
        notes.text(conversation, "uuid"),
        messages,
        title=notes.text(conversation, "name"),
        started=timestamp(conversation.get("created_at")),
        updated=timestamp(conversation.get("updated_at")),
        details={"summary": summary} if (summary := notes.text(conversation, "summary")).strip() else {},
        project=project or dig_text(conversation, "project", "name"),
    )


def _messages(id: str, record: Json, notes: Notes) -> list[Message]:
    sender, time = notes.text(record, "sender"), timestamp(record.get("created_at"))
    if sender not in ("human", "assistant"):
        notes.unknown("sender", sender)
    speaker: Role = "user" if sender == "human" else "assistant" if sender == "assistant" else "event"
    pieces = [*_content(id, record, speaker, notes), *_uploads(record, speaker, notes)]
    if speaker == "user":  # one prompt, and then what came with it
        pieces.sort(key=lambda piece: piece[0] != "user")
    messages: list[Message] = []
    for role, blocks, start in pieces:
        if messages and messages[-1].role == role:
            messages[-1].blocks += blocks
        elif blocks:
            key, when = (f"{id}.{len(messages)}", start or time) if messages else (id, time or start)
            messages.append(Message(role, blocks, when, key, kind="context" if role == "event" else None))
    return messages


def _content(id: str, record: Json, speaker: Role, notes: Notes) -> Iterator[_Piece]:
    content = notes.mappings(record, "content")
    if not any(block.get("type") != "text" or block.get("text") for block in content):
        content = [{"type": "text", "text": _PLACEHOLDER.sub("", notes.text(record, "text"))}]
    unanswered: dict[str, None] = {}
    for number, block in enumerate(content):
        time = timestamp(block.get("start_timestamp"))
        match kind := notes.text(block, "type"):
            case "text" | "voice_note":
                text = notes.text(block, "text")
                yield speaker, _reply(text, block, notes) if speaker == "assistant" else prose(Text, text), time
            case "thinking":
                summaries = (notes.text(summary, "summary") for summary in notes.mappings(block, "summaries"))
                yield speaker, prose(Thinking, notes.text(block, "thinking") or "\n".join(summaries)), time
            case "tool_use":
                call = anthropic.call(block, notes, f"{id}.{number}")
                unanswered[call.call_id] = None
                yield "assistant", [call], time
            case "tool_result":
                call_id = notes.text(block, "tool_use_id")
                call_id = call_id if call_id in unanswered else next(iter(unanswered), call_id)
                unanswered.pop(call_id, None)
                yield "tool", _result(call_id, block, notes), time
            case "injected_prompt_block":
                injected = as_text(block.get("prompt") or block.get("text") or block.get("content"))
                yield "event", prose(Text, injected), time
            case _ if kind not in _BOOKKEEPING:
                notes.unknown("block", kind)


def _reply(text: str, block: Json, notes: Notes) -> list[Block]:
    """In the oldest chats, artifacts and the thoughts about them are tags in the prose."""
    pages = [notes.mapping(citation, "details") | citation for citation in notes.mappings(block, "citations")]
    sources = cited([link(dig_text(page, "title"), dig_text(page, "url")) for page in pages])
    blocks, position = [], 0
    for tag in _TAG.finditer(text):
        blocks += prose(Text, text[position : tag.start()].strip("\n"))
        fields, position = dict(re.findall(r'\b(title|language)="([^"]*)"', tag[2])), tag.end()
        language = fields.get("language", "")
        code = fence(tag[3].lstrip("\n"), language if language.isalnum() else "")
        blocks += (
            prose(Thinking, tag[3])
            if tag[1] == "antThinking"
            else [Text(f"{fields.get('title', '')}\n\n{code}".lstrip())]
        )
    rest = text[position:].lstrip("\n") if position else text
    return blocks + prose(Text, f"{rest.rstrip()}\n\n{sources}" if sources else rest)


def _result(call_id: str, block: Json, notes: Notes) -> list[Block]:
    content, texts = block.get("content"), []
    files: list[Block] = []
    for item in content if isinstance(content, list) else [content]:
        if dig_text(item, "type") == "image":
            files.append(anthropic.file(dig_mapping(item), notes))
        elif dig_text(item, "type") != "text" or dig_text(item, "text"):
            texts.append(
                "\n".join(filter(None, (dig_text(item, f) for f in ("title", "url", "text")))) or as_text(item)
            )
    return [ToolResult(call_id, "\n\n".join(texts), block.get("is_error") is True), *files]


def _uploads(record: Json, speaker: Role, notes: Notes) -> Iterator[_Piece]:
    """A long paste is part of the prompt. The text that was drawn from an uploaded file is context."""
    named = set()
    for attachment in notes.mappings(record, "attachments"):
        name, text = notes.text(attachment, "file_name"), notes.text(attachment, "extracted_content")
        named.add(name)
        if _PASTE.fullmatch(name) and text.strip():
            yield speaker, [Text(fence(text))], None
        else:
            yield speaker, [Attachment(None, name)], None
            yield "event", [Text(f"{name}:\n{text}")] if text.strip() else [], None
    for file in notes.mappings(record, "files") or notes.mappings(record, "files_v2"):
        if (name := notes.text(file, "file_name")) not in named:
            yield speaker, [Attachment(None, name)], None
