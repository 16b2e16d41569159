"""A conversation day by day: its talk, its calls, and what it cost."""

from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.prices import Price, Request, cost_of
from exporter.activity.talk import Said
from exporter.model import Conversation, ToolCall, Usage

UNDATED = ""
_PAUSE = 600  # seconds; a longer gap between two messages is not counted as work


class Spent(Struct, array_like=True, frozen=True):
    """The tokens and the money that went to one model."""

    tokens: Usage = Usage()
    dollars: float | None = None
    unpriced: str | None = None
    """What `dollars` leaves out, since it has no known price."""

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, total([self.dollars, other.dollars]), self.unpriced or other.unpriced)


class Day(Struct, array_like=True):
    first_said: int | None = None
    """The first message with talk, if the day has any."""
    messages: int = 0
    prompts: int = 0
    seconds: int = 0
    """At work."""
    tools: dict[str, int] = {}
    lacks_tokens: bool = False
    """The agent is known to have recorded only some of the day's tokens, or none."""
    spent: dict[str, Spent] = {}

    @property
    def dollars(self) -> float | None:
        return total(spent.dollars for spent in self.spent.values())

    @property
    def is_partial(self) -> bool:
        """Whether tokens or prices are known to be missing from its cost."""
        return self.lacks_tokens or any(spent.unpriced for spent in self.spent.values())


class Charge(Struct, array_like=True):
    request: int
    day: str
    model: str
    spent: Spent


def total(amounts: Iterable[float | None]) -> float | None:
    """None where no price is known."""
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def moment_of(time: str | None, zone: tzinfo) -> datetime | None:
    """A time that was recorded with no zone is taken as written. None also for a year that can only be a fault."""
    if not time or not "2000" < time < "2200":
        return None
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return None
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def day_of(time: str | None, zone: tzinfo) -> str:
    moment = moment_of(time, zone)
    return moment.date().isoformat() if moment else UNDATED


def times_of(conversation: Conversation) -> list[str | None]:
    """For each message. One with no time has that of the one before."""
    times, time = [], conversation.started or conversation.updated
    for message in conversation.messages:
        time = message.time or time
        times.append(time)
    return times


def days_of(conversation: Conversation, said: list[Said], zone: tzinfo, since: str | None = None) -> dict[str, Day]:
    """Without what was spent. `since` is the time of the message before the first, if there is one."""
    moments = [moment_of(time, zone) for time in times_of(conversation)]
    names = [moment.date().isoformat() if moment else UNDATED for moment in moments]
    days = {name: Day() for name in sorted(set(names))}
    for name, message in zip(names, conversation.messages, strict=True):
        day = days[name]
        day.messages += 1
        day.prompts += message.role == "user"
        for block in message.blocks:
            if isinstance(block, ToolCall):
                day.tools[block.name] = day.tools.get(block.name, 0) + 1
    for one in reversed(said):
        days[names[one.place.message]].first_said = one.place.message
    for before, after in pairwise(sorted(filter(None, [moment_of(since, zone), *moments]))):
        if (gap := after.timestamp() - before.timestamp()) <= _PAUSE:
            days.setdefault(after.date().isoformat(), Day()).seconds += round(gap)
    return days


def charge_of(request: Request, zone: tzinfo, own_prices: Mapping[str, Price]) -> Charge:
    spent = Spent(request.usage, *cost_of(request, own_prices))
    return Charge(request.id, day_of(request.time, zone), request.model, spent)


def with_charges(days: dict[str, Day], charges: Iterable[Charge]) -> dict[str, Day]:
    found = {name: replace(day, spent={}) for name, day in days.items()}
    for charge in charges:
        spent = found.setdefault(charge.day, Day()).spent
        spent[charge.model] = spent.get(charge.model, Spent()) + charge.spent
    return found
