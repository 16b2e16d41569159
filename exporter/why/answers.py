"""The answer to "why is this here?": the conversation, its prompt, what the agent said, and a link."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from exporter.activity.talk import talk
from exporter.activity.title_words import has_content
from exporter.activity.titles import plan_heading
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.folder import ArchiveFolder
from exporter.model import Conversation, Memory
from exporter.share.links import link_to
from exporter.why.checkout import target_of
from exporter.why.evidence import Lead, authors, history

Load = Callable[[Entry], Conversation | Memory]
_QUOTED = 500


class Answer(Struct):
    entry: Entry
    """The conversation with the person, also where its sub-agent made the edit."""
    lead: Lead

    def item(self, load: Load) -> dict[str, Any]:
        """Of `why --json`."""
        lead = self.lead
        sub_agent = None if lead.entry is self.entry else {"id": lead.entry.id, "message": lead.edit.message}
        found = {"message": self.message(load), "evidence": lead.evidence, "finding": lead.finding}
        return self.entry.item() | found | {"sub_agent": sub_agent}

    def message(self, load: Load) -> int:
        """That of the edit, or the last before a sub-agent made it."""
        if self.lead.entry is self.entry or not isinstance(conversation := load(self.entry), Conversation):
            return self.lead.edit.message
        time = self.lead.entry.started or ""
        return max((n for n, one in enumerate(conversation.messages) if one.time and one.time <= time), default=0)


def why(place: str, entries: list[Entry]) -> list[Answer]:
    target = target_of(place)
    leads = history(target, entries) if target.line is None else authors(target, target.line, entries)
    tops = {one.id: entry for entry, below in with_descendants(entries) for one in (entry, *below)}
    answers: dict[str, Answer] = {}
    for lead in leads:
        answers.setdefault(tops[lead.entry.id].id, Answer(tops[lead.entry.id], lead))
    return list(answers.values())


def describe(answer: Answer, archive: ArchiveFolder, load: Load, quoted: bool) -> str:
    entry, edit, editor = answer.entry, answer.lead.edit, answer.lead.entry
    day = archive.settings.day_of(edit.time)
    lines = [entry.title, "  " + " · ".join(filter(None, (entry.id[:8], entry.source, day, entry.git_branch)))]
    lines.append(f"  {'It' if editor is entry else f'Its sub-agent {editor.id[:8]}'} {answer.lead.evidence}.")
    if quoted and isinstance(conversation := load(entry), Conversation):
        lines += _what_was_said(conversation, answer.message(load))
    anchor = f"m{edit.message}-{edit.block}" if edit.block else f"m{edit.message}"
    return "\n".join([*lines, f"  {link_to(archive, editor, anchor)}"])


def _what_was_said(conversation: Conversation, message: int) -> list[str]:
    """A bare "yes" explains nothing, so what it agreed to is quoted too."""
    before = [said for said in talk(conversation.messages) if said.place.message <= message]
    asked = [said for said in before if said.speaker == "user" or said.kind == "plan"]
    chosen = asked[-1:] + [said for said in before if said.kind == "reply"][-1:]
    if asked and asked[-1].speaker == "user" and (not has_content(asked[-1].text) or len(asked[-1].text.split()) < 5):
        chosen += [said for said in before if said.speaker == "assistant" and said.place < asked[-1].place][-1:]
        chosen += [said for said in asked[:-1] if has_content(said.text)][-1:]
    lines = []
    for place, said in sorted({said.place: said for said in chosen}.items()):
        text = " ".join((plan_heading(said.text) if said.kind == "plan" else said.text).split())
        if len(text) > _QUOTED:  # a prompt says it first, and a reply ends in what comes next
            text = f"{text[:_QUOTED]}…" if said.speaker == "user" else f"…{text[-_QUOTED:]}"
        who = "Plan" if said.kind == "plan" else "You" if said.speaker == "user" else "Agent"
        lines.append(f"  [{place.message}] {who}: {text}")
    return lines


def answer_text(answers: list[Answer], archive: ArchiveFolder, load: Load) -> str:
    if not answers:
        return "No archived conversation is known to have written this."
    is_history = answers[0].lead.finding == "changed-file"
    first, *others = (describe(one, archive, load, not is_history and one is answers[0]) for one in answers)
    return "\n\n".join([first, *(["Less likely:"] if others and not is_history else []), *others])
