"""The entry of a conversation whose end has changed, from its earlier entry and that end alone."""

from collections import Counter
from typing import TypeVar

from msgspec.structs import replace

from exporter.activity.days import Day, with_charges
from exporter.activity.facts import Commit, FileEdit
from exporter.activity.plans import PlanFact
from exporter.archive.entry import OPENING_LENGTH, Entry, packed
from exporter.archive.hashes import hash_of_parts
from exporter.archive.stored import StoredPart

Fact = TypeVar("Fact", FileEdit, Commit, PlanFact)


def extended(entry: Entry, start: int, old: Entry, new: Entry) -> Entry | None:
    """`old` and `new` sum up the messages from number `start` on. None where it takes the earlier messages to tell."""
    opened = [[(one.url, one.message) for one in end.pull_requests] for end in (old, new)]
    wants_words = len(entry.opening) < OPENING_LENGTH // 2
    if opened[0] != opened[1] or entry.root != new.root or (wants_words and old.opening != new.opening):
        return None
    charges = entry.charges[: len(entry.requests) - len(old.requests)] + new.charges
    commits: dict[str, Commit] = {}
    for commit in _joined(entry.commits, new.commits, start):
        commits.setdefault(commit.hash, commit)
    return replace(
        entry,
        updated=new.updated,
        last_said=new.last_said or entry.last_said,
        last_day=new.last_day,
        message_count=start + new.message_count,
        prompt_count=entry.prompt_count - old.prompt_count + new.prompt_count,
        days=with_charges(_days(entry, start, old, new), charges),
        requests=[charge.request for charge in charges],
        packed_charges=packed(charges),
        edits=_joined(entry.edits, new.edits, start),
        commits=list(commits.values()),
        pull_requests=[replace(one, time=new.updated) if one.message is None else one for one in entry.pull_requests],
        remotes=sorted({*entry.remotes, *new.remotes}),
        plans=_joined(entry.plans, new.plans, start),
        plan_from=new.plan_from,
        resumable=new.resumable,
        hidden_by=new.hidden_by,
    )


def with_last_parts(entry: Entry, old: list[StoredPart], new: list[StoredPart]) -> Entry:
    kept = len(entry.parts) - len(old)
    parts = [*entry.parts[:kept], *(part.fact() for part in new)]
    marks = Counter(entry.redactions)
    for part in old:
        marks.subtract(part.redactions)
    for part in new:
        marks.update(part.redactions)
    return replace(
        entry,
        paths=[*entry.paths[:kept], *(part.path for part in new)],
        parts=parts,
        content_hash=hash_of_parts(part.content_hash for part in parts),
        size=entry.size - sum(part.size for part in old) + sum(part.size for part in new),
        assets=sorted({*entry.assets, *(path for part in new for path in part.assets)}),
        redactions=dict(+marks),
    )


def _joined(whole: list[Fact], end: list[Fact], start: int) -> list[Fact]:
    earlier = [fact for fact in whole if fact.message < start]
    return earlier + [replace(fact, message=start + fact.message) for fact in end]


def _days(entry: Entry, start: int, old: Entry, new: Entry) -> dict[str, Day]:
    """Without what was spent."""
    days = {}
    for name in sorted({*entry.days, *new.days}):
        day, minus, plus = (one.days.get(name, Day()) for one in (entry, old, new))
        tools = Counter(day.tools)
        tools.subtract(minus.tools)
        tools.update(plus.tools)
        first_said = day.first_said
        if first_said is None or first_said >= start:
            first_said = None if plus.first_said is None else start + plus.first_said
        if messages := day.messages - minus.messages + plus.messages:
            prompts, seconds = day.prompts - minus.prompts + plus.prompts, day.seconds - minus.seconds + plus.seconds
            days[name] = Day(first_said, messages, prompts, seconds, dict(+tools))
    return days
