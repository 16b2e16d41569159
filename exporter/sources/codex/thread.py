"""Builds a thread's messages from its lines. Response items are the one layer that every layout has."""

import hashlib
import re
from collections import Counter

from exporter.model import DIRECTIVES, POLL, Block, Message, Role, Text, Thinking, ToolCall, ToolResult
from exporter.sources.codex import events, prompts, replies, tools
from exporter.sources.codex.calls import Calls
from exporter.sources.codex.content import items_of
from exporter.sources.codex.outputs import output_of
from exporter.sources.codex.rollout import Line
from exporter.sources.codex.usage import Meter
from exporter.sources.common.dig import dig_mapping, dig_objects, dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose, text_of

_QUIET_LINES = (
    "session_meta", "world_state", "inter_agent_communication_metadata", "security_risk_score", "retained_context",
    "dynamic_tools_updated",
)  # fmt: skip
_QUIET_ITEMS = (
    "ghost_snapshot", "additional_tools", "compaction", "compaction_summary", "compaction_trigger",
    "context_compaction", "configuration_update", "other",
)  # fmt: skip
_IMPORT_MARK = "<EXTERNAL SESSION IMPORTED>"
_QUIET_VOICE = (
    "bem_item_promoted",
    "turn_input_accepted",
    "session_input_saved",
    "realtime_session_started",
    "realtime_session_closed",
)
_AGENT_HEADER = re.compile(r"Message Type: (\w+)\n(?:(?:Task name|Sender): .*\n?)*(?:Payload:\n?)?")


class Thread:
    def __init__(self, is_agent: bool, notes: Notes) -> None:
        self.cwd: str | None = None
        self.title = ""
        self.imported = False
        self._is_agent = is_agent
        self._notes = notes
        self._messages: list[Message] = []
        self._turns: list[int] = []
        """Where each turn that is not rewound begins among the messages."""
        self._reply: Message | None = None
        self._unjudged: list[prompts.UserItem] = []
        self._mirrors: set[str] = set()
        self._has_envelopes = self._has_voice = False
        self._model: str | None = None
        self._goal = ""
        self._occurrences: Counter[tuple[str, str | None]] = Counter()
        self._calls = Calls()
        self._placeholders: set[str] = set()
        """The keys of messages that stay even if they show nothing, as a poll does. They have a time and tokens."""
        self._findings: list[str] = []
        self._meter = Meter(notes)

    def add(self, line: Line, *, inherited: bool) -> None:
        """A fork keeps the history that it inherited, without its tokens. A sub-agent does not keep it."""
        notes, payload = self._notes, line.payload
        self._has_envelopes = self._has_envelopes or line.time is not None
        self._meter.follow_settings(line.kind, payload)
        if line.kind == "event_msg" and payload.get("type") == "token_count":
            self._meter.token_count(payload, inherited=inherited)
        elif line.kind == "turn_context":
            self._model = notes.text(payload, "model") or self._model
            self.cwd = self.cwd or notes.text(payload, "cwd") or None
        elif inherited and (self._is_agent or line.kind == "token_usage_record"):
            return
        elif line.kind == "response_item":
            self._item(notes.text(payload, "type") or ("message" if "role" in payload else ""), line)
        elif line.kind == "event_msg":
            self._event(line)
        elif line.kind == "token_usage_record":
            self._meter.usage_record(payload)
        elif line.kind == "compacted":
            summary = notes.text(payload, "message").strip()
            self._tell("compaction", summary or "Conversation compacted", self._key("compacted", line), line)
        elif line.kind == "inter_agent_communication":
            self._from_agent(line)
        elif line.kind == "realtime_item":
            self._voice(line)
        elif line.kind not in _QUIET_LINES:
            notes.unknown("record", line.kind or "without a type")

    def count(self) -> int:
        self._judge_prompts()
        return len(self._messages)

    def end_turn(self) -> int:
        """Returns the number of messages so far."""
        self._judge_prompts()
        self._reply = None
        for key, results in self._calls.end_turn():
            self._answer([*results], key, None)
        return len(self._messages)

    def rewind_to(self, kept: int) -> None:
        for message in self._messages[kept : self.end_turn()]:
            message.rewound = True
        while self._turns and self._turns[-1] >= kept:
            self._turns.pop()

    def finish(self) -> list[Message]:
        self._judge_prompts()
        self._calls.finish()
        self._meter.finish()
        for message in self._messages:
            if not message.blocks and message.key in self._placeholders:
                message.kind = POLL
        return [message for message in self._messages if message.blocks or message.kind == POLL]

    def _key(self, what: str, line: Line) -> str:
        """Counts records, not messages, so no other record's fate moves it. Ids won't do: a migration adds them."""
        self._occurrences[what, line.time] += 1
        return hashlib.sha256(f"{what}\0{line.time}\0{self._occurrences[what, line.time]}".encode()).hexdigest()[:12]

    def _append(self, message: Message) -> None:
        self._judge_prompts()
        self._reply = None
        last = self._messages[-1] if self._messages else None
        # An interruption is recorded for the model and again as an event, in either order.
        if not (last and message.kind == last.kind == "interruption"):
            self._messages.append(message)

    def _tell(self, kind: str, text: str, key: str, line: Line) -> None:
        if text:
            self._append(Message("event", [Text(text)], line.time, key, kind=kind))

    def _judge_prompts(self) -> None:
        if self._unjudged:
            items, mirrors, self._unjudged, self._mirrors = self._unjudged, self._mirrors, [], set()
            for messages, opens_turn in prompts.judge(
                items, mirrors, mirrored=self._has_envelopes, voiced=self._has_voice
            ):
                if opens_turn:
                    self._turns.append(len(self._messages))
                for message in messages:
                    self._append(message)

    def _say(self, blocks: list[Block], key: str, line: Line) -> None:
        """Add to the reply in hand. Reasoning, text and calls are one reply until something else comes."""
        self._judge_prompts()
        self._mirrors.clear()
        reply = self._reply or Message("assistant", [], line.time, key, self._model)
        if self._reply is None:
            self._append(reply)
            self._reply = reply
        if blocks and not reply.blocks:
            self._meter.replied(reply)
        reply.blocks += blocks

    def _call(self, calls: list[ToolCall], key: str, line: Line) -> Message:
        self._say([*calls], key, line)
        assert self._reply
        self._placeholders.add(self._reply.key)
        return self._reply

    def _answer(self, blocks: list[Block], key: str, time: str | None) -> None:
        self._placeholders.add(key)
        self._append(Message("tool", blocks, time, key))

    def _item(self, kind: str, line: Line) -> None:
        notes, item = self._notes, line.payload
        if kind == "message":
            self._message(notes.text(item, "role"), line)
        elif kind == "reasoning":
            texts = (text_of(items_of(item, field, notes), "\n\n") for field in ("summary", "content"))
            self._say([Thinking(text) for text in dict.fromkeys(texts) if text], self._key(kind, line), line)
        elif kind in tools.CALLS:
            call_id = notes.text(item, "call_id")
            key = call_id or self._key(kind, line)
            call = tools.call_of(kind, item, call_id or notes.text(item, "id") or key, notes)
            shown = self._calls.called(call, answered=kind not in ("web_search_call", "image_generation_call"))
            if not (reply := self._call(shown, key, line)).blocks:
                self._meter.replied(reply)
            if kind == "image_generation_call" and (encoded := notes.text(item, "result")):
                blocks: list[Block] = [ToolResult(call.call_id, ""), notes.encoded_asset(encoded)]
                self._append(Message("tool", blocks, line.time, f"{key}:result"))
        elif kind in tools.OUTPUTS:
            call_id = notes.text(item, "call_id") or notes.text(item, "id")
            output, files = output_of(item, notes)
            results = self._calls.answered(call_id, output)
            self._answer([*results, *files], f"{call_id or self._key(kind, line)}:result", line.time)
        elif kind == "agent_message":
            self._from_agent(line)
        elif kind not in _QUIET_ITEMS:
            notes.unknown("response item", kind or "without a type")

    def _message(self, role: str, line: Line) -> None:
        notes, item = self._notes, line.payload
        if role in ("developer", "system"):
            return
        key, blocks = self._key(role, line), items_of(item, "content", notes)
        if role == "user":
            kinds = notes.items(notes.mapping(item, "internal_chat_message_metadata_passthrough"), "content_item_kinds")
            known = [kind if isinstance(kind, str) and kind != "unknown" else "" for kind in kinds]
            self._unjudged.append(prompts.UserItem(key, line.time, blocks, known if len(known) == len(blocks) else []))
            self.cwd = self.cwd or prompts.cwd_in(self._unjudged[-1])
            self._reply = None
            self._meter.new_turn()
        elif role != "assistant":
            notes.unknown("role", role)
            self._append(Message("event", [block for block in blocks if block], line.time, key, kind="context"))
        elif (text := text_of(blocks)).strip() == _IMPORT_MARK:
            self.imported = True
        else:
            self._drop_repeated_review(text)
            said = [Text(prompts.without_citations(b.text)) if isinstance(b, Text) else b for b in blocks if b]
            self._reply_with(said, key, line)

    def _reply_with(self, blocks: list[Block], key: str, line: Line) -> None:
        """What the reply's directives told the app stands after it, as an event."""
        receipts: list[str] = []
        for block in blocks:
            if isinstance(block, Text):
                block.text, told = replies.readable(block.text, self.cwd)
                receipts += told
        said: list[Block] = [block for block in blocks if not (receipts and block == Text(""))]
        reply = self._call([], key, line) if receipts else None
        self._say(said, key, line)
        if reply:
            self._tell("notification", " · ".join(receipts), key + DIRECTIVES, line)
            self._reply = reply

    def _voice(self, line: Line) -> None:
        notes, self._has_voice = self._notes, True
        if (kind := notes.text(line.payload, "type")) in ("transcript_segment", "frame"):
            speech = dig_mapping(line.payload, "channels", "voice_transcript") or line.payload
            role: Role = "user" if speech.get("role") == "user" else "assistant"
            self._append(
                Message(role, prose(Text, notes.text(speech, "text").strip()), line.time, self._key(line.kind, line))
            )
        elif kind not in _QUIET_VOICE:
            notes.unknown("voice record", kind)

    def _drop_repeated_review(self, reply: str) -> None:
        """Newer versions follow the findings of a review with a reply that lists them again."""
        is_review = self._messages and self._messages[-1].kind == "review"
        if is_review and all(text.strip() in reply for text in self._findings):
            self._messages[-1].blocks = [Text(events.REVIEW_FINISHED)]

    def _from_agent(self, line: Line) -> None:
        """A message between agents. For a sub-agent, a new task stands where a person's prompt would."""
        key, blocks = self._key("agent_message", line), items_of(line.payload, "content", self._notes)
        text, files = text_of(blocks), [block for block in blocks if block and not isinstance(block, Text)]
        header = _AGENT_HEADER.match(text)
        body = text[header.end() :] if header else text
        if self._is_agent and header and header[1] == "NEW_TASK":
            self._turns.append(self.end_turn())
            self._append(Message("user", [Text(body if body.strip() else text.strip()), *files], line.time, key))
        else:
            told = f"Message from {self._notes.text(line.payload, 'author') or 'another agent'}\n\n{body}".rstrip()
            self._append(Message("event", [Text(told), *files], line.time, key, kind="notification"))

    def _event(self, line: Line) -> None:
        notes, event = self._notes, line.payload
        if event.get("type") == "item_completed":
            event = notes.mapping(event, "item")
        match kind := notes.text(event, "type"):
            case "user_message":
                self._mirrors.add(notes.text(event, "message").strip())
            case "UserMessage":
                texts = (notes.text(part, "text") for part in notes.mappings(event, "content"))
                self._mirrors.add("".join(texts).strip())
            case "task_started" | "turn_started":
                self.end_turn()
                self._meter.new_turn()
                self.imported = self.imported or notes.text(event, "turn_id").startswith("external-import-turn")
            case "agent_message" if event.get("message") == _IMPORT_MARK:
                self.imported = True
            case "thread_rolled_back":
                self.end_turn()
                if (count := notes.count(event, "num_turns")) and self._turns:
                    self.rewind_to(self._turns[-count:][0])
            case "thread_name_updated":
                self.title = notes.text(event, "thread_name")
            case "thread_goal_updated":
                key, goal = self._key(kind, line), notes.text(notes.mapping(event, "goal"), "objective")
                self._tell("command", f"/goal {goal}" if goal and goal != self._goal else "", key, line)
                self._goal = goal
            case "collab_agent_spawn_end" | "sub_agent_activity" | "SubAgentActivity" | "CollabAgentToolCall":
                self._spawned(event)
            case _ if kind in events.STEPS:
                self._step(kind, event, line)
            case _ if told := events.told(kind, event, self.cwd, notes):
                if review := dig_mapping(event, "review_output"):
                    titles = (dig_text(finding, "title") for finding in dig_objects(review, "findings"))
                    self._findings = [dig_text(review, "overall_explanation"), *titles]
                if kind in ("turn_aborted", "task_complete", "turn_complete"):
                    self.end_turn()
                # Migration renames `entered_review_mode` to `EnteredReviewMode`.
                self._tell(*told, self._key(kind.replace("_", "").lower(), line), line)

    def _spawned(self, event: Json) -> None:
        call_id = event.get("call_id") or event.get("event_id") or event.get("id")
        receivers = self._notes.items(event, "receiver_thread_ids")
        thread = event.get("new_thread_id") or event.get("agent_thread_id") or next(iter(receivers), "")
        self._calls.spawned(str(call_id), str(thread))

    def _step(self, kind: str, event: Json, line: Line) -> None:
        if event.get("source") == "user_shell":
            return  # a `<user_shell_command>` message has it
        step = tools.step_of(kind, event, self._notes)
        step.call.call_id = call_id = step.call.call_id or self._key("step", line)
        if shown := self._calls.reported(step):
            self._call(shown[0], call_id, line)
            self._answer([*shown[1]], f"{call_id}:result", line.time)
