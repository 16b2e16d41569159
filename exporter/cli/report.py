"""`convexport report`."""

import argparse

from exporter.archive.filters import Filters
from exporter.archive.journal import journal
from exporter.archive.pull_request_work import Behind, pull_requests_of, record_of
from exporter.archive.statistics import statistics
from exporter.cli.common import open_as
from exporter.cli.filters import filters_of
from exporter.cli.output import print_json, say, warn
from exporter.share.gate import Gate
from exporter.text.pull_request_record import record_markdown
from exporter.text.report import report


def run(args: argparse.Namespace) -> int:
    gate, filters = open_as(Gate, args), filters_of(args)
    if not (filters.since or filters.until or filters.on_facts):
        filters = filters._replace(since="7d")
    settings, selected = gate.archive.settings, {entry.id for entry in gate.select(filters._replace(pr=None))}
    if filters.pr:
        behind = _pull_requests(gate, str(filters.pr), selected)
        if not args.json and not args.detail:
            return _print_records(gate, behind, str(filters.pr))
        selected = {team[0].id for one in behind for team in one.teams}
    chosen = gate.with_sub_agents(selected)
    entries, span = [entry for entry in gate.entries if entry.id in chosen], filters.days(settings.timezone)
    days, gaps = journal(entries, settings.zone, span), statistics(entries, span).gaps
    if args.json:
        missing = {"unpriced_models": gaps.unpriced, "lacking_tokens": gaps.lacking_tokens}
        print_json({"timezone": settings.timezone, "days": days, **missing})
    elif days:
        say(report(days, entries, gaps, args.detail))
    else:
        since, until = (f" {word} {day}" if day else "" for word, day in zip(("since", "until"), span, strict=True))
        say(f"No conversations{since}{until}.")
    return 0


def _pull_requests(gate: Gate, name: str, kept: set[str]) -> list[Behind]:
    """Those of this number or address, with only the conversations whose ids are `kept`."""
    wanted, every = Filters(pr=name), pull_requests_of(gate.entries)
    found = [one for one in every if wanted.keeps_facts({"pull_requests": [one.pull_request.url]})]
    for one in found:
        one.teams = [team for team in one.teams if team[0].id in kept]
    return [one for one in found if one.teams]


def _print_records(gate: Gate, behind: list[Behind], name: str) -> int:
    def masked(text: str) -> str:
        return gate.mask(gate.redacted(text))

    if not behind:
        say(f"No conversations. None opened pull request {name}; `--branch NAME` shows the work on its branch.")
    elif len(behind) > 1:
        warn(f"warning: {len(behind)} repositories have a pull request {name}. Give its address, or add --project.")
    for index, one in enumerate(behind):
        say("\n" * bool(index) + record_markdown(record_of(one, masked)))
    return 0
