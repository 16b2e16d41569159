"""Recasts a conversation as what DSH can hold: prompts, context, and replies whose every call has one result."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from exporter.archive.merge import EARLIER
from exporter.model import Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult, total_usage

INTERRUPTED = "The call was interrupted: no result was recorded."


class Step(Struct):
    message: Message
    """Of role `user` or `event` with text alone, or a reply."""
    results: dict[str, tuple[ToolResult, str | None]] = {}
    """For the id of each call in the reply, its result and when it came."""


class Losses(Struct):
    """What DSH can't hold as it was."""

    rewound_messages: int = 0
    images: int = 0
    attachments: int = 0
    calls_without_result: int = 0
    results_without_call: int = 0


def steps(messages: list[Message], losses: Losses) -> list[Step]:
    found: list[Step] = []
    callers: dict[str, list[tuple[Step, str]]] = {}
    ids: Counter[str] = Counter()
    for message in messages:
        if message.rewound or (message.gone and EARLIER in message.key):
            losses.rewound_messages += 1
            continue
        blocks = [_placeholder(b, losses) if isinstance(b, Image | Attachment) else b for b in message.blocks]
        reply: Step | None = None
        last: ToolResult | None = None
        rest: list[Block] = []
        for block in blocks:
            if isinstance(block, ToolResult):
                last = _answer(block, message.time, callers)
                if last is None:
                    losses.results_without_call += 1
                    rest.append(Text(f"Result of a tool call that was not recorded:\n{block.text}"))
            elif isinstance(block, ToolCall) or message.role == "assistant":
                reply = reply or _open_reply(message, found)
                if isinstance(block, ToolCall):
                    call = replace(block, call_id=_unique(block.call_id or "call", ids), name=block.name or "unknown")
                    callers.setdefault(block.call_id, []).append((reply, call.call_id))
                    block = call
                reply.message.blocks.append(block)
            elif last:
                last.text = "\n".join(filter(None, (last.text, block.text)))
            elif block.text.strip():
                rest.append(Text(block.text))
        if rest:
            found.append(Step(replace(message, role="user" if message.role == "user" else "event", blocks=rest)))
    for step in found:
        for call in calls(step):
            if call.call_id not in step.results:
                losses.calls_without_result += 1
                step.results[call.call_id] = (ToolResult(call.call_id, INTERRUPTED, is_error=True), None)
    return found


def calls(step: Step) -> Iterator[ToolCall]:
    return (block for block in step.message.blocks if isinstance(block, ToolCall))


def _open_reply(message: Message, found: list[Step]) -> Step:
    """Some sources record thinking as a message of its own, and model APIs refuse a reply that has nothing else."""
    step = Step(replace(message, role="assistant", blocks=[]))
    if found and all(isinstance(block, Thinking) for block in found[-1].message.blocks):
        thought = found.pop().message
        step.message.blocks, step.message.usage = thought.blocks, total_usage([thought, message])
    found.append(step)
    return step


def _answer(result: ToolResult, time: str | None, callers: dict[str, list[tuple[Step, str]]]) -> ToolResult | None:
    """Gives it to the latest reply that made the call, since some agents use an id again. Returns what that holds."""
    made = callers.get(result.call_id)
    if not made:
        return None
    step, id = made[-1]
    for other, other_id in reversed(made):
        if other is not step:
            break
        id = id if other_id in step.results else other_id
    if id in step.results:
        held = step.results[id][0]
        held.text, held.is_error = "\n\n".join(filter(None, (held.text, result.text))), held.is_error or result.is_error
    else:
        step.results[id] = (replace(result, call_id=id), time)
    return step.results[id][0]


def _unique(id: str, used: Counter[str]) -> str:
    while used[id]:
        used[id] += 1
        id = f"{id}_{used[id]}"
    used[id] += 1
    return id


def _placeholder(block: Image | Attachment, losses: Losses) -> Text:
    """A picture in its history would keep a session from going on with a model that takes text alone."""
    is_image = isinstance(block, Image)
    losses.images += is_image
    losses.attachments += not is_image
    place = f"{block.path} in the archive" if block.path else ""
    return Text(f"[{'Image' if is_image else 'Attachment'} left out: {', '.join(filter(None, (block.name, place)))}]")
