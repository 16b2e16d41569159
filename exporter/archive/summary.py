"""Sums a conversation or memory up as its entry in the catalog."""

import re
from collections import Counter, defaultdict
from datetime import tzinfo
from functools import partial

from msgspec import msgpack

from exporter.activity import facts
from exporter.activity.days import day_of
from exporter.activity.effort import Effort, all_effort, effort_in
from exporter.activity.outcome import outcome_of
from exporter.activity.work import OPENING_LENGTH, Work, all_work, work_depends_on, work_in
from exporter.archive.entry import Entry, PartFact, packed
from exporter.archive.hashes import hash_of_parts
from exporter.archive.stretches import Part, Stretches
from exporter.model import Conversation, Memory
from exporter.projects.clues import Clues, all_clues, clues_in
from exporter.settings import Settings

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_EXCHANGES = 400
_COPIED = ("started", "updated", "parent", "parent_call", "forked_from", "git_branch", "git_remote", "models", "usage")


def work_of(stretches: Stretches) -> Work:
    head = stretches.head
    return all_work(head, stretches.each("work", Work, work_in, work_depends_on(head)))


def summarize(document: Conversation | Memory, settings: Settings) -> Entry:
    """For a document that has no files."""
    entry = entry_of_files(document, {})
    if isinstance(document, Conversation):
        stretches = Stretches(None, document, [Part("", len(document.messages), lambda: document.messages)])
        add_activity(entry, stretches, work_of(stretches), settings)
        entry.message_count = len(document.messages)
    return entry


def entry_of_files(document: Conversation | Memory, parts: dict[str, PartFact]) -> Entry:
    """With all that the front matter and the files tell. `parts` has these by their paths."""
    entry = Entry(
        kind="memory" if isinstance(document, Memory) else "conversation",
        id=document.id,
        source=document.source,
        native_id=document.origin if isinstance(document, Memory) else document.native_id,
        title=document.title,
        project=document.project,
        detected_project=document.detected_project,
        joined_project=document.joined_project,
        joined_by=document.joined_by,
        cwd=document.cwd,
        paths=list(parts),
        parts=list(parts.values()),
        content_hash=hash_of_parts(part.content_hash for part in parts.values()),
        size=sum(part.size for part in parts.values()),
        assets=sorted({path for part in parts.values() for path in part.assets}),
        redactions=dict(sum((Counter(part.redactions) for part in parts.values()), Counter[str]())),
        hidden_by=document.hidden_by,
    )
    if isinstance(document, Memory):
        entry.machine = document.machine
        entry.opening = " ".join(_FRONT_MATTER.sub("", document.text)[: OPENING_LENGTH * 4].split())[:OPENING_LENGTH]
        return entry
    for name in _COPIED:
        setattr(entry, name, getattr(document, name))
    entry.root, entry.plan_from = facts.root_of(document), document.details.get("plan_from")
    entry.resumable = not document.parent and "resume" not in document.details
    entry.message_count = sum(part.messages for part in parts.values())
    return entry


def add_activity(entry: Entry, stretches: Stretches, work: Work, settings: Settings) -> None:
    """Gives a conversation's entry all that its messages tell."""
    head, zone, prices = stretches.head, settings.zone, settings.prices
    for name in work.__struct_fields__:
        if name not in ("tied", "opening", "turns"):
            setattr(entry, name, getattr(work, name))
    clues = all_clues(stretches.each("clues", Clues, clues_in, facts.root_of(head)), work.commits)
    entry.remotes, entry.clues = list(clues.origins), msgpack.encode(clues)
    entry.opening = " · ".join(work.opening)[:OPENING_LENGTH]
    entry.first_day = settings.day_of(head.started or head.updated)
    entry.last_day = settings.day_of(head.updated or head.started)
    each = stretches.each("effort", Effort, partial(effort_in, zone, prices), settings.timezone, prices)
    effort = all_effort(head, each, zone, prices)
    entry.days, entry.packed_charges = effort.days, packed(effort.charges)
    entry.requests = [charge.request for charge in effort.charges]
    _add_outcomes(entry, work, zone)


def _add_outcomes(entry: Entry, work: Work, zone: tzinfo) -> None:
    from exporter.activity.exchanges import exchanges_of  # slow to import

    exchanges = exchanges_of(work.turns, work.commits)
    if len(exchanges) > _EXCHANGES:
        weightiest = sorted(exchanges[1:], key=lambda one: (-one.weight, one.message))[:_EXCHANGES]
        kept = [exchanges[0], *sorted(weightiest, key=lambda one: one.message)]
    else:
        kept = exchanges
    entry.outcome, entry.packed_exchanges = outcome_of(kept, entry.title), packed(kept)
    if len(entry.talk_days) > 1:
        by_day = defaultdict(list)
        for one in exchanges:
            by_day[day_of(one.time, zone)].append(one)
        entry.outcome_by_day = {day: found.text for day, each in by_day.items() if (found := outcome_of(each, ""))}
