"""Puts a session and its sub-agents together from the files of either program, or of both."""

import re
from collections import defaultdict
from collections.abc import Iterator

from exporter.model import Conversation, Message, Text, ToolCall, ToolResult, conversation_id, first_prompt
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_text
from exporter.sources.common.jsonl import json_object
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.kimi.cli_logs import Wire, joined, read_contexts
from exporter.sources.kimi.code_log import Journal
from exporter.sources.kimi.content import ContentReader, said
from exporter.sources.kimi.discovery import MIGRATED
from exporter.sources.kimi.voices import separated

SOURCE_KEY = "kimi"

_MAIN = "main"
_NO_TITLES = ("New Session", "Untitled", "Imported session")


def parse(snapshot: Snapshot, notes: Notes) -> list[Conversation]:
    id, parts = snapshot.facts["id"], snapshot.parts
    content = ContentReader({part.name: part for part in parts if "/blobs/" in part.path}, notes)
    journals = {found[1]: p for p in parts if (found := re.search(r"/agents/([^/]+)/wire\.jsonl$", p.path))}
    conversations = dict(_cli_conversations(id, [part for part in parts if part not in journals.values()], content))
    main, state = conversations[_MAIN], dict[str, object]()
    for part in sorted(parts, key=lambda part: f"/{MIGRATED}" in part.path):  # the copy has the later word
        if part.name in ("state.json", "metadata.json"):
            state |= _object(part, notes)
    if journals and not main.messages:
        own_id = next(iter(journals.values())).path.split("/")[-4]
        main.native_id = dig_text(state, "custom", "kimi_cli_session_id") or own_id
    main.cwd = dig_text(state, "workDir") or dig_text(state, "cwd") or snapshot.facts.get("cwd")
    for agent, part in journals.items():
        with notes.guard(part.path):
            journal = Journal(content, main.messages if agent == _MAIN else []).read(part)
            conversation = conversations.setdefault(agent, Conversation(SOURCE_KEY, "", []))
            conversation.messages, main.cwd = journal.messages, main.cwd or journal.cwd or None
            if journal.agent_type and agent != _MAIN:
                conversation.details["agent_type"] = journal.agent_type
    main.title, main.started = _title(state, main), timestamp(state.get("createdAt"))
    if origin := dig_text(state, "forkedFrom"):
        main.forked_from = conversation_id(SOURCE_KEY, origin.removeprefix(MIGRATED))
    for agent, conversation in conversations.items():
        if agent != _MAIN:
            conversation.native_id, conversation.cwd = f"{main.native_id}/{agent}", main.cwd
    for agent, conversation in conversations.items():
        if agent != _MAIN:
            parent = conversations.get(dig_text(state, "agents", agent, "parentAgentId"), main)
            _link(conversation, main if parent is conversation else parent)
    for agent, conversation in conversations.items():
        conversation.messages = list(separated(_keyed(conversation.messages), content.skills, is_agent=agent != _MAIN))
    return list(conversations.values())


def _cli_conversations(id: str, parts: list[Part], content: ContentReader) -> Iterator[tuple[str, Conversation]]:
    wires: dict[str, Wire] = {}
    contexts: dict[str, list[tuple[float, Part]]] = defaultdict(list)
    facts: dict[str, Json] = defaultdict(dict)
    for part in parts:
        agent = found[1] if (found := re.search(r"/subagents/([^/]+)/[^/]+$", part.path)) else _MAIN
        if part.name == "wire.jsonl":
            wires[agent] = Wire(content).read(part)
        elif part.name == "meta.json":
            facts[agent] = _object(part, content.notes)
        elif found := re.fullmatch(rf"(?:context|{re.escape(id)})(?:_(sub(?:_\d+)?))?(?:_(\d+))?\.jsonl", part.name):
            contexts[found[1] or agent].append((float(found[2] or "inf"), part))
    wrapped = wires[_MAIN].children if _MAIN in wires else {}
    for agent in dict.fromkeys([_MAIN, *wrapped, *wires, *contexts]):
        if wrapped and re.fullmatch(r"sub(?:_\d+)?", agent):  # the same sub-agents, under no name that tells which
            continue
        accounts = [wire.messages for wire in (wires.get(agent), wrapped.get(agent)) if wire]
        files = [part for _, part in sorted(contexts[agent], key=lambda each: each[0])]
        messages = joined(max(accounts, key=len, default=[]), read_contexts(files, content))
        conversation = Conversation(SOURCE_KEY, id, messages, title=dig_text(facts[agent], "description"))
        if wire := wrapped.get(agent):
            conversation.parent_call = wire.parent_call or None
        if agent_type := dig_text(facts[agent], "subagent_type") or (wire and wire.agent_type):
            conversation.details["agent_type"] = agent_type
        yield agent, conversation


def _link(child: Conversation, parent: Conversation) -> None:
    """To the call that started it, which Kimi Code does not record: there it is the one that holds the task."""
    child.parent, task = parent.id, first_prompt(child.messages).strip()
    calls = [block for message in parent.messages for block in message.blocks if isinstance(block, ToolCall)]
    results = [block for message in parent.messages for block in message.blocks if isinstance(block, ToolResult)]
    taken = {result.call_id for result in results if result.child}
    for call in calls:
        asked = dig_text(call.input, "prompt").strip()
        if call.call_id == child.parent_call or (
            not child.parent_call and asked and task.endswith(asked) and call.call_id not in taken
        ):
            child.parent_call, child.title = call.call_id, child.title or dig_text(call.input, "description")
            if not task and asked:  # older releases did not pass the task on
                child.messages.insert(0, Message("user", prose(Text, asked)))
            if answer := next((r for r in results if r.call_id == call.call_id and not r.child), None):
                answer.child = child.id
            return


def _title(state: Json, main: Conversation) -> str:
    """Not one that is merely the start of the first prompt: it could end in the middle of a secret."""
    title = dig_text(state, "title") or dig_text(state, "custom_title")
    if title in _NO_TITLES or (dig(state, "custom", "imported_from_kimi_cli") and not state.get("isCustomTitle")):
        title = dig_text(state, "custom_title")
    start = " ".join(title.rstrip(".…").split())
    is_cut = len(start) >= 40 and " ".join(first_prompt(main.messages).split()).startswith(start)
    return "" if is_cut and not state.get("isCustomTitle") else title


def _object(part: Part, notes: Notes) -> Json:
    with notes.guard():
        return json_object(part, notes)
    return {}


def _keyed(messages: list[Message]) -> list[Message]:
    builder = MessageBuilder()
    for message in messages:
        message.blocks = said(message.blocks)
        builder.add(message)
    return builder.messages
