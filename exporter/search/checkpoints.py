"""Where in a long conversation the index may carry on after it grew.

What is talk depends on other messages too (`activity/talk.py`). A command or a result looks ahead, but never past a
message of the person or the agent, so a checkpoint stands at one. A plan that was written to a file looks back.
"""

import msgspec

from exporter.activity.actions import Plan
from exporter.activity.recognition import actions
from exporter.archive.hashes import short_hash
from exporter.archive.reading import Reading
from exporter.model import Message, ToolCall, ToolResult
from exporter.search.contents import Checkpoint
from exporter.search.searchable import of_head


def holds(checkpoint: Checkpoint, reading: Reading) -> bool:
    if checkpoint.message >= reading.settled or checkpoint.stamp != _stamp(reading, checkpoint.message):
        return False
    rest = reading.messages(checkpoint.message, reading.count)
    return not _has_plan_file(rest) and not (checkpoint.has_plan_file and _has_late_result(rest))


def advanced(earlier: Checkpoint | None, reading: Reading) -> Checkpoint | None:
    """The last one that growth will leave alone. `earlier` is one that holds."""
    start = earlier.message if earlier else 0
    settled = reading.messages(start, reading.settled) if reading.settled else []
    spoken = [index for index, message in enumerate(settled, start) if message.role in ("user", "assistant")]
    if not spoken or not spoken[-1]:
        return None
    has_plan_file = earlier.has_plan_file if earlier else _has_plan_file(settled)
    if has_plan_file and _has_late_result(reading.messages(spoken[-1], reading.count)):
        return earlier
    return Checkpoint(spoken[-1], _stamp(reading, spoken[-1]), has_plan_file)


def _stamp(reading: Reading, message: int) -> str:
    return short_hash(msgspec.json.encode([reading.stamp(message + 1), of_head(reading.head)]))


def _has_plan_file(messages: list[Message]) -> bool:
    """Whether a call proposes a plan that its input does not hold."""
    return any(not (isinstance(one, Plan) and one.roles) for one in actions(messages, only=("plan",)))


def _has_late_result(messages: list[Message]) -> bool:
    """Whether a result may answer a call that came before these messages."""
    called = set()
    for message in messages:
        for block in message.blocks:
            if isinstance(block, ToolCall) and block.call_id:
                called.add(block.call_id)
            elif isinstance(block, ToolResult) and block.call_id not in called:
                return True
    return False
