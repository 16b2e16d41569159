"""Which results answer which call."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from exporter.model import Message, ToolCall, ToolResult


class Place(NamedTuple):
    """Both count from 0."""

    message: int
    block: int


class Pair(Struct):
    place: Place
    call: ToolCall | None
    """None where only a result was recorded. The place is then the result's."""
    results: dict[Place, ToolResult] = {}


def pairs(messages: Sequence[Message]) -> list[Pair]:
    """In the order of the calls. Some agents give no id, use one again, or record a result before its call."""
    calls: dict[Place, Pair] = {}
    latest: dict[str, Pair] = {}
    for index, message in enumerate(messages):
        for number, block in enumerate(message.blocks):
            if isinstance(block, ToolCall):
                pair = calls[Place(index, number)] = Pair(Place(index, number), block)
                latest.setdefault(block.call_id, pair)

    found = []
    waiting: defaultdict[str, deque[Pair]] = defaultdict(deque)
    for index, message in enumerate(messages):
        if message.role == "user" and not message.kind:
            waiting[""].clear()
        for number, block in enumerate(message.blocks):
            if isinstance(block, ToolCall):
                pair, queue = calls[Place(index, number)], waiting[block.call_id]
                if block.call_id and queue and queue[0].place.message != index:
                    queue.clear()  # the id is in use again, so the earlier call will get no answer
                queue.append(pair)
                latest[block.call_id] = pair
                found.append(pair)
            elif isinstance(block, ToolResult):
                queue = waiting[block.call_id]
                owner = queue.popleft() if queue else latest.get(block.call_id)
                if owner is None:
                    found.append(owner := Pair(Place(index, number), None))
                owner.results[Place(index, number)] = block
    return found
