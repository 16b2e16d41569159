"""`convexport report`."""

import argparse

from exporter.archive.journal import journal
from exporter.archive.statistics import statistics
from exporter.cli.common import open_as
from exporter.cli.filters import filters_of
from exporter.cli.output import print_json, say
from exporter.share.gate import Gate
from exporter.text.report import standup


def run(args: argparse.Namespace) -> int:
    gate, filters = open_as(Gate, args), filters_of(args)
    if not (filters.since or filters.until or filters.on_facts):
        filters = filters._replace(since="7d")
    settings, chosen = gate.archive.settings, gate.with_sub_agents({entry.id for entry in gate.select(filters)})
    entries, span = [entry for entry in gate.entries if entry.id in chosen], filters.days(settings.timezone)
    days, gaps = journal(entries, settings.zone, span), statistics(entries, span).gaps
    if args.json:
        missing = {"unpriced_models": gaps.unpriced, "lacking_tokens": gaps.lacking_tokens}
        print_json({"timezone": settings.timezone, "days": days, **missing})
    elif days:
        say(standup(days, gaps))
    else:
        since, until = (f" {word} {day}" if day else "" for word, day in zip(("since", "until"), span, strict=True))
        say(f"No conversations{since}{until}.")
    return 0
