"""`convexport status`."""

import argparse
from datetime import UTC, datetime

from exporter.activity.amounts import counted
from exporter.archive.joins import explained
from exporter.cli.common import open_catalog
from exporter.cli.output import print_json, say
from exporter.commands.status import Deletion, Status, status
from exporter.commands.status.joins import Join


def run(args: argparse.Namespace) -> int:
    result = status(open_catalog(args), args.home or ())
    if args.json:
        print_json(result)
        return int(bool(result.needs_you))
    for label, text in _rows(result):
        say(f"{label:<14}{text}".replace("\n", "\n" + " " * 14))
    for join in result.joins:
        _print_join(join)
    say("\n" + ("\n  ".join(["Needs you:", *result.needs_you]) if result.needs_you else "Nothing needs you."))
    return int(bool(result.needs_you))


def _rows(result: Status) -> list[tuple[str, str]]:
    waiting = ", ".join(f"{source} ({number:,})" for source, number in result.unarchived.items())
    rows = [
        ("Archive", f"{result.archive}, {counted(result.conversations, 'conversation')}"),
        ("Last build", _when(result.last_build)),
        ("Not archived", f"{waiting or 'nothing'}, in {', '.join(result.homes)}"),
    ]
    if result.remote:
        behind = f"{counted(result.unpushed_commits, 'commit')} and {counted(result.uncommitted_files, 'changed file')}"
        rows.append(("Last push", f"{_when(result.last_push)}, to {result.remote}"))
        rows.append(("Not pushed", behind if result.unpushed_commits or result.uncommitted_files else "nothing"))
    else:
        rows.append(("Last push", "never: there is no remote. `convexport setup --remote URL` adds one."))
    if failure := result.last_failure:
        since = ", and it has worked since" if failure.resolved else ""
        rows.append(("Last failure", f"{failure.command}, {_when(failure.time)}{since}\n{failure.message}"))
    job = result.job
    if job.installed:
        rows.append(("Job", f"installed ({job.system}), {'running' if job.running else 'not running'}. Log: {job.log}"))
    else:
        rows.append(
            ("Job", f"not installed{', but a watch is running' * job.running}. `convexport setup` installs it.")
        )
    rows.append(("Raw copies", f"{result.raw}. They are not redacted and never pushed: back them up yourself."))
    return rows + [("Deletes", _deletion(each)) for each in result.deletions]


def _deletion(deletion: Deletion) -> str:
    def day(time: datetime) -> str:
        return f"on {time.astimezone():%Y-%m-%d}" if time > datetime.now(UTC) else "at its next start"

    first = deletion.next_unarchived
    risk = f"The first that is not archived goes {day(first)}." if first else "All are archived."
    beyond = f", or beyond the newest {deletion.max_sessions:,} of a project" if deletion.max_sessions else ""
    return (
        f"{deletion.name}, after {deletion.after_days:g} days{beyond} ({deletion.setting}).\n"
        f"Its oldest session goes {day(deletion.next)}. {risk}"
    )


def _when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else "not on record"


def _print_join(join: Join) -> None:
    say(f"\nJoined to {join.name}: {counted(sum(join.moves.values()), 'conversation')}")
    for name, number in join.moves.items():
        say(f"  {number:>5,}  from {name} ({explained(join.reasons[name])})")
