"""Recasts a conversation as what a model's API takes: prompts, context, and replies whose every call has one result."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.pairs import Place, pairs
from exporter.archive.merge import EARLIER
from exporter.model import Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult, total_usage

INTERRUPTED = "The call was interrupted: no result was recorded."

Answer = tuple[ToolResult, str | None]
"""A call's result, and when it came."""


class Step(Struct):
    message: Message
    """Of role `user` or `event` with text alone, or a reply."""
    results: dict[str, Answer] = {}
    """For the id of each call in the reply."""


class Losses(Struct):
    """What can't be held as it was."""

    rewound_messages: int = 0
    images: int = 0
    attachments: int = 0
    calls_without_result: int = 0
    results_without_call: int = 0


def steps(messages: list[Message], losses: Losses) -> list[Step]:
    kept = [message for message in messages if not (message.rewound or (message.gone and EARLIER in message.key))]
    losses.rewound_messages += len(messages) - len(kept)
    answers, answered_by = _answers(kept, losses)
    found: list[Step] = []
    ids: Counter[str] = Counter()
    for index, message in enumerate(kept):
        blocks = [_placeholder(b, losses) if isinstance(b, Image | Attachment) else b for b in message.blocks]
        reply: Step | None = None
        last: ToolResult | None = None
        rest: list[Block] = []
        for number, block in enumerate(blocks):
            if isinstance(block, ToolResult):
                last = answered_by.get(Place(index, number))
                if last is None:
                    losses.results_without_call += 1
                    rest.append(Text(f"Result of a tool call that was not recorded:\n{block.text}"))
            elif isinstance(block, ToolCall) or message.role == "assistant":
                reply = reply or _open_reply(message, found)
                if isinstance(block, ToolCall):
                    block = replace(block, call_id=_unique(block.call_id or "call", ids), name=block.name or "unknown")
                    result, _ = reply.results[block.call_id] = answers[Place(index, number)]
                    result.call_id = block.call_id
                reply.message.blocks.append(block)
            elif last:
                last.text = "\n".join(filter(None, (last.text, block.text)))
            elif block.text.strip():
                rest.append(Text(block.text))
        if rest:
            found.append(Step(replace(message, role="user" if message.role == "user" else "event", blocks=rest)))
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


def _answers(messages: list[Message], losses: Losses) -> tuple[dict[Place, Answer], dict[Place, ToolResult]]:
    """One result for each call: by the call's place, and by the places of the results that were joined in it."""
    answers: dict[Place, Answer] = {}
    answered_by: dict[Place, ToolResult] = {}
    for pair in pairs(messages):
        if pair.call and pair.results:
            place, first = next(iter(pair.results.items()))
            text = "\n\n".join(result.text for result in pair.results.values() if result.text)
            joined = replace(first, text=text, is_error=any(result.is_error for result in pair.results.values()))
            answers[pair.place] = joined, messages[place.message].time
            answered_by.update(dict.fromkeys(pair.results, joined))
        elif pair.call:
            losses.calls_without_result += 1
            answers[pair.place] = ToolResult("", INTERRUPTED, is_error=True), None
    return answers, answered_by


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
