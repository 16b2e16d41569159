"""The reply of `recall`: notes and the passages that answer a task, or a few words that say there are none."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from exporter.archive.checkouts import project_of_checkout
from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.archive.notes import caption
from exporter.model import Conversation
from exporter.recall.choice import Candidate, candidates, repeats, with_other_side
from exporter.recall.quotes import Chosen, day_of, name_of, quoted
from exporter.search.evidence import Evidence, evidence
from exporter.search.finder import with_index
from exporter.search.read_documents import FITS, FITS_WELL, NEAR_ENOUGH, Source
from exporter.share.gate import Gate
from exporter.sources.common.home import Home
from exporter.text.brief import clipped

_RIVAL = 0.7
"""Conversations whose best passage scores this much of the best one's are told newest first, before the others."""
_SMALLEST_NOTE, _SMALLEST_QUOTE = 300, 60  # characters


def project_at(folder: Path, gate: Gate) -> str | None:
    """That of the checkout's remote. Failing that, of the latest conversation in the folder or the nearest above it."""
    if project := project_of_checkout(folder, gate.by_id.values(), Home.real()):
        return project
    around = [entry for entry in gate.entries if entry.root and folder.is_relative_to(entry.root)]
    around = [entry for entry in around if Path(entry.root or "") != Path.home()]
    return max(around, key=lambda entry: len(entry.root or "")).project if around else None


def recall(gate: Gate, task: str, project: str | None, size: int, used: int) -> str:
    """`used` of the `size` characters are taken by what the caller adds."""

    def redact(id: str, text: str) -> str:
        return gate.excerpt(gate.by_id[id], text)

    filters, where = Filters(project=project), f"in {project[:80]}" if project else "in any project"
    found = with_index(gate.archive.root, lambda index: evidence(index, task, filters, gate.by_id, redact))
    fit = max((source.fit for source in found.sources), default=0)
    is_near = any(source.nearness >= NEAR_ENOUGH for source in found.sources)
    if fit < (FITS_WELL if found.unsaid else FITS) and not is_near:
        return _nothing(gate, found, where)
    remarks = [f'Read "{typed}" as "{meant}".' for typed, meant in list(found.corrections.items())[:2]]
    if fit < FITS_WELL:
        remarks.append("These fit only loosely.")
    opening = [gate.redacted(" ".join(remarks))] if remarks else []
    closing = f"That is the best {where}, latest first. More: read_conversation(id, talk=true, around=<[number]>)."
    room = size - used - len(closing) - sum(len(one) + 2 for one in opening)
    notes = list(_notes(gate, [source for source in found.sources if source.fit >= FITS], room // 2))
    quotes = _quotes(gate, candidates(found.sources), room - sum(len(note) + 2 for note in notes))
    return "\n\n".join([*opening, *notes, *quotes, closing])


def _nothing(gate: Gate, found: Evidence, where: str) -> str:
    sentences = [f"Nothing on this {where}."]
    if found.unsaid:
        sentences.append(f"Never said: {gate.redacted(', '.join(found.unsaid[:4]))[:80]}.")
    if found.sources:
        sentences.append(f"The closest, which has only a part of it, is {name_of(gate.by_id[found.sources[0].id])}.")
    return " ".join(sentences)


def _notes(gate: Gate, sources: list[Source], room: int) -> Iterator[str]:
    entries = {entry.id: entry for entry in gate.entries if entry.notes}
    for entry in (entries[source.id] for source in sources if source.id in entries):
        conversation = _ends_of(gate, entry)
        for note in reversed(conversation.notes):
            head = f"{caption(note, conversation)}, on {name_of(entry)}"
            allowed = min(max(room * 2 // 3, _SMALLEST_NOTE), room - len(head) - 3)
            if allowed >= min(len(note.text), _SMALLEST_NOTE):
                text = f"{head}\n{clipped(note.text, allowed)}"
                room -= len(text) + 2
                yield text


def _ends_of(gate: Gate, entry: Entry) -> Conversation:
    """Its first file and its last, which tell whether a note is stale. Without the rest, no message has a number."""
    conversation = gate.load(replace(entry, paths=[entry.paths[0], *entry.paths[1:][-1:]]))
    assert isinstance(conversation, Conversation)
    if len(entry.paths) > 2:
        conversation.notes = [replace(note, message=None) for note in conversation.notes]
    return conversation


def _quotes(gate: Gate, ranked: list[Candidate], room: int) -> list[str]:
    """One for each conversation. A passage that does not fit the room is left out, never cut."""
    taken: list[Candidate] = []
    chosen: dict[str, Chosen] = {}
    texts: dict[str, str] = {}
    for candidate in ranked:
        id = candidate.source.id
        if room < _SMALLEST_QUOTE or repeats(candidate, taken):
            continue
        thoughts = with_other_side(candidate)
        for some in (thoughts, thoughts[:1]) if not taken else (thoughts,):
            more = dict(chosen.get(id, {}))
            for turn, thought in some:
                more[turn] = {*more.get(turn, ()), thought}
            text = quoted(gate.by_id[id], candidate.source.turns, more) + "\n\n"
            if (growth := len(text) - len(texts.get(id, ""))) <= room:
                room, chosen[id], texts[id] = room - growth, more, text
                taken.append(candidate)
                break
    return [texts[id].rstrip() for id in _in_order(gate, taken)]


def _in_order(gate: Gate, taken: list[Candidate]) -> list[str]:
    """Of two conversations that both answer, the later may have replaced what the earlier found."""

    def when(id: str) -> tuple[str, str]:
        last = max(one.answer.thought.passage.message for one in taken if one.source.id == id)
        return day_of(gate.by_id[id], last), gate.by_id[id].time

    def is_rival(one: Candidate) -> bool:
        return one.score >= _RIVAL * taken[0].score or one.source.fit >= max(taken[0].source.fit, FITS_WELL)

    rivals = dict.fromkeys(one.source.id for one in taken if is_rival(one))
    return list(dict.fromkeys([*sorted(rivals, key=when, reverse=True), *(one.source.id for one in taken)]))
