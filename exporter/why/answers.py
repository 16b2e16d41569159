"""The answer to "why is this here?": the conversations, how each is known, what was said, and a link."""

from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from exporter.activity.outcome import fitted
from exporter.archive.entry import Entry
from exporter.archive.family import families, with_descendants
from exporter.errors import UsageError
from exporter.files import absolute
from exporter.model import Conversation
from exporter.share.gate import Gate
from exporter.share.links import link_to
from exporter.why import lines
from exporter.why.checkout import Checkout, Revision
from exporter.why.commits import Authors, commits_named
from exporter.why.evidence import Lead
from exporter.why.quotes import Quote, quotes
from exporter.why.target import target_of

_MOST_QUOTED = 20
"""Leads. Each may need a conversation to be read."""
_MOST_UNKNOWN = 20
_SPEAKERS = {"request": "You", "go-ahead": "You", "proposal": "Agent", "reason": "Agent", "plan": "Plan"}


class Answer(Struct):
    entry: Entry
    """The conversation with the person, also where its sub-agent made the edit."""
    leads: list[Lead]
    """One for each commit, best first."""


class Why:
    """For a `place` in a file, or for a `commit` or a range of them. With a commit, `place` is its checkout."""

    def __init__(self, gate: Gate, place: str | None, commit: str | None = None) -> None:
        self._gate, self._entries = gate, gate.entries
        self._load = cache(lambda id: gate.load(gate.by_id[id]))
        self._of_commits, self._has_rivals = commit is not None, False
        self.unknown = ""
        """A few lines on what no conversation accounts for."""
        if commit is not None:
            leads = self._for_commits(commit, absolute(place or Path.cwd()))
        elif place:
            leads = self._for_place(place)
        else:
            raise UsageError("name a file, as in src/cart.py:10-20, or a commit.")
        self.answers = _grouped(leads, self._entries)
        quoted = self.answers[:1] if self._has_rivals else self.answers
        pairs = [(one.entry, lead) for one in quoted for lead in one.leads[:1]]
        pairs += [(one.entry, lead) for one in quoted for lead in one.leads[1:]]
        self._quotes = {id(lead): self._said(top, lead) for top, lead in pairs[:_MOST_QUOTED] if lead.topic}

    def _for_place(self, place: str) -> list[Lead]:
        target = target_of(place)
        if not target.asked:
            return lines.history(target, self._entries)
        if len(target.asked) == 1:
            self._has_rivals = True
            return lines.authors_of_line(target, self._entries)
        leads, unknown = lines.authors_of_range(target, self._entries)
        if unknown:
            self.unknown = f"No archived conversation is known to have written {lines.named(target, unknown)}."
        return leads

    def _for_commits(self, name: str, folder: Path) -> list[Lead]:
        checkout = Checkout.around(folder)
        commits, authors = commits_named(name, checkout), Authors(checkout, self._entries)
        found = [(commit, authors.of(commit)) for commit in commits]
        unknown = [commit for commit, leads in found if not leads and (commit.files or len(commits) == 1)]
        if not commits:
            self.unknown = f"{name} holds no commit."
        elif unknown and not unknown[0].committed:
            self.unknown = f"No archived conversation made a commit {name}, and git knows none in {folder}."
        elif unknown:
            more = [f"and {len(unknown) - _MOST_UNKNOWN:,} more"] if unknown[_MOST_UNKNOWN:] else []
            rows = [*map(_named, unknown[:_MOST_UNKNOWN]), *more]
            self.unknown = "\n  ".join(["No archived conversation is known to be behind:", *rows])
        # Over several commits, the conversation that wrote most comes first.
        key = (lambda lead: lead.rank) if len(commits) == 1 else (lambda lead: lead.rank[1:])
        return sorted((lead for _, leads in found for lead in leads), key=key, reverse=True)

    def _message(self, top: Entry, lead: Lead) -> int:
        """That of the edit, or the last before a sub-agent made it."""
        if lead.entry is top or not isinstance(conversation := self._load(top.id), Conversation):
            return lead.edit.message
        time = lead.entry.started or ""
        return max((n for n, one in enumerate(conversation.messages) if one.time and one.time <= time), default=0)

    def _said(self, top: Entry, lead: Lead) -> list[Quote]:
        """The person asked in the top conversation, or in the one that made its plan. The editor gives the reason."""
        found = self._quotes_in(top.id, self._message(top, lead), lead.topic)
        if lead.entry is not top:
            own = [one for one in self._quotes_in(lead.entry.id, lead.edit.message, lead.topic) if one.role == "reason"]
            found = [one for one in found if one.role != "reason" or not own] + own
        elif lead.began is not None and lead.began != lead.edit.message:
            opening = [one for one in self._quotes_in(top.id, lead.began, lead.topic) if one.role != "reason"]
            found = sorted({one.message: one for one in [*found, *opening]}.values(), key=lambda one: one.message)
        if found and found[0].role == "plan" and any(plan.handed_over for plan in top.plans):
            family = next(family for entry, family in families(self._entries) if entry is top)
            if maker := family.plan_made_in.get(found[0].message):
                found[:0] = [q for q in self._quotes_in(maker.id, maker.message - 1, lead.topic) if q.role == "request"]
        return found

    def _quotes_in(self, id: str, message: int, topic: str) -> list[Quote]:
        conversation = self._load(id)
        return quotes(conversation, message, topic) if isinstance(conversation, Conversation) else []

    def items(self) -> list[dict[str, Any]]:
        """Of `why --json`."""
        items = []
        for answer in self.answers:
            lead = answer.leads[0]
            sub_agent = None if lead.entry is answer.entry else {"id": lead.entry.id, "message": lead.edit.message}
            said = dict.fromkeys(quote for one in answer.leads for quote in self._quotes.get(id(one), []))
            found = {
                "message": self._message(answer.entry, lead),
                "evidence": lead.evidence,
                "finding": lead.finding,
                "sub_agent": sub_agent,
                "quotes": to_builtins(list(said)),
                "matched_commits": [one.commit.hash for one in answer.leads if one.commit],
            }
            items.append(answer.entry.item() | found)
        return items

    def text(self, most: int | None = None, room: int | None = None) -> str:
        """With the first `most` conversations, as far as they fit the `room` in characters."""
        if not self.answers:
            return self.unknown or "No archived conversation is known to have written this."
        described = [self._described(answer) for answer in self.answers[:most]]
        room = max(room - len(self.unknown) - 100, 1000) if room else None
        first, *others = fitted(described, room) if room else described
        if room and len(first) > room:
            first = first[:room].rpartition("\n")[0] + "\n  There is more: ask for a shorter range."
        left = len(self.answers) - 1 - len(others)
        pieces = [first, "Less likely:" if others and self._has_rivals else "", *others]
        return "\n\n".join(filter(None, [*pieces, f"And {left:,} more." if left else "", self.unknown]))

    def _described(self, answer: Answer) -> str:
        entry, archive, shown = answer.entry, self._gate.archive, set[Quote]()
        day = archive.settings.day_of(answer.leads[0].edit.time)
        rows = [entry.title, "  " + " · ".join(filter(None, (entry.id[:8], entry.source, day, entry.git_branch)))]
        for lead in sorted(answer.leads, key=lambda lead: (lead.edit.time or "", lead.edit.message)):
            edit, editor = lead.edit, lead.entry
            if self._of_commits and lead.commit:
                rows.append(f"  Commit {_named(lead.commit)}")
            rows.append(f"  {'It' if editor is entry else f'Its sub-agent {editor.id[:8]}'} {lead.evidence}.")
            for quote in self._quotes.get(id(lead), []):
                if quote not in shown:
                    where = "" if quote.conversation == entry.id else f"{quote.conversation[:8]}:"
                    rows.append(f"  [{where}{quote.message}] {_SPEAKERS[quote.role]}: {quote.text}")
                    shown.add(quote)
            anchor = f"m{edit.message}-{edit.block}" if edit.block else f"m{edit.message}"
            rows.append(f"  {link_to(archive, editor, anchor)}")
        return "\n".join(rows)


def _grouped(leads: list[Lead], entries: list[Entry]) -> list[Answer]:
    """In the order of the leads. Of a conversation and its sub-agents, the first lead for each commit is kept."""
    tops = {one.id: entry for entry, below in with_descendants(entries) for one in (entry, *below)}
    answers: dict[str, Answer] = {}
    for lead in leads:
        top = tops[lead.entry.id]
        answer = answers.setdefault(top.id, Answer(top, []))
        if all(one.commit != lead.commit for one in answer.leads):
            answer.leads.append(lead)
    return list(answers.values())


def _named(commit: Revision) -> str:
    return f"{commit.hash[:8]} {commit.subject}".strip()
