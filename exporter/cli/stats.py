"""`convexport stats`."""

import argparse

from exporter.cli.common import open_catalog
from exporter.cli.output import count, print_json, print_table, say, shorten
from exporter.site.statistics import statistics

_MOST_ROWS = 10


def run(args: argparse.Namespace) -> int:
    totals = statistics(open_catalog(args).select(args.source, args.project))
    if args.json:
        print_json(totals)
        return 0
    span = f", from {totals.first} to {totals.last}" if totals.first else ""
    say(f"{count(totals.conversations, 'conversation')} and {count(totals.memories, 'memory', 'memories')}{span}")
    say(f"{totals.messages:,} messages, {totals.prompts:,} prompts, {totals.tool_calls:,} tool calls")
    used = totals.tokens
    say(f"Tokens: {used.input:,} in, {used.output:,} out, {used.cache_read:,} cache read, {used.cache_write:,} written")
    if totals.periods:
        say()
        print_table(
            (f"{totals.period} of".capitalize(), "Conversations", "Messages", "Tool calls", "Tokens"),
            (
                (start, tally.conversations, tally.messages, tally.tool_calls, tally.tokens.total)
                for start, tally in totals.periods.items()
                if tally.conversations
            ),
        )
    _print_most("Source", "Conversations", totals.sources)
    _print_most("Project", "Conversations", totals.projects)
    _print_most("Model", "Conversations", totals.models)
    _print_most("Tool", "Calls", totals.tools)
    return 0


def _print_most(name: str, unit: str, counts: dict[str, int]) -> None:
    rows = [(shorten(key, 60), number) for key, number in counts.items()]
    if rest := rows[_MOST_ROWS:]:
        rows[_MOST_ROWS:] = [(f"({count(len(rest), 'other')})", sum(number for _, number in rest))]
    if rows:
        say()
        print_table((name, unit), rows)
