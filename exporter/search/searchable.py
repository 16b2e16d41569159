"""The text of a conversation or memory that is searched, as passages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exporter.activity.talk import Said, talk
from exporter.model import Attachment, Block, Conversation, Image, Memory, Message, Text, Thinking, ToolCall, ToolResult
from exporter.search.passages import EVENT, FIELDS, MEMORY, NOTE, PLAN, TALK, THINKING, TOOL, Passage
from exporter.search.words import composed

TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_LINE_NUMBERS = re.compile(r"\n(?: *+[0-9]++→| {2,5}[0-9]{1,4}\t)".encode())
_PIECE, _OVERLAP = 48_000, 200  # characters


def of_head(document: Conversation | Memory) -> list[Passage]:
    """What stands outside the messages."""
    if isinstance(document, Memory):
        return [Passage(MEMORY, 0, 0, piece) for piece in _pieces(document.text)]
    texts = [*(note.text for note in document.notes), " ".join(document.tags)]
    return [Passage(NOTE, -1, number, piece) for number, text in enumerate(texts) for piece in _pieces(text)]


def of_messages(messages: list[Message], start: int) -> list[Passage]:
    """`start` is the index of the first in its conversation."""
    spoken: defaultdict[tuple[int, int], list[Said]] = defaultdict(list)
    for said in talk(messages):
        spoken[said.place].append(said)
    passages = []
    for index, message in enumerate(messages):
        for number, block in enumerate(message.blocks):
            for field, text in _texts(block, FIELDS.index(message.role), spoken.get((index, number), [])):
                for piece in _pieces(text):
                    passages.append(Passage(field, start + index, number, piece))
    return passages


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
        return TOOL, _without_line_numbers(block.text)
    return speaker, block.name


def _without_line_numbers(text: str) -> str:
    """In bytes, since one arrow makes every character of a `str` take two."""
    if not _LINE_NUMBERS.match(b"\n" + text[:20].encode()):
        return text
    return _LINE_NUMBERS.sub(b"\n", b"\n" + text.encode()).decode()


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
    """Long text in pieces that overlap a little, so that no phrase is lost at a cut."""
    text = composed(TERMINAL_CODES.sub("", text) if "\x1b" in text else text)
    pieces, start = [], 0
    while len(text) - start > _PIECE:
        end = _space_before(text, start + _PIECE)
        pieces.append(text[start:end])
        start = _space_before(text, end - _OVERLAP)
    if rest := text[start:].strip():
        pieces.append(rest)
    return pieces


def _space_before(text: str, end: int) -> int:
    found = max(text.rfind(space, end - 1000, end) for space in " \n,")
    return found if found > 0 else end
