"""What reading a transcript from one of its prompts on needs to know of the records before.

Later records can change earlier messages: a rewind, a late step of a sub-agent, a prompt that was told twice. The
reader then finds that they *reach back*, and gives nothing, so that the whole transcript is read.
"""

from msgspec import Struct

from exporter.model import Conversation
from exporter.sources.claude_code.prompt_queue import Queued
from exporter.sources.common.base import Part


class ChainState(Struct):
    facts: Conversation
    """With no messages."""
    session: str
    under_own_id: bool
    waiting: list[Queued]
    records: list[str]
    reply_ids: list[str]
    traces: list[str]
    """Of queued prompts, which later records may tell again."""
    marks_prompts: bool = False


class SessionState(Struct):
    chain: ChainState
    titles: dict[str, str]
    summaries: dict[str, str]
    with_files: list[str]
    without_files: list[str]
    """Both are native ids of sub-agents."""
    missing_outputs: list[str]


class Outputs:
    """The files in which Claude Code saved large results."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = {part.name: part for part in parts}
        self.missing: set[str] = set()

    def get(self, name: str) -> Part | None:
        if name not in self.parts:
            self.missing.add(name)
        return self.parts.get(name)
