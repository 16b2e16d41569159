"""The rules that DSH's loaders enforce, applied to a log before it is put where one bad file hides all others."""

import os
from typing import Any

from exporter.resume.dsh.format0 import Row

_HEADER = {"type", "version", "id", "createdAt", "cwd", "delegationDepth"}
_PLACE = {"turn", "step"}
_DATA = {
    "turn/start": {"turn"},
    "turn/end": {"turn", "reason"},
    "step/start": _PLACE,
    "step/end": _PLACE,
    "user/message": {"id", "role", "content", "source"},
    "assistant/message": _PLACE | {"message"},
    "tool/call": _PLACE | {"callId", "name", "arguments"},
    "tool/result": _PLACE | {"message"},
    "subagent/descriptor": {"version", "mode", "provider", "label"},
    "session/title": {"title", "messageSeqs", "source"},
    "session/end-seed": set[str](),
}
_MESSAGES = ("user/message", "assistant/message", "tool/result")


class InvalidLogError(Exception):
    """DSH would refuse it."""


def check(rows: list[Row]) -> None:
    header, *events = rows
    _require(header.keys() - {"parentSession", "origin"} == _HEADER, "the header has other keys")
    _require(os.path.isabs(header["cwd"]), "the folder is not absolute")
    _require(bool(events) and events[-1]["type"] == "session/end-seed", "the end-of-seed mark is missing")
    time, ids, nesting = header["createdAt"], set(), _Nesting()
    for seq, event in enumerate(events):
        kind, data = event["type"], event["data"]
        _require(event["seq"] == seq, f"event {seq} has another number")
        _require(
            isinstance(event["time"], int) and 0 <= time <= event["time"] < 2**53, f"event {seq} goes back in time"
        )
        _require(data.keys() - {"usage"} == _DATA.get(kind) and not _has_null(event), f"event {seq} has other keys")
        _require(("surfaceOp" in event) == (kind in _MESSAGES), f"event {seq} has the wrong surfaceOp")
        _require(nesting.takes(kind, data), f"event {seq}, {kind}, is out of place")
        if kind in _MESSAGES:
            message = data.get("message", data)
            _require(message["id"] not in ids and all(message["source"].values()), f"message {seq} has no id or source")
            ids.add(message["id"])
        time = event["time"]
    _require(not nesting.in_turn, "the last turn does not end")


class _Nesting:
    """Turns hold steps, and a step holds each of its calls with the result."""

    def __init__(self) -> None:
        self.in_turn = self._in_step = False
        self._turn = self._step = 0
        self._asked: dict[str, tuple[str, str]] = {}
        self._running: set[str] = set()

    def takes(self, kind: str, data: Row) -> bool:
        if kind == "turn/start":
            allowed, self.in_turn, self._turn, self._step = not self.in_turn, True, self._turn + 1, 0
        elif kind == "turn/end":
            allowed, self.in_turn = self.in_turn and not self._in_step, False
        elif kind == "step/start":
            allowed, self._in_step, self._step = self.in_turn and not self._in_step, True, self._step + 1
        elif kind == "step/end":
            allowed, self._in_step = self._in_step and not self._asked and not self._running, False
        else:
            allowed = kind.startswith(("session/", "subagent/")) or (self._in_step and self._pairs(kind, data))
        return allowed and (data.get("turn", self._turn), data.get("step", self._step)) == (self._turn, self._step)

    def _pairs(self, kind: str, data: Row) -> bool:
        if kind == "assistant/message":
            calls = [block for block in data["message"]["content"] if block["type"] == "tool-call"]
            count = len(self._asked) + len(calls)
            self._asked |= {call["id"]: (call["name"], call["arguments"]) for call in calls}
            return len(self._asked) == count and all(call["id"] and call["name"] for call in calls)
        if kind == "tool/call":
            self._running.add(data["callId"])
            return self._asked.pop(data["callId"], None) == (data["name"], data["arguments"])
        if kind == "tool/result":
            id = data["message"]["source"]["callId"]
            was_running = id in self._running
            self._running.discard(id)
            return was_running and [block.get("toolCallId") for block in data["message"]["content"]] == [id]
        return True


def _has_null(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_null, inner))


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise InvalidLogError(fault)
