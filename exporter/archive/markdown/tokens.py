"""Token counts as the values of a message's marker. One that an edit has broken reads as none."""

from typing import Literal
from urllib.parse import quote, unquote

from exporter.model import Expense, Usage

KINDS: dict[str, Literal["sum", "part"]] = {"sum": "sum", "part": "part"}


def write_usage(usage: Usage) -> str:
    return f"{usage.input},{usage.output},{usage.cache_read},{usage.cache_write}"


def read_usage(text: str) -> Usage | None:
    counts = text.split(",")
    return Usage(*map(int, counts)) if len(counts) == 4 and all(map(str.isdecimal, counts)) else None


def write_expenses(expenses: list[Expense]) -> str:
    written = []
    for one in expenses:
        texts = [quote(text, safe="/:", errors="replace") for text in (one.time, one.model, one.provider)]
        written.append(",".join([write_usage(one.usage), str(one.hour_cache), *texts]))
    return "+".join(written)


def read_expenses(text: str) -> list[Expense]:
    expenses = []
    for written in text.split("+"):
        match written.rsplit(",", 4):
            case [counts, hour_cache, time, model, provider] if hour_cache.isdecimal():
                if usage := read_usage(counts):
                    expenses.append(Expense(usage, unquote(model), unquote(provider), unquote(time), int(hour_cache)))
    return expenses
