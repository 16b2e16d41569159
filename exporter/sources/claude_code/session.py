"""Reads the files of one session or sub-agent into conversations, and names and links them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec import json
from msgspec.structs import replace

from exporter.model import Conversation, ToolResult, first_prompt
from exporter.sources.claude_code import forks, names
from exporter.sources.claude_code.bookmark import Outputs, SessionState
from exporter.sources.claude_code.chain import Chain
from exporter.sources.claude_code.progress import ProgressAgents
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.dig import dig_text
from exporter.sources.common.imported import origin_of
from exporter.sources.common.jsonl import records, records_with_offsets, side_file
from exporter.sources.common.notes import TURNS_READ_AGAIN, Bookmark, Json, Notes
from exporter.sources.common.times import timestamp

_CHAIN = {"user", "assistant", "system", "attachment", "progress"}
_BOOKKEEPING = {
    "agent-color", "agent-name", "agent-setting", "atis-latch", "attribution-snapshot", "bridge-session",
    "call-started", "content-replacement", "cost-state", "fork-context-ref", "last-prompt", "mode", "permission-mode",
    "relocated", "speculation-accept", "stream_event", "tag", "task-summary", "tools-used",
    "worktree-state",
}  # fmt: skip
_BOOKKEEPING_PREFIXES = ("api-request", "api-call", "file-history-", "marble-origami-")
_TITLE_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle"}


def parse(snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    outputs = Outputs([part for part in snapshot.parts if part.path.endswith(f"/{names.OUTPUTS}/{part.name}")])
    transcripts = [part for part in snapshot.parts if part.name.endswith(".jsonl")]
    if not transcripts:
        return
    stem, facts = transcripts[0].name.removesuffix(".jsonl"), snapshot.facts
    is_agent = stem.startswith(names.AGENT_PREFIX)
    native_id = names.agent_native_id(facts.get("session", ""), stem) if is_agent else stem
    session = _SessionReader(native_id, is_agent, facts.get("agents", ()), outputs, notes)
    session.main.copied_until = dig_text(facts, forks.FACT, "until")
    for part in sorted(transcripts, key=_age) if len(transcripts) > 1 else transcripts:
        with notes.guard(part.path):
            session.read(part, snapshot.bookmark)
    if snapshot.bookmark and (len(transcripts) > 1 or session.reaches_back()):
        return
    if len(transcripts) == 1 and not is_agent:
        notes.bookmark = session.bookmark()

    conversation = session.main.finish()
    if origin := dig_text(facts, forks.FACT, "session"):
        conversation.forked_from = conversation.forked_from or names.archive_id(origin)
    named = side_file(snapshot.parts, names.TITLE_FILE, notes)
    conversation.title = session.title(
        notes.text(named, "customTitle") or notes.text(named, "title"), facts.get("summaries", {})
    )
    if is_agent:
        _describe_agent(conversation, side_file(snapshot.parts, names.META_SUFFIX, notes), facts, notes)
        if session.main.copied_parent:
            conversation.forked_from = conversation.parent
    children = [*session.inline_agents(), *session.progress.conversations(session.main)]
    if "agents" in facts:  # a raw copy of format 1 may not say which sub-agents have files
        _unlink_others([conversation, *children], {*map(names.archive_id, facts["agents"]), *(c.id for c in children)})
    if _is_conversation(conversation, is_agent):
        yield conversation
    yield from children


class _SessionReader:
    def __init__(self, native_id: str, is_agent: bool, agents: Sequence[str], outputs: Outputs, notes: Notes) -> None:
        self.main = Chain(native_id, outputs, notes, is_agent=is_agent)
        self.progress = ProgressAgents(agents, outputs, notes)
        self._is_agent = is_agent
        self._outputs = outputs
        self._notes = notes
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._inline: list[Chain] = []
        self._inline_by_record: dict[str, Chain] = {}
        self._agents = agents
        self._before: SessionState | None = None
        self._bookmarks: deque[Callable[[], Bookmark]] = deque(maxlen=TURNS_READ_AGAIN)

    def read(self, part: Part, start: Bookmark | None) -> None:
        notes, previous = self._notes, -1
        self.main.next_file()
        if start:
            self._before = before = json.decode(start.state, type=SessionState)
            self._titles, self._summaries = dict(before.titles), dict(before.summaries)
            self.main.go_on_from(before.chain)
            notes.go_on_from(start)
        for offset, record in records_with_offsets(part, notes, bookmark=start):
            prompted, problems, unknown = self.main.prompted, len(notes.problems), dict(notes.unknown_kinds)
            with notes.guard():
                self._add(record)
            if self.main.prompted not in (prompted, "") and offset != previous:
                line, earlier = notes.line or 1, notes.problems[:problems]
                self._mark(Bookmark(self.main.prompted, part.path, offset, line, b"", earlier, unknown))
            previous = offset

    def bookmark(self) -> Callable[[], Bookmark] | None:
        return self._bookmarks[0] if self._bookmarks and not self._inline else None

    def reaches_back(self) -> bool:
        before, with_files = self._before, set(self._agents)
        if before is None or self._inline or self.main.reaches_back() or not self.progress.all_started_in(self.main):
            return True
        return not (
            with_files.issuperset(before.with_files)
            and set(before.without_files).isdisjoint([*with_files, *self.progress.without_files])
            and self._outputs.parts.keys().isdisjoint(before.missing_outputs)
        )

    def _mark(self, place: Bookmark) -> None:
        chain, before = self.main.state(), self._before
        if chain is None:
            return
        titles, summaries, agents = dict(self._titles), dict(self._summaries), len(self.progress.without_files)

        def bookmark() -> Bookmark:
            without_files = [*(before.without_files if before else ()), *islice(self.progress.without_files, agents)]
            missing = sorted({*(before.missing_outputs if before else ()), *self._outputs.missing})
            state = SessionState(chain(), titles, summaries, list(self._agents), without_files, missing)
            return replace(place, state=json.encode(state))

        self._bookmarks.append(bookmark)

    def title(self, from_side_file: str, summaries_elsewhere: Mapping[str, str]) -> str:
        summaries = {**summaries_elsewhere, **self._summaries}
        own = [summaries[uuid] for uuid in self.main.branches if uuid in summaries]
        titles = (self._titles.get("custom-title"), from_side_file, self._titles.get("ai-title"), *reversed(own))
        return next(filter(None, titles), "").strip()

    def inline_agents(self) -> Iterator[Conversation]:
        """The sub-agents that 1.0 wrote into their parent's file. Only the task's text ties one to its call."""
        calls = {call.call_id: call for call in self.main.agent_calls}
        for chain in self._inline:
            child = chain.finish()
            if not _is_conversation(child, is_agent=True):
                continue
            child.parent = self.main.conversation.id
            task = first_prompt(child.messages).strip()
            if call := next((c for c in calls.values() if str(c.input.get("prompt")).strip() == task), None):
                del calls[call.call_id]
                self.main.link(call, child)
            yield child

    def _add(self, record: Json) -> None:
        notes = self._notes
        kind, uuid = notes.text(record, "type"), notes.text(record, "uuid")
        if origin := origin_of(record):
            self.main.conversation.forked_from = origin
        elif kind == "queue-operation":
            self.main.queue_operation(record)
        elif kind in _TITLE_FIELDS:
            self._titles[kind] = notes.text(record, _TITLE_FIELDS[kind])
        elif kind == "pr-link":
            details = self.main.conversation.details
            urls = [*details.get("pull_requests", "").split(), notes.text(record, "prUrl")]
            details["pull_requests"] = " ".join(dict.fromkeys(urls))
        elif kind == "summary":
            self._summaries[notes.text(record, "leafUuid")] = notes.text(record, "summary")
        else:
            if not (kind in _CHAIN or kind in _BOOKKEEPING or kind.startswith(_BOOKKEEPING_PREFIXES)):
                notes.unknown("record", kind or "without a type")
            is_copy = uuid in self.main.branches or uuid in self._inline_by_record
            if (kind in _CHAIN or (uuid and "parentUuid" in record)) and not is_copy:
                self._chain_of(uuid, record).add(kind, uuid, record)
                if not self._is_agent:
                    self.progress.add(record)

    def _chain_of(self, uuid: str, record: Json) -> Chain:
        if self._is_agent or record.get("isSidechain") is not True:
            return self.main
        parent = self._notes.text(record, "parentUuid") or self._notes.text(record, "logicalParentUuid")
        chain = self._inline_by_record.get(parent)
        is_task = record.get("type") == "user" and (not parent or parent in self.main.branches)
        if chain is None and self._inline and not is_task:
            chain = self._inline[-1]  # its parent was never written
        if chain is None:
            native_id = f"{self.main.conversation.native_id}/{names.AGENT_PREFIX}{uuid or len(self._inline)}"
            chain = Chain(native_id, self._outputs, self._notes, is_agent=True)
            self._inline.append(chain)
        if uuid:
            self._inline_by_record[uuid] = chain
        return chain


def _age(part: Part) -> tuple[str, int]:
    """Orders the copies of a session: the one that began first, and of those the shortest, whose titles are older."""
    notes, began, count = Notes(), "", 0
    with notes.guard():
        for record in records(part, notes):
            count += 1
            if not began and "uuid" in record:
                began = timestamp(record.get("timestamp")) or ""
    return began, count


def _unlink_others(conversations: list[Conversation], existing: set[str]) -> None:
    for block in (b for conversation in conversations for m in conversation.messages for b in m.blocks):
        if isinstance(block, ToolResult) and block.child not in existing:
            block.child = None


def _describe_agent(conversation: Conversation, meta: Json, facts: Json, notes: Notes) -> None:
    nested_in = notes.text(meta, "parentAgentId")
    parent = names.agent_native_id(facts.get("session", ""), nested_in) if nested_in else facts.get("parent")
    conversation.parent = names.archive_id(parent) if parent else None
    conversation.parent_call = notes.text(meta, "toolUseId") or None
    conversation.title = notes.text(meta, "description") or conversation.title
    if agent_type := notes.text(meta, "agentType"):
        conversation.details["agent_type"] = agent_type


def _is_conversation(conversation: Conversation, is_agent: bool) -> bool:
    """Not a session of `/clear` and `/exit` alone, nor an agent that warms the cache or guesses the next prompt."""
    roles, task = [message.role for message in conversation.messages], first_prompt(conversation.messages).strip()
    if is_agent and roles.count("user") == 1 and (task == "Warmup" or task.startswith("[SUGGESTION MODE")):
        return False
    return any(message.role != "event" or message.kind == "plan" for message in conversation.messages)
