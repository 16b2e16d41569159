"""The rows of a log in format 0, which every release up to 0.1.1 reads and later ones convert.

The converter refuses a whole session for one key, event or source kind that it does not know.
"""

import hashlib
from typing import Any

from msgspec import json

from exporter.model import Block, Text, Thinking, ToolCall, Usage
from exporter.resume.session import Session
from exporter.resume.steps import Step, calls
from exporter.sources.common.times import epoch
from exporter.sources.dsh.layout import EXPORTED

Row = dict[str, Any]


def rows(session: Session) -> list[Row]:
    log = _Log(session)
    for step in session.steps:
        log.take(step)
    return log.finish()


class _Log:
    def __init__(self, session: Session) -> None:
        self._session, self._time = session, max(0, int(session.created * 1000))
        header: Row = {"type": "session", "version": 0, "id": session.id, "createdAt": self._time, "cwd": session.cwd}
        lineage = {"parentSession": session.parent, "origin": "subagent"} if session.parent else {}
        self._rows = [header | lineage | {"delegationDepth": session.depth}]
        self._turn = self._step = 0
        self._in_step = self._prompted = False
        self._ids: set[str] = set()

    def take(self, step: Step) -> None:
        message = step.message
        if message.role == "user" and self._prompted:
            self._end_turn()
        self._advance(message.time)
        self._open_step()
        self._prompted = self._prompted or message.role != "event"
        content = [_block(block) for block in message.blocks]
        if message.role == "assistant":
            self._reply(step, content)
            return
        source = {"kind": "user"} if message.role == "user" else {"kind": "plugin", "plugin": "convexport"}
        if message.role == "event" and message.kind:
            content[0]["text"] = f"[{message.kind}] {content[0]['text']}"
        self._add("user/message", self._message(message.key, "user", content, source), surface=True)

    def finish(self) -> list[Row]:
        if self._step:
            self._end_turn()
        self._add("session/title", {"title": self._session.title, "messageSeqs": [], "source": {"kind": "user"}})
        self._add("session/end-seed", {})
        return self._rows

    def _reply(self, step: Step, content: list[Row]) -> None:
        session, reply = self._session, step.message
        model = reply.model or session.model or "imported"
        source = {"kind": "model", "provider": f"convexport:{session.source}", "model": model}
        data = self._place() | {"message": self._message(reply.key, "assistant", content, source)}
        self._add("assistant/message", data | _usage(reply.usage), surface=True)
        for block in content:
            if block["type"] == "tool-call":
                call = {"callId": block["id"], "name": block["name"], "arguments": block["arguments"]}
                self._add("tool/call", self._place() | call)
        for id in (call.call_id for call in calls(step)):
            result, time = step.results[id]
            self._advance(time)
            told = {
                "type": "tool-result",
                "toolCallId": id,
                "content": [_block(Text(result.text))],
                "isError": result.is_error,
            }
            message = self._message(id, "user", [told], {"kind": "tool", "callId": id})
            self._add("tool/result", self._place() | {"message": message}, surface=True)
        self._end_step()

    def _message(self, key: str, role: str, content: list[Row], source: Row) -> Row:
        """The id stands for the content, so the ids in a log tell whether its conversation has changed since."""
        id = EXPORTED + hashlib.sha256(json.encode((self._session.id, key, role, content))).hexdigest()[:24]
        id = f"{id}-{len(self._rows)}" if id in self._ids else id
        self._ids.add(id)
        return {"id": id, "role": role, "content": content, "source": source}

    def _open_step(self) -> None:
        """Before any message, the first prompt too: format 3 puts the system prompt there."""
        if not self._step:
            self._turn += 1
            self._add("turn/start", {"turn": self._turn})
            if self._turn == 1 and self._session.parent:
                # Version 3 is the only one that the converter accepts.
                label = {"version": 3, "mode": "one-shot", "provider": "convexport", "label": self._session.title}
                self._add("subagent/descriptor", label)
        if not self._in_step:
            self._step, self._in_step = self._step + 1, True
            self._add("step/start", self._place())

    def _end_step(self) -> None:
        if self._in_step:
            self._add("step/end", self._place())
            self._in_step = False

    def _end_turn(self) -> None:
        self._end_step()
        self._add("turn/end", {"turn": self._turn, "reason": {"kind": "completed"}})
        self._step, self._prompted = 0, False

    def _place(self) -> Row:
        return {"turn": self._turn, "step": self._step}

    def _advance(self, time: str | None) -> None:
        self._time = max(self._time, int(epoch(time) * 1000))

    def _add(self, kind: str, data: Row, surface: bool = False) -> None:
        row = {"type": kind, "seq": len(self._rows) - 1, "time": self._time, "data": data}
        self._rows.append(row | {"surfaceOp": "append"} if surface else row)


def _block(block: Block) -> Row:
    if isinstance(block, ToolCall):
        return {
            "type": "tool-call",
            "id": block.call_id,
            "name": block.name,
            "arguments": json.encode(block.input).decode(),
        }
    assert isinstance(block, Text | Thinking)
    return {"type": "text" if isinstance(block, Text) else "reasoning", "text": block.text}


def _usage(usage: Usage | None) -> Row:
    if usage is None:
        return {}
    cached = {"cacheReadTokens": usage.cache_read, "cacheWriteTokens": usage.cache_write}
    counts = {"inputTokens": usage.input, "outputTokens": usage.output}
    return {"usage": counts | {name: count for name, count in cached.items() if count}}
