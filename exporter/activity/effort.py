"""The time and the money that a conversation took, summed up stretch by stretch."""

from collections import Counter
from collections.abc import Mapping
from datetime import tzinfo

from msgspec import Struct

from exporter.activity.days import Charge, Day, charge_of, days_of, with_charges
from exporter.activity.derived import Window
from exporter.activity.prices import Price
from exporter.activity.requests import Replies, replies_of, requests_of, uncounted_requests
from exporter.model import Conversation, Usage


class Effort(Struct):
    days: dict[str, Day]
    charges: list[Charge]
    last_model: str | None = None
    replies: list[Replies] = []


def effort_in(zone: tzinfo, prices: Mapping[str, Price], window: Window) -> Effort:
    """The effort of one stretch. `all_effort` adds to its days what was spent."""
    conversation, start = window.conversation, window.carry.start
    days = days_of(conversation, window.derived.said, zone, since=window.carry.time if start else None)
    for day in days.values():
        day.first_said = None if day.first_said is None else start + day.first_said
    model = next((message.model for message in reversed(conversation.messages) if message.model), window.carry.model)
    charges = [charge_of(request, zone, prices) for request in requests_of(conversation)]
    return Effort(days, charges, model, replies_of(conversation, zone))


def all_effort(head: Conversation, each: list[Effort], zone: tzinfo, prices: Mapping[str, Price]) -> Effort:
    """Of the whole conversation, from that of its stretches."""
    days: dict[str, Day] = {}
    for effort in each:
        for name, day in effort.days.items():
            days[name] = _joined(days[name], day) if name in days else day
    charges = [charge for effort in each for charge in effort.charges]
    replies = [one for effort in each for one in effort.replies]
    counted: dict[str, Usage] = {}
    for charge in charges:
        counted[charge.model] = counted.get(charge.model, Usage()) + charge.spent.tokens
    charges += (charge_of(one, zone, prices) for one in uncounted_requests(head, counted, replies, each[-1].last_model))
    days = with_charges(days, charges)
    for name in _days_lacking_tokens(head, days, replies):
        days[name].lacks_tokens = True
    return Effort(dict(sorted(days.items())), charges)


def _days_lacking_tokens(head: Conversation, days: dict[str, Day], replies: list[Replies]) -> set[str]:
    """Those on which the agent says so, and those with replies but no input tokens.

    Replies before the first day with tokens may be copies, whose tokens another conversation has spent.
    """
    paid = {name for name, day in days.items() if day.spent}
    with_input = {name for name in paid if any(spent.tokens.sent for spent in days[name].spent.values())}
    lacking = {one.day for one in replies if one.lack_tokens} | (paid - with_input)
    if paid or not head.forked_from:
        lacking.update(one.day for one in replies if one.day >= min(paid, default="") and one.day not in paid)
    return lacking


def _joined(earlier: Day, later: Day) -> Day:
    return Day(
        later.first_said if earlier.first_said is None else earlier.first_said,
        earlier.messages + later.messages,
        earlier.prompts + later.prompts,
        earlier.seconds + later.seconds,
        dict(Counter(earlier.tools) + Counter(later.tools)),
    )
