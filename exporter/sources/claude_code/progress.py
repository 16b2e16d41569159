"""Recovers the sub-agents that have no file of their own from the `agent_progress` records of their parent.

Those hold the task, the calls and their results, but no text or thinking. The answer stands in the parent's result.
"""

from collections.abc import Collection, Iterator

from exporter.model import RECOVERED, Conversation
from exporter.sources.claude_code import names
from exporter.sources.claude_code.bookmark import Outputs
from exporter.sources.claude_code.chain import Chain
from exporter.sources.common.dig import dig, dig_mapping, dig_text
from exporter.sources.common.notes import Json, Notes

_OF_THE_SESSION = ("sessionId", "cwd", "gitBranch", "version")


class ProgressAgents:
    def __init__(self, with_files: Collection[str], outputs: Outputs, notes: Notes) -> None:
        self._with_files, self._outputs, self._notes = with_files, outputs, notes
        self._chains: dict[str, Chain] = {}
        self.without_files: dict[str, None] = {}
        """The native ids of all such that the records name, in order."""

    def add(self, record: Json) -> None:
        """Take in any record of the parent."""
        session, data, outcome = dig_text(record, "sessionId"), dig_mapping(record, "data"), record.get("toolUseResult")
        if data.get("type") == "agent_progress" and (agent := dig_text(data, "agentId")):
            if (native_id := names.agent_native_id(session, agent)) not in self._with_files:
                self.without_files[native_id] = None
                self._step(native_id, record, self._notes.mapping(data, "message"))
        elif agent := dig_text(outcome, "agentId"):
            if (native_id := names.agent_native_id(session, agent)) not in self._with_files:
                self.without_files[native_id] = None
            if chain := self._chains.get(native_id):
                answer = {"content": dig(outcome, "content"), "usage": dig(outcome, "usage"), "model": _model(chain)}
                _add(chain, {"type": "assistant", "uuid": record.get("uuid"), "message": answer}, record)

    def all_started_in(self, parent: Chain) -> bool:
        calls = {call.call_id for call in parent.agent_calls}
        return all(chain.conversation.parent_call in calls for chain in self._chains.values())

    def conversations(self, parent: Chain) -> Iterator[Conversation]:
        calls = {call.call_id: call for call in parent.agent_calls}
        for chain in self._chains.values():
            child = chain.finish()
            child.parent = parent.conversation.id
            child.details[RECOVERED] = "from its parent's progress records, which hold no thinking"
            if call := calls.get(child.parent_call or ""):
                parent.link(call, child)
            yield child

    def _step(self, native_id: str, record: Json, inner: Json) -> None:
        if native_id not in self._chains:
            self._chains[native_id] = Chain(native_id, self._outputs, self._notes, is_agent=True)
            self._chains[native_id].conversation.parent_call = dig_text(record, "parentToolUseID") or None
            if inner.get("type") != "user" and (task := dig_text(record, "data", "prompt")):
                _add(self._chains[native_id], {"type": "user", "uuid": "task", "message": {"content": task}}, record)
        _add(self._chains[native_id], inner, record)


def _add(chain: Chain, inner: Json, around: Json) -> None:
    if (uuid := dig_text(inner, "uuid")) not in chain.branches:
        facts = {field: around[field] for field in (*_OF_THE_SESSION, "timestamp", "forkedFrom") if field in around}
        facts |= {"parentUuid": chain.branches.last} | inner
        chain.add(dig_text(inner, "type"), uuid, facts)
        chain.conversation.forked_from = None  # a fork's mark on the record only says that its tokens are counted


def _model(chain: Chain) -> str | None:
    return next((message.model for message in reversed(chain.conversation.messages) if message.model), None)
