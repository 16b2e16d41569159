"""Builds the messages of one conversation from its records, in file order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import replace

from exporter.model import QUEUED, Block, Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.claude_code import events, names, voices, wrappers
from exporter.sources.claude_code.bookmark import ChainState, Outputs
from exporter.sources.claude_code.branches import Branches
from exporter.sources.claude_code.content import is_result, message_of, result_blocks, side_requests, usage_of
from exporter.sources.claude_code.prompt_queue import PromptQueue, Queued
from exporter.sources.common import anthropic
from exporter.sources.common.builder import digest
from exporter.sources.common.dig import dig, dig_mapping, dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import record_time
from exporter.sources.common.tokens import expense_of

_AGENT_TOOLS = ("Task", "Agent")
_FORKED_FOR = (
    "<system-reminder>This is a side question",
    "[SUGGESTION MODE",
    "Your task is to create a detailed summary",
)
_NO_RESPONSE = Text("No response requested.")
_NO_CONTENT = Text("(no content)")


class Chain:
    def __init__(self, native_id: str, outputs: Outputs, notes: Notes, *, is_agent: bool = False) -> None:
        self.conversation = Conversation(names.SOURCE_KEY, native_id, [])
        self.branches = Branches()
        self.session = ""
        """The latest `sessionId` in the records."""
        self.copied_parent = False
        """A sub-agent whose file began with its parent's records."""
        self.agent_calls: list[ToolCall] = []
        self.agent_results: dict[str, ToolResult] = {}
        self._notes = notes
        self._outputs = outputs
        self._is_agent = self._awaits_task = is_agent
        self._under_own_id = False
        self._records: list[str] = []
        """For each message, the uuid of the record at which it stands."""
        self._replies: dict[str, Message] = {}
        self._reply_ids: dict[str, None] = {}
        self._queue = PromptQueue()
        self._queued: dict[str, Message] = {}
        self._enqueued: Counter[str] = Counter()
        self._in_results: list[Message] = []
        """Prompts found inside results, which the queue may tell too."""
        self.prompted = ""
        """The key of the latest prompt that began a turn."""
        self._has_replied = self._reaches_back = False
        self._traces: set[str] = set()
        self._version = ""
        self._marks_prompts = False
        self.copied_until = ""
        """The uuid of the last record that repeats another session."""

    def next_file(self) -> None:
        self.branches.new_root()
        self._queue = PromptQueue()
        self._enqueued.clear()

    def state(self) -> Callable[[], ChainState] | None:
        """Just after a prompt's record: what to `go_on_from`, with that record next. It is made only if needed."""
        if not self._has_replied:
            return None
        facts = replace(self.conversation, messages=[], details=dict(self.conversation.details))
        now = ChainState(facts, self.session, self._under_own_id, self._queue.waiting(), [], [], [])
        now.marks_prompts = self._marks_prompts
        records, replies = len(self.branches) - 1, len(self._reply_ids)
        moments, queued, typed = len(self._enqueued), len(self._queued), len(self._in_results)

        def whole() -> ChainState:
            traces = {*self._traces, *islice(self._enqueued, moments)}
            traces |= _traces("queued", islice(self._queued.values(), queued))
            traces |= _traces("typed", self._in_results[:typed])
            return replace(
                now,
                records=list(islice(self.branches, records)),
                reply_ids=list(islice(self._reply_ids, replies)),
                traces=sorted(traces),
            )

        return whole

    def go_on_from(self, state: ChainState) -> None:
        self.conversation, self.session, self._under_own_id = state.facts, state.session, state.under_own_id
        self.branches, self._queue = Branches(state.records), PromptQueue(state.waiting)
        self._reply_ids, self._traces, self._has_replied = dict.fromkeys(state.reply_ids), set(state.traces), True
        self._marks_prompts = state.marks_prompts

    def reaches_back(self) -> bool:
        """Before `finish`: whether what followed the bookmark bears on what came before it."""
        told_again = {*self._enqueued, *_traces("typed", self._queued.values()), *_traces("queued", self._in_results)}
        first_reply = next((message for message in self.conversation.messages if message.role == "assistant"), None)
        charged_earlier = first_reply is not None and not first_reply.blocks
        return self._reaches_back or self.branches.reaches_back or charged_earlier or bool(told_again & self._traces)

    def add(self, kind: str, uuid: str, record: Json) -> None:
        """Take in a record of the chain. A kind without messages still links the records around it."""
        notes = self._notes
        self._note_facts(record)
        if not record.get("parentUuid") and dig(record, "data", "hookEvent") == "SessionStart":
            self.branches.new_root()
        if uuid:
            self.branches.add(uuid, notes.text(record, "parentUuid") or notes.text(record, "logicalParentUuid"))
        if kind == "assistant":
            self._assistant(uuid, record)
        elif kind == "user":
            self._user(uuid, record)
        elif kind == "attachment":
            attachment = notes.mapping(record, "attachment")
            if attachment.get("type") == "queued_command":
                self._queued_command(uuid, record, attachment)
            elif told := events.of_attachment(attachment, notes):
                self._append(Message("event", told[1], record_time(record, self._notes), uuid, kind=told[0]))
        elif kind == "system" and (told := events.of_system(record, notes)):
            self._append(Message("event", told[1], record_time(record, self._notes), uuid, kind=told[0]))
            if told[0] == "compaction":
                self.branches.spoke(uuid)
        if uuid and uuid == self.copied_until:
            self._drop_copied_usage()

    def queue_operation(self, record: Json) -> None:
        parts = anthropic.parts(record, self._notes)
        text = _text_of(parts)
        match operation := record.get("operation"):
            case "enqueue":
                moment = str(record.get("timestamp"))
                self._enqueued[moment] += 1
                key = hashlib.sha256(f"{moment}\0{self._enqueued[moment]}".encode()).hexdigest()[:12]
                self._queue.enqueue(Queued(QUEUED + key, record_time(record, self._notes), text, parts))
            case "dequeue":
                self._queue.dequeue()
            case "popAll":
                self._queue.clear()
            case "remove":
                for queued in self._queue.remove(text):
                    self._absorb(queued)
            case _:
                self._notes.unknown("queue operation", operation)

    def link(self, call: ToolCall, child: Conversation) -> None:
        """Tie a sub-agent that has no file of its own to the call that started it."""
        child.parent_call, child.title = call.call_id, str(call.input.get("description") or "")
        if agent_type := call.input.get("subagent_type"):
            child.details["agent_type"] = str(agent_type)
        if result := self.agent_results.get(call.call_id):
            result.child = child.id

    def finish(self) -> Conversation:
        messages = self.conversation.messages
        abandoned = self.branches.abandoned()
        for prompt in self._in_results:
            if any(queued.blocks == prompt.blocks for queued in self._queued.values()):
                prompt.blocks = []
        # A reply of unreadable thinking alone has no blocks, but its tokens were spent.
        payer = next((message for message in messages if message.role == "assistant" and message.blocks), None)
        for message, uuid in zip(messages, self._records, strict=True):
            message.rewound = uuid in abandoned
            if message.role == "assistant" and message.blocks:
                payer = message
            elif payer and message.usage:
                payer.also += [expense_of(message), *message.also]
        self.conversation.messages = [message for message in messages if message.blocks]
        return self.conversation

    def _append(self, message: Message) -> Message:
        self.conversation.messages.append(message)
        self._records.append(self.branches.last)
        return message

    def _drop_copied_usage(self) -> None:
        """The messages so far are a copy of another session's, and their tokens were spent there."""
        for message in self.conversation.messages:
            message.usage, message.also = None, []

    def _note_facts(self, record: Json) -> None:
        notes, conversation = self._notes, self.conversation
        self._version = notes.text(record, "version") or self._version
        conversation.cwd = conversation.cwd or notes.text(record, "cwd") or None
        if not conversation.git_branch and (branch := notes.text(record, "gitBranch")) not in ("", "HEAD"):
            conversation.git_branch = branch
        for field, detail in (("version", "agent_version"), ("entrypoint", "entrypoint")):
            if detail not in conversation.details and (value := notes.text(record, field)):
                conversation.details[detail] = value
        if "forkedFrom" in record and (origin := notes.text(notes.mapping(record, "forkedFrom"), "sessionId")):
            conversation.forked_from = names.archive_id(origin)
        session = notes.text(record, "sessionId") or self.session
        if session == conversation.native_id and not self._under_own_id:
            self._under_own_id = self._reaches_back = True
            if self.session and conversation.messages:
                conversation.forked_from = conversation.forked_from or names.archive_id(self.session)
                self._drop_copied_usage()
        if session != self.session:
            self.session = session
            self.branches.new_root()

    def _assistant(self, uuid: str, record: Json) -> None:
        notes = self._notes
        message = message_of(record, notes)
        parts, model = anthropic.parts(message, notes), notes.text(message, "model")
        blocks = anthropic.blocks([part for part in parts if not is_result(part)], notes)
        blocks = [block for block in blocks if block != _NO_CONTENT]
        failed = record.get("isApiErrorMessage") is True
        if failed or model == "<synthetic>":
            if blocks != [_NO_RESPONSE]:
                # Without an error, it is what had streamed in of a reply when the person interrupted it.
                kind = "error" if failed or _text_of(parts).startswith("API Error") else "partial"
                self._append(Message("event", blocks, record_time(record, self._notes), uuid, kind=kind))
            return
        self.branches.spoke(uuid)
        reply_id = notes.text(message, "id")
        reply = self._replies.get(reply_id)
        if reply is None:
            # Some other providers give every reply the same id.
            key = uuid if not reply_id or reply_id in self._reply_ids else reply_id
            reply = self._append(Message("assistant", [], record_time(record, self._notes), key, model or None))
            if reply_id:
                self._replies[reply_id] = reply
                self._reply_ids[reply_id] = None
        _extend(reply, blocks)
        self._has_replied = self._has_replied or bool(blocks)
        if "forkedFrom" not in record:
            reply.usage = usage_of(message, notes) or reply.usage
            reply.also = side_requests(message, notes) or reply.also
            counts = dig_mapping(message, "usage")
            long_lived = notes.count(dig_mapping(counts, "cache_creation"), "ephemeral_1h_input_tokens")
            reply.hour_cache = long_lived or reply.hour_cache
            if (speed := dig_text(counts, "speed")) not in ("", "standard"):
                reply.speed = speed
        self.agent_calls += (block for block in blocks if isinstance(block, ToolCall) and block.name in _AGENT_TOOLS)
        self._results(uuid and f"{uuid}:results", record, parts)

    def _results(self, key: str, record: Json, parts: list[Json]) -> bool:
        results = [part for part in parts if is_result(part)]
        if not results:
            return False
        details = dig_mapping(record, "toolUseResult") if len(results) == 1 else {}
        blocks = [block for part in results for block in result_blocks(part, details, self._outputs, self._notes)]
        for block in blocks:
            if isinstance(block, ToolResult):
                if agent := self._notes.text(details, "agentId"):
                    block.child = names.archive_id(names.agent_native_id(self.session, agent))
                if self.agent_calls:
                    self.agent_results[block.call_id] = block
        time = record_time(record, self._notes)
        self._append(Message("tool", blocks, time, key))
        outputs = (block.text for block in blocks if isinstance(block, ToolResult))
        for words in wrappers.typed_meanwhile("\n".join(outputs), dig_text(details, "stdout")):
            self._in_results.append(self._append(Message("user", [Text(words)], time, f"{key}:typed")))
        return True

    def _user(self, uuid: str, record: Json) -> None:
        notes = self._notes
        parts = anthropic.parts(message_of(record, notes), notes)
        if self._results(uuid, record, parts):
            self.branches.spoke(uuid)
            if rest := [part for part in parts if not is_result(part)]:
                voice = voices.marked(record, _text_of(rest))
                if self._say(uuid and f"{uuid}:said", record_time(record, self._notes), rest, voice):
                    self._awaits_task = False
        elif record.get("isCompactSummary") is True:
            blocks = anthropic.blocks(parts, notes)
            self._append(Message("event", blocks, record_time(record, self._notes), uuid, kind="compaction"))
        else:
            self._prompt(uuid, record, parts)

    def _prompt(self, uuid: str, record: Json, parts: list[Json]) -> None:
        voice, text, messages = self._voice(record, parts), _text_of(parts), self.conversation.messages
        if self._is_agent and text.startswith(_FORKED_FOR):
            self.copied_parent, self._awaits_task, voice = bool(messages), True, voices.TYPED
            messages.clear()
            self._records.clear()
        if self._awaits_task and voice != "context":
            voice, self._awaits_task = voices.TYPED, False
        before = len(messages)
        said = self._say(uuid, record_time(record, self._notes), parts, voice)
        repeated = self._queue.delivered(text, by_person=said is not None)
        if repeated and repeated.key in self._queued:  # it was taken for absorbed, and got a turn of its own
            self._queued[repeated.key].blocks = []
        has_plan = any(message.kind == "plan" for message in messages[before:])
        if has_plan and (origin := wrappers.planned_in(text)) not in ("", self.conversation.native_id):
            self.conversation.details.setdefault("plan_from", names.archive_id(origin))
        if has_plan or any(message.blocks[:1] == [Text("/clear")] for message in messages[before:]):
            self._replies.clear()
            self.branches.spoke(uuid)  # the context starts anew, and takes back nothing
        elif said:
            self._replies.clear()
            self.branches.spoke(uuid, prompt=True)
            self.prompted = uuid

    def _absorb(self, queued: Queued) -> None:
        if queued.key not in self._queued and not wrappers.is_slash_command(queued.text):
            only_text = all("text" in part for part in queued.parts)
            voice = voices.of_absorbed(queued.text, self._version) if only_text else voices.UNMARKED
            if (message := self._message(queued.key, queued.time, queued.parts, voice)[0]).blocks:
                self._queued[queued.key] = self._append(message)

    def _queued_command(self, uuid: str, record: Json, attachment: Json) -> None:
        parts = anthropic.parts(attachment, self._notes, "prompt")
        voice, queued = voices.marked(record | attachment, _text_of(parts)), self._queue.attach(_text_of(parts))
        if queued and (known := self._queued.get(queued.key)):
            if (told := self._message(known.key, known.time, parts, voice)[0]).blocks:
                known.role, known.kind, known.blocks = told.role, told.kind, told.blocks
            return
        key, time = (queued.key, queued.time) if queued else (uuid, record_time(record, self._notes))
        before = len(self.conversation.messages)
        self._say(key, time, parts, voice)
        if queued and len(self.conversation.messages) > before:
            self._queued[key] = self.conversation.messages[-1]

    def _voice(self, record: Json, parts: list[Json]) -> str:
        text = _text_of(parts)
        voice = voices.marked(record, text)
        self._marks_prompts = self._marks_prompts or voice == voices.TYPED
        if voice != voices.UNMARKED or not all("text" in part for part in parts):
            return voice
        queued, first = self._queue.holds(text), not self._has_replied
        return voices.of_unmarked(record, text, queued=queued, first=first, others_marked=self._marks_prompts)

    def _say(self, key: str, time: str | None, parts: list[Json], voice: str) -> Message | None:
        """Append the events in `parts`, then the rest. Returns the person's message, if there is one."""
        rest, told = self._message(key, time, parts, voice)
        for number, kind in enumerate(dict.fromkeys(event.kind for event in told)):
            texts: list[Block] = [Text(event.text) for event in told if event.kind == kind]
            own_key = key and f"{key}:{kind}" if rest.blocks or number else key
            self._append(Message("event", texts, time, own_key, kind=kind))
        if rest.blocks:
            self._append(rest)
        return rest if rest.blocks and rest.role == "user" else None

    def _message(
        self, key: str, time: str | None, parts: list[Json], voice: str
    ) -> tuple[Message, list[wrappers.Event]]:
        """What is left of `parts` without the program's wrappers, and the events that those stand for."""
        blocks, told = self._split(parts, typed=voice == voices.TYPED)
        if voice == voices.CHAT:
            blocks = [Text(wrappers.chat_message(b.text) or b.text) if isinstance(b, Text) else b for b in blocks]
        if voice in (voices.TYPED, voices.UNMARKED, voices.CHAT):
            return Message("user", blocks, time, key), told
        if voice == voices.NOTICE:
            blocks = [Text(wrappers.notice_text(b.text)) if isinstance(b, Text) else b for b in blocks]
        blocks = [block for block in blocks if not (isinstance(block, Text) and wrappers.is_noise(block.text))]
        return Message("event", blocks, time, key, kind=voice), told

    def _split(self, parts: list[Json], *, typed: bool) -> tuple[list[Block], list[wrappers.Event]]:
        blocks: list[Block] = []
        told: list[wrappers.Event] = []
        for block in anthropic.blocks(parts, self._notes):
            if isinstance(block, Text):
                reading = wrappers.read(block.text, typed=typed and len(parts) == 1)
                told += reading.events
                blocks += [Text(reading.words)] if reading.words.strip() else []
            else:
                blocks.append(block)
        return blocks, told


def _traces(kind: str, messages: Iterable[Message]) -> set[str]:
    return {f"{kind} {digest(message.blocks)}" for message in messages if message.blocks}


def _text_of(parts: list[Json]) -> str:
    return "\n".join(part["text"] for part in parts if isinstance(part.get("text"), str)).strip()


def _extend(reply: Message, blocks: list[Block]) -> None:
    """Add one record's blocks. Where a reply was saved while it streamed, they repeat or continue earlier ones."""
    earlier = list(reply.blocks)
    for block in blocks:
        if block in earlier:
            continue
        last = earlier[-1] if earlier and earlier[-1] is reply.blocks[-1] else None
        if _continues(block, last):
            reply.blocks[-1] = block
        else:
            reply.blocks.append(block)


def _continues(block: Block, last: Block | None) -> bool:
    if isinstance(block, ToolCall) and isinstance(last, ToolCall):
        return bool(block.call_id) and block.call_id == last.call_id
    if isinstance(block, Text | Thinking) and isinstance(last, Text | Thinking):
        return type(block) is type(last) and block.text.startswith(last.text)
    return False
