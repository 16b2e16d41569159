"""Recorded token counts as the model's `Usage`."""

from bisect import bisect_left

from msgspec.structs import replace

from exporter.model import Expense, Message, Usage
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import epoch

CAMEL_CASE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_NEIGHBOURS = 4
_LONGEST_REQUEST = 600  # seconds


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


def expense_of(reply: Message) -> Expense:
    """For a reply that is left out because it said nothing, though its tokens were spent."""
    return Expense(reply.usage or Usage(), reply.model or "", reply.provider or "", reply.time or "", reply.hour_cache)


def assign(requests: list[Expense], replies: list[Message]) -> None:
    """Gives each request of a side store to the reply of its time, in place of that reply's own count of output.

    A request that no reply is left for, such as a compaction's, is noted on the nearest one.
    """
    timed = sorted(replies, key=lambda reply: epoch(reply.time))
    moments, taken = [epoch(reply.time) for reply in timed], set[int]()
    for request in requests if replies else ():
        moment = epoch(request.time or None)
        place = bisect_left(moments, moment)
        around = range(max(place - _NEIGHBOURS, 0), min(place + _NEIGHBOURS, len(timed)))
        near = sorted(around, key=lambda index: abs(moments[index] - moment))
        free = [index for index in near if index not in taken and abs(moments[index] - moment) <= _LONGEST_REQUEST]
        same = [index for index in free if (timed[index].usage or Usage()).output == request.usage.output]
        if fitting := same or free:
            taken.add(fitting[0])
            reply = timed[fitting[0]]
            reply.usage, reply.tokens_are = request.usage, None
            reply.model, reply.provider = request.model or reply.model, request.provider or reply.provider
        else:
            timed[near[0]].also.append(request)
