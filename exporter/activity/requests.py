"""The requests that a conversation paid for: those that its messages count, and those that only its totals do."""

import hashlib
from collections.abc import Iterator
from datetime import tzinfo
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import astuple, replace

from exporter.activity.days import day_of, times_of
from exporter.activity.prices import Request
from exporter.model import Conversation, Expense, Usage

UNNAMED_MODEL = "(model not recorded)"


class Replies(Struct, array_like=True):
    """The replies that one model gave on one day."""

    day: str
    model: str
    provider: str | None
    time: str | None
    """Of the first."""
    uncounted: int = 0
    """How many of them have no count of input tokens."""
    lack_tokens: bool = False


def requests_of(conversation: Conversation) -> Iterator[Request]:
    model = conversation.models[0] if conversation.models else UNNAMED_MODEL
    for message, time in zip(conversation.messages, times_of(conversation), strict=True):
        model = message.model or model
        place = conversation.source, message.key, message.time or conversation.id
        if (usage := message.usage) and usage.total:
            id, is_sum = _id(*place, usage.cache_read), message.tokens_are == "sum"
            yield Request(id, time, model, usage, message.hour_cache, message.speed, is_sum, message.provider)
        for number, one in enumerate(message.also):
            request = Request(_id(*place, "also", number), one.time or time, one.model or model, one.usage)
            request.hour_cache, request.provider = one.hour_cache, one.provider or None
            if request.model == model:
                request.speed, request.provider = message.speed, request.provider or message.provider
            yield request


def replies_of(conversation: Conversation, zone: tzinfo) -> list[Replies]:
    """Only the replies whose own counts are not whole."""
    found: dict[tuple[str, str], Replies] = {}
    model = conversation.models[0] if conversation.models else UNNAMED_MODEL
    for message, time in zip(conversation.messages, times_of(conversation), strict=True):
        model = message.model or model
        is_part = message.tokens_are == "part"
        if is_part or (message.role == "assistant" and not (message.usage and message.usage.sent)):
            day = day_of(time, zone)
            replies = found.setdefault((day, model), Replies(day, model, message.provider, time))
            replies.uncounted += not is_part
            replies.lack_tokens |= is_part
    return list(found.values())


def uncounted_requests(
    head: Conversation, counted: dict[str, Usage], replies: list[Replies], last_model: str | None
) -> Iterator[Request]:
    """What the conversation's totals have beyond the tokens that its messages have `counted` for each model.

    It goes in equal shares to the replies that have no count, and so to their days and models.
    """
    rest = (head.usage or Usage()) - sum(counted.values(), Usage())
    takers = [one for one in replies if one.uncounted]
    if head.forked_from:  # its first replies are copies, which its totals leave out
        takers = [one for one in takers if one.day == takers[-1].day]
    takers = takers or [Replies("", last_model or UNNAMED_MODEL, None, head.updated or head.started, 1)]
    for number, known in enumerate([*head.usage_by_model, None]):
        expense = known or Expense(rest)
        wanted = expense.usage - counted.get(expense.model, Usage())
        amount, rest = rest - (rest - wanted), rest - wanted
        own = [one for one in takers if one.model == expense.model] or takers
        for index, (one, share) in enumerate(zip(own, _shares(amount, [one.uncounted for one in own]), strict=True)):
            if share.total:
                request = Request(_id(head.id, number, index), one.time, expense.model or one.model, share, is_sum=True)
                yield replace(request, provider=expense.provider or one.provider)


def _shares(usage: Usage, weights: list[int]) -> Iterator[Usage]:
    """They add up to `usage` exactly."""
    given, whole = Usage(), sum(weights)
    for reached in accumulate(weights):
        due = Usage(*(count * reached // whole for count in astuple(usage)))
        yield due - given
        given = due


def _id(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=7).digest())
