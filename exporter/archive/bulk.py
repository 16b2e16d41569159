"""The two settings that keep bulk out of the Markdown, and how what they leave relates to the whole."""

import re

from exporter.model import Attachment, Block, Conversation, Image, ToolResult
from exporter.settings import BulkSettings

_CUT = re.compile(r"\n\[… [\d,]+ characters left out; the raw copy has them …\]\n")
_LEFT_OUT = "Image left out; the raw copy has it"


def slim(conversation: Conversation, settings: BulkSettings) -> None:
    """In place."""
    limit = settings.tool_output_limit
    for message in conversation.messages:
        for index, block in enumerate(message.blocks):
            if isinstance(block, Image) and not settings.images:
                message.blocks[index] = _placeholder(block)
            elif isinstance(block, ToolResult) and limit and len(block.text) > limit + 100:
                block.text = _cut(block.text, limit // 2)


def is_same_but_for_bulk(one: Block, other: Block) -> bool:
    if isinstance(one, ToolResult) and isinstance(other, ToolResult):
        first, second = _CUT.split(one.text), _CUT.split(other.text)
        if one.call_id != other.call_id or len(first) == len(second) == 1:
            return False
        heads, tails = sorted((first[0], second[0]), key=len), sorted((first[-1], second[-1]), key=len)
        return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])
    return any(isinstance(a, Image) and _placeholder(a) == b for a, b in ((one, other), (other, one)))


def _placeholder(image: Image) -> Attachment:
    return Attachment(None, f"{_LEFT_OUT} ({image.name or image.path.rpartition('/')[2][:8]})")


def _cut(text: str, keep: int) -> str:
    """At line ends, where that costs little."""
    head, tail = text[:keep], text[len(text) - keep :]
    if "\n" in head[keep // 2 :]:
        head = head.rpartition("\n")[0]
    if "\n" in tail[: keep // 2]:
        tail = tail.partition("\n")[2]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out; the raw copy has them …]\n{tail}"
