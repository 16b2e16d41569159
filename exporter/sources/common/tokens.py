"""Recorded token counts as the model's `Usage`."""

from msgspec.structs import replace

from exporter.model import Message, Usage
from exporter.sources.common.notes import Json, Notes

CAMEL_CASE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def read_usage(counts: Json, notes: Notes, *fields: str) -> Usage:
    """`fields` name the input, the output, and if recorded, what the cache served and what it stored."""
    return Usage(*(notes.count(counts, field) for field in fields))


def without_cached(usage: Usage) -> Usage:
    """For agents that count cached tokens as input too."""
    return replace(usage, input=max(0, usage.input - usage.cache_read - usage.cache_write))


def add_usage(message: Message, usage: Usage) -> None:
    message.usage = (message.usage or Usage()) + usage
