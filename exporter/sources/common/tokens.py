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


def without_cached_if_included(usage: Usage) -> Usage:
    """For agents that pass on each provider's own way of counting. An input smaller than the cache can't include it."""
    return without_cached(usage) if usage.input >= usage.cache_read + usage.cache_write else usage


def add_usage(message: Message, usage: Usage) -> None:
    message.usage = (message.usage or Usage()) + usage
