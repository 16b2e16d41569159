"""The text of a conversation or memory that is searched, as passages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exporter.activity.talk import Said
from exporter.model import Attachment, Block, Conversation, Image, Memory, Message, Text, Thinking, ToolCall, ToolResult
from exporter.search.numbered import without_numbers
from exporter.search.passages import (
    EVENT,
    FIELDS,
    MEMORY,
    NOTE,
    PLAN,
    TALK,
    THINKING,
    TOOL,
    Passage,
    searched,
)

LONG_OUTPUT = 1000
"""In characters. A page has only the start of a longer one."""
_PIECE, _OVERLAP = 48_000, 200  # characters


def of_head(document: Conversation | Memory) -> list[Passage]:
    """What stands outside the messages."""
    if isinstance(document, Memory):
        return [Passage(MEMORY, 0, 0, piece) for piece in _pieces(document.text)]
    texts = [*(note.text for note in document.notes), " ".join(document.tags)]
    return [Passage(NOTE, -1, number, piece) for number, text in enumerate(texts) for piece in _pieces(text)]


def of_messages(messages: list[Message], said: list[Said], start: int) -> list[Passage]:
    """`start` is the number of the first in its conversation. The places in `said` count from that one."""
    spoken: defaultdict[tuple[int, int], list[Said]] = defaultdict(list)
    for one in said:
        spoken[one.place].append(one)
    passages: list[Passage] = []
    for index, message in enumerate(messages):
        for number, block in enumerate(message.blocks):
            own = spoken.get((index, number), [])
            for field, text in _texts(block, FIELDS.index(message.role), own):
                is_output = field in (TOOL, EVENT) and isinstance(block, Text | ToolResult)
                bare, numbers = without_numbers(text) if is_output else (text, None)
                if is_output and len(text) > LONG_OUTPUT:
                    passages += (Passage(field, start + index, number, *piece, numbers) for piece in _overlapping(bare))
                else:
                    fate = _fate(message, own) if field in TALK else ""
                    passages += (Passage(field, start + index, number, piece, fate=fate) for piece in _pieces(bare))
    return passages


def _fate(message: Message, spoken: list[Said]) -> str:
    if message.rewound or message.gone:
        return "rewound" if message.rewound else "no longer in the source"
    return "sent back" if any(one.verdict == "sent back" for one in spoken) else ""


def _texts(block: Block, speaker: int, spoken: list[Said]) -> list[tuple[int, str]]:
    """A plan or a refusal stands twice: as talk, and in the record of the call that carried it."""
    field, text = _searchable(block, speaker)
    if not spoken and field not in TALK:
        return [(field, text)]
    said = [(PLAN if one.kind == "plan" else FIELDS.index(one.speaker), one.text) for one in spoken]
    if (field, text) in said or isinstance(block, Image | Attachment):
        return [(field, text)]
    return [*said, (EVENT if field in TALK else field, text)]


def _searchable(block: Block, speaker: int) -> tuple[int, str]:
    if isinstance(block, Text):
        return speaker, block.text
    if isinstance(block, Thinking):
        return THINKING, block.text
    if isinstance(block, ToolCall):
        return TOOL, "\n".join([block.name, *_values(block.input)])
    if isinstance(block, ToolResult):
        return TOOL, block.text
    return speaker, block.name


def _values(given: dict[str, Any]) -> Iterator[str]:
    """A tool's own parameter names would match everywhere; keys further down are data."""
    waiting = list(reversed(given.values()))
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed([part for pair in value.items() for part in pair])
        elif isinstance(value, list):
            waiting += reversed(value)
        elif value is not None:
            yield str(value)


def _pieces(text: str) -> list[str]:
    return [stripped for piece, _ in _overlapping(searched(text)) if (stripped := piece.strip())]


def _overlapping(text: str) -> list[tuple[str, int]]:
    """Long text in pieces that overlap a little, so that no phrase is lost at a cut. Each comes with its overlap."""
    pieces, start, overlap = [], 0, 0
    while len(text) - start > _PIECE:
        end = _break_before(text, start + _PIECE)
        pieces.append((text[start:end], overlap))
        start = _break_before(text, end - _OVERLAP)
        overlap = len(text[start:end].encode())
    return [*pieces, (text[start:], overlap)]


def _break_before(text: str, end: int) -> int:
    """At the start of a line if one is near, else of a word."""
    found = (text.rfind(space, end - 1000, end) for space in "\n ,")
    return next((position + 1 for position in found if position > 0), end)
