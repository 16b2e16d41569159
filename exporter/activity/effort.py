"""The time and the money that a conversation took, summed up stretch by stretch."""

from collections import Counter
from collections.abc import Mapping
from datetime import tzinfo

from msgspec import Struct

from exporter.activity.days import Charge, Day, charge_of, days_of, requests_of, uncounted_request, with_charges
from exporter.activity.derived import Window
from exporter.activity.prices import Price
from exporter.model import Conversation, Usage


class Effort(Struct):
    days: dict[str, Day]
    charges: list[Charge]
    last_model: str | None = None


def effort_in(zone: tzinfo, prices: Mapping[str, Price], window: Window) -> Effort:
    """Its days lack what was spent."""
    conversation, start = window.conversation, window.carry.start
    days = days_of(conversation, window.derived.said, zone, since=window.carry.time if start else None)
    for day in days.values():
        day.first_said = None if day.first_said is None else start + day.first_said
    model = next((message.model for message in reversed(conversation.messages) if message.model), window.carry.model)
    return Effort(days, [charge_of(request, zone, prices) for request in requests_of(conversation)], model)


def all_effort(head: Conversation, each: list[Effort], zone: tzinfo, prices: Mapping[str, Price]) -> Effort:
    """Of the whole conversation, from that of its stretches."""
    days: dict[str, Day] = {}
    for effort in each:
        for name, day in effort.days.items():
            days[name] = _joined(days[name], day) if name in days else day
    charges = [charge for effort in each for charge in effort.charges]
    counted = sum((charge.spent.tokens for charge in charges), Usage())
    if request := uncounted_request(head, counted, each[-1].last_model):
        charges.append(charge_of(request, zone, prices))
    return Effort(with_charges(dict(sorted(days.items())), charges), charges)


def _joined(earlier: Day, later: Day) -> Day:
    return Day(
        later.first_said if earlier.first_said is None else earlier.first_said,
        earlier.messages + later.messages,
        earlier.prompts + later.prompts,
        earlier.seconds + later.seconds,
        dict(Counter(earlier.tools) + Counter(later.tools)),
    )
