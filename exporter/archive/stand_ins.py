"""Finds archived messages and calls that only stood in for a better record, which the source has now given.

Without this, a merge would keep both, since it keeps whatever the new reading lacks.
"""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from exporter.model import QUEUED, STAND_IN, Message, Text, ToolCall, ToolResult


def is_marked(_: Message, call: ToolCall) -> bool:
    return STAND_IN in call.call_id


def without_calls_told_better(
    messages: list[Message], others: list[Message], is_stand_in: Callable[[Message, ToolCall], bool] = is_marked
) -> list[Message]:
    """Leave out each stand-in, and its result, if the same turn of `others` has that call in another form."""
    stand_ins = [(m, b) for m in messages for b in m.blocks if isinstance(b, ToolCall) and is_stand_in(m, b)]
    if not stand_ins:
        return messages
    calls: dict[str, list[ToolCall]] = defaultdict(list)
    for message in others:
        calls[_turn(message)] += [block for block in message.blocks if isinstance(block, ToolCall)]
    answered = {block.call_id for message in others for block in message.blocks if isinstance(block, ToolResult)}
    dropped_calls, dropped_results = set(), set()
    for message, call in stand_ins:
        in_turn = calls[_turn(message)]
        better = next((other for other in in_turn if _has_same_subject(call, other)), None)
        if call in in_turn or better is None or (is_marked(message, call) and is_marked(message, better)):
            continue
        dropped_calls.add((message.key, call.call_id))
        if better.call_id in answered and call.call_id not in answered:
            dropped_results.add(call.call_id)
    kept = []
    for message in messages:
        blocks = [
            block
            for block in message.blocks
            if not (isinstance(block, ToolCall) and (message.key, block.call_id) in dropped_calls)
            and not (isinstance(block, ToolResult) and block.call_id in dropped_results)
        ]
        kept += [replace(message, blocks=blocks)] if blocks else []
    return kept


def without_queued_twins(old: list[Message], new: list[Message]) -> list[Message]:
    """Leave out what was archived from an agent's queue, if it has since got a record of its own."""
    keys = {message.key for message in new}

    def is_twin(message: Message) -> bool:
        if not message.key.startswith(QUEUED) or message.key in keys or message.gone:
            return False
        later = (m for m in new if m.role != "assistant" and (m.time or "") >= (message.time or ""))
        return any(_repeats(other, message) for other in later)

    return [message for message in old if not is_twin(message)]


def _repeats(record: Message, queued: Message) -> bool:
    match record.blocks, queued.blocks:
        case [Text(notice)], [Text(with_tags)] if record.kind == "notification":
            return notice in with_tags
    return record.blocks == queued.blocks


def _turn(message: Message) -> str:
    """Sources with two accounts of a turn count their keys from its prompt's: `<prompt>.<reply>`."""
    return message.key.partition(".")[0]


def _has_same_subject(one: ToolCall, other: ToolCall) -> bool:
    """Whether both name the same command, pattern or file. One account may give a path in full."""
    texts, other_texts = _texts(one), _texts(other)
    if not texts or not other_texts:
        return one.name == other.name
    return any(a.endswith(b) or b.endswith(a) for a in texts for b in other_texts)


def _texts(call: ToolCall) -> list[str]:
    return ["/" + value.strip().lstrip("/") for value in call.input.values() if isinstance(value, str) and value]
