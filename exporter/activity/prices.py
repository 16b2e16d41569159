"""What a request would cost at list prices, from the table that genai-prices ships. Nothing is fetched."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from exporter.model import Usage

_Rate = Annotated[float, Meta(ge=0)]
_CURSOR_NAME = re.compile(r"claude-([\d.]+)-(opus|sonnet|haiku)")
_LOCAL = re.compile(
    r"ollama|lm[-_ ]?studio|llama[-_.]?(?:cpp|swap|server|file)|vllm|mlx|^oss$|^local(?:ai|host)?$", re.I
)
_PROVIDERS = {"togetherai": "together", "z-ai": "zai", "zhipu": "zhipuai"}
"""Agents' names for providers that the library knows by another."""
_LATEST = datetime.max.replace(tzinfo=UTC)  # the latest prices, with no look at the clock


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars for a million tokens. Cached tokens with no price of their own cost what other input does."""

    input: _Rate
    output: _Rate
    cache_read: _Rate | None = None
    cache_write: _Rate | None = None
    cache_write_1h: _Rate | None = None


class Request(Struct, array_like=True):
    id: int
    """The same in every conversation that holds a copy of it."""
    time: str | None
    model: str
    usage: Usage
    hour_cache: int = 0
    speed: str | None = None
    is_sum: bool = False
    """It stands for many requests, so its size says nothing about theirs."""
    provider: str | None = None


class Cost(NamedTuple):
    dollars: float | None
    unpriced: str | None = None
    """The model, or the model's speed, whose price is not known."""


class _Rates(NamedTuple):
    by_size: list[tuple[int, Price]]
    """Each with the size of request above which it applies, the largest first."""
    factor: float | None = 1
    """For a speed that these rates do not yet include. None if its price is not known."""


def cost_of(request: Request, own_prices: Mapping[str, Price]) -> Cost:
    model, provider = request.model, request.provider or ""
    if price := own_prices.get(f"{provider}/{model}") or own_prices.get(model):
        return Cost(_dollars(request, price))
    rates = _listed(model, provider, (request.time or "")[:13], request.speed)
    size = 0 if request.is_sum else request.usage.sent  # some models cost more for all tokens of a large request
    price = next((price for start, price in rates.by_size if size > start), None)
    if price is None:
        return Cost(None, model)
    if rates.factor is None:
        return Cost(_dollars(request, price), f"the {request.speed} speed of {model}")
    return Cost(_dollars(request, price) * rates.factor)


def _dollars(request: Request, price: Price) -> float:
    usage = request.usage
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    long_write = write if price.cache_write_1h is None else price.cache_write_1h
    long_lived = min(request.hour_cache, usage.cache_write)
    cached = usage.cache_read * read + usage.cache_write * write + long_lived * (long_write - write)
    return (usage.input * price.input + usage.output * price.output + cached) / 1e6


@lru_cache(4096)
def _listed(model: str, provider: str, hour: str, speed: str | None) -> _Rates:
    """The rates that held in that hour. The library would take half a millisecond to price each request itself."""
    if _is_free(model, provider):
        return _Rates([(-1, Price(0, 0))])
    import genai_prices  # slow to import

    try:
        moment = datetime.fromisoformat(hour).replace(tzinfo=UTC)
    except ValueError:
        moment = _LATEST
    for name, seller in _spellings(model, provider):
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), name, provider_id=seller).model
        except LookupError:
            continue
        if standard := _by_size(found.get_prices(moment)):
            return _at_speed(found, moment, speed, standard) if speed else _Rates(standard)
    return _Rates([])


def _at_speed(model: Any, moment: datetime, speed: str, standard: list[tuple[int, Price]]) -> _Rates:
    """The library lists many a service tier only from the day on which it was checked, though it cost more before.

    For earlier requests the tier changes the price of their day by the factor that it has today.
    """
    context = {"speed": speed, "service_tier": speed}
    if (listed := _by_size(model.get_prices(moment, context))) != standard:
        return _Rates(listed)
    usual, special = (_by_size(model.get_prices(_LATEST, given))[-1][1].output for given in (None, context))
    return _Rates(standard, special / usual if usual and special != usual else None)


def _by_size(listed: Any) -> list[tuple[int, Price]]:
    from genai_prices.types import TieredPrices

    def rate(one: Any, start: int) -> float | None:
        if isinstance(one, TieredPrices):
            one = [one.base, *(tier.price for tier in one.tiers if tier.start <= start)][-1]
        return None if one is None else float(one)

    rates = {field: getattr(listed, f"{field}_mtok", None) for field in Price.__struct_fields__}
    if rates["input"] is None or rates["output"] is None:
        return []
    starts = {tier.start for one in rates.values() if isinstance(one, TieredPrices) for tier in one.tiers}
    return [
        (start, Price(**{field: rate(one, start) for field, one in rates.items()}))  # type: ignore[arg-type]
        for start in sorted({-1, *starts}, reverse=True)
    ]


def _is_free(model: str, provider: str) -> bool:
    """Whether it is a router's free offer, or runs on the user's machine. Ollama also serves models from its cloud."""
    server = provider or model.rpartition("/")[0].partition("/")[0]
    is_local = bool(_LOCAL.search(server)) and not (server.endswith("cloud") or model.endswith("cloud"))
    return is_local or model.endswith((":free", "-free"))


def _spellings(model: str, provider: str) -> Iterator[tuple[str, str | None]]:
    """Names and providers to ask the library for: who served the model comes first, and then who made it.

    Agents put a provider before the name, or write the name in their own way.
    """
    prefix, _, name = model.rpartition("/")
    if " " in name:  # as a menu shows it: Gemini 3.1 Pro (High)
        name = "-".join(name.partition("(")[0].lower().split())
    first, _, rest = model.partition("/")
    for server, served in ((provider, model), (first if prefix else "", rest)):
        # A subscription or a region follows the provider's name, as in `zai-coding-plan`.
        for seller in dict.fromkeys([server, server.partition("-")[0]]) if server else ():
            yield served, _PROVIDERS.get(seller, seller)
            yield name, _PROVIDERS.get(seller, seller)
    yield name, None
    if cursor := _CURSOR_NAME.match(name):
        yield f"claude-{cursor[2]}-{cursor[1]}", None
    if "." in name.partition("-")[0]:
        yield name, "aws"
    if prefix:
        yield model.removeprefix("openrouter/"), "openrouter"
