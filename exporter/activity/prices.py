"""What a request would cost at list prices, from the table that genai-prices ships. Nothing is fetched."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

from msgspec import Meta, Struct

from exporter.model import Usage

_Rate = Annotated[float, Meta(ge=0)]
_CURSOR_NAME = re.compile(r"claude-([\d.]+)-(opus|sonnet|haiku)")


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


def dollars(request: Request, own_prices: Mapping[str, Price]) -> float | None:
    """None for a model with no known price."""
    usage = request.usage
    price = own_prices.get(request.model) or _list_price(request)
    if price is None:
        return None
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    long_write = write if price.cache_write_1h is None else price.cache_write_1h
    long_lived = min(request.hour_cache, usage.cache_write)
    cached = usage.cache_read * read + usage.cache_write * write + long_lived * (long_write - write)
    return (usage.input * price.input + usage.output * price.output + cached) / 1e6


def _list_price(request: Request) -> Price | None:
    """Some models cost more for all tokens of a large request."""
    listed = _listed(request.model, (request.time or "")[:13], request.speed)
    size = 0 if request.is_sum else request.usage.total - request.usage.output
    return next((price for start, price in listed if size > start), None)


@lru_cache(4096)
def _listed(model: str, hour: str, speed: str | None) -> list[tuple[int, Price]]:
    """The prices that held then, by the size above which each applies, the largest first.

    The library would take half a millisecond for each request, so it is only asked for the rates.
    """
    import genai_prices  # slow to import
    from genai_prices.types import TieredPrices

    try:
        moment = datetime.fromisoformat(hour).replace(tzinfo=UTC)
    except ValueError:
        moment = datetime.max.replace(tzinfo=UTC)  # the latest price, with no look at the clock

    def rate(listed: Any, start: int) -> float | None:
        if isinstance(listed, TieredPrices):
            listed = [listed.base, *(tier.price for tier in listed.tiers if tier.start <= start)][-1]
        return None if listed is None else float(listed)

    for name, provider in _spellings(model):
        try:
            found = genai_prices.calc_price(
                genai_prices.Usage(),
                name,
                provider_id=provider,
                genai_request_timestamp=moment,
                price_context={"speed": speed} if speed else None,
            ).model_price
        except LookupError:
            continue
        rates = {field: getattr(found, f"{field}_mtok", None) for field in Price.__struct_fields__}
        if rates["input"] is not None and rates["output"] is not None:
            starts = {tier.start for one in rates.values() if isinstance(one, TieredPrices) for tier in one.tiers}
            return [
                (start, Price(**{field: rate(one, start) for field, one in rates.items()}))  # type: ignore[arg-type]
                for start in sorted({-1, *starts}, reverse=True)
            ]
    return []


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Agents put a provider before the name, or write it in their own way."""
    provider, _, name = model.rpartition("/")
    if provider.startswith("ollama"):  # it runs on the user's machine
        return
    if " " in name:  # as a menu shows it: Gemini 3.1 Pro (High)
        name = "-".join(name.partition("(")[0].lower().split())
    yield name, None
    if cursor := _CURSOR_NAME.match(name):
        yield f"claude-{cursor[2]}-{cursor[1]}", None
    if "." in name.partition("-")[0]:
        yield name, "aws"
    if provider:
        yield model.removeprefix("openrouter/"), "openrouter"
