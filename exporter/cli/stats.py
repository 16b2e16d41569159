"""`convexport stats`."""

import argparse

from exporter.activity.amounts import ESTIMATE, counted, money
from exporter.activity.days import total
from exporter.archive.statistics import Statistics, Tally, statistics
from exporter.cli.common import open_catalog
from exporter.cli.filters import filters_of
from exporter.cli.output import print_json, print_table, say, shorten

_MOST_ROWS = 10


def run(args: argparse.Namespace) -> int:
    catalog, filters = open_catalog(args), filters_of(args)
    totals = statistics(catalog.select(filters), filters.days(catalog.archive.settings.timezone))
    if args.json:
        print_json(totals)
        return 0
    _print_totals(totals)
    if totals.periods:
        say()
        rows = [_period(start, tally) for start, tally in totals.periods.items() if tally.messages]
        print_table(
            (f"{totals.period} of".capitalize(), "Conversations", "Messages", "Tool calls", "Tokens", "Cost"), rows
        )
    _print_most(("Source", "Conversations", "Cost"), totals.sources, totals.cost_by_source, totals.partial_sources)
    _print_most(("Project", "Conversations", "Cost"), totals.projects, totals.cost_by_project, totals.partial_projects)
    _print_most(("Model", "Conversations", "Cost"), totals.models, totals.cost_by_model, totals.partial_models)
    _print_most(("Tool", "Calls"), totals.tools, {}, [])
    return 0


def _print_totals(totals: Statistics) -> None:
    span = f", from {totals.first} to {totals.last}" if totals.first else ""
    say(f"{counted(totals.conversations, 'conversation')} and {counted(totals.memories, 'memory', 'memories')}{span}")
    say(f"{totals.messages:,} messages, {totals.prompts:,} prompts, {totals.tool_calls:,} tool calls")
    used = totals.tokens
    say(f"Tokens: {used.input:,} in, {used.output:,} out, {used.cache_read:,} cache read, {used.cache_write:,} written")
    if totals.cost is not None:
        say(f"{money(totals.cost, totals.cost_partial).capitalize()}. {ESTIMATE}")
    if totals.gaps:
        say(str(totals.gaps))
    if totals.unpriced_models:
        say("Set a model's price under [prices] in site.toml.")


def _period(start: str, tally: Tally) -> tuple[str | int, ...]:
    cost = _cost([tally.cost], tally.cost_partial)
    return start, tally.conversations, tally.messages, tally.tool_calls, tally.tokens.total, cost


def _print_most(head: tuple[str, ...], counts: dict[str, int], costs: dict[str, float], partial: list[str]) -> None:
    groups = [(shorten(key, 60), [key]) for key in list(counts)[:_MOST_ROWS]]
    if rest := list(counts)[_MOST_ROWS:]:
        groups.append((f"({counted(len(rest), 'other')})", rest))
    rows = []
    for name, keys in groups:
        cost = _cost([costs.get(key) for key in keys], any(key in partial for key in keys))
        rows.append((name, sum(counts[key] for key in keys), cost))
    if rows:
        say()
        print_table(head, [row[: len(head)] for row in rows])


def _cost(amounts: list[float | None], is_partial: bool) -> str:
    dollars = total(amounts)
    if dollars is None:
        return "not known" if is_partial else ""
    return money(dollars, is_partial)
