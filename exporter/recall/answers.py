"""What matters for a task in one project, within a given size: notes first, then the best turns."""

from pathlib import Path

from exporter.activity.talk import talk
from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.archive.notes import caption
from exporter.model import Conversation, Memory
from exporter.search import Hit, search
from exporter.share.gate import Gate
from exporter.text.brief import clipped
from exporter.text.talk import talk_line

_HITS = 8
_SMALLEST_PIECE = 300


def project_at(folder: Path, gate: Gate) -> str | None:
    """That of the latest conversation that took place in the folder, or in the nearest one above it."""
    around = [entry for entry in gate.entries if entry.root and folder.is_relative_to(entry.root)]
    around = [entry for entry in around if Path(entry.root or "") != Path.home()]
    return max(around, key=lambda entry: len(entry.root or "")).project if around else None


def recall(gate: Gate, task: str, project: str | None, size: int, used: int) -> str:
    """`used` of the `size` characters are taken by what the caller adds."""
    hits = search(gate.archive.root, task, Filters(project=project), match="best", limit=_HITS + len(gate.refused))
    hits_by_entry = [(gate.by_id[hit.document["id"]], hit) for hit in hits if hit.document["id"] in gate.by_id][:_HITS]
    notes, turns = [], []
    for entry, hit in hits_by_entry:
        document = gate.load(entry)
        if isinstance(document, Memory):
            turns.append((f"Memory file {entry.title} (id {entry.id})", document.text))
        else:
            notes += [(f"{caption(note, document)}, on {_name(entry)}", note.text) for note in document.notes]
            turns.append(_turn(gate, entry, document, hit))
    where = f"in {project}" if project else "in all projects"
    if not turns:
        return f"Nothing {where} fits this task."
    closing = f"That is the best {where}, within {size:,} characters. read_conversation(id, talk=true) has more."
    room, pieces = size - used - len(closing), []
    for head, text in [*notes, *turns]:
        # The first gets most, and none may crowd the others out.
        allowed = min(max(room // 3, _SMALLEST_PIECE), room - len(head) - 3)
        if allowed < min(len(text), _SMALLEST_PIECE):
            break
        pieces.append(f"{head}\n{clipped(text, allowed)}")
        room -= len(pieces[-1]) + 2
    return "\n\n".join([*pieces, closing])


def _turn(gate: Gate, entry: Entry, conversation: Conversation, hit: Hit) -> tuple[str, str]:
    """What the person asked before the hit, the hit, and the reply that ended that turn."""
    said, place = talk(conversation.messages), hit.message or 0
    asked = [one for one in said if one.speaker == "user" and one.place.message <= place][-1:]
    end = next((one.place.message for one in said if one.speaker == "user" and one.place.message > place), None)
    later = [one for one in said if place <= one.place.message and (end is None or one.place.message < end)]
    chosen = {one.place: one for one in (*asked, *(one for one in later if one.place.message == place), *later[-1:])}
    lines = [f"[{one.place.message}] {talk_line(one, conversation)}" for one in chosen.values()]
    if hit.role == "tool":
        lines.insert(len(asked), f"[{place}] tool: {gate.excerpt(entry, hit.snippet)}")
    return f"From {_name(entry)}", "\n".join(lines)


def _name(entry: Entry) -> str:
    return f'"{entry.title[:100]}" (id {entry.id}, {entry.day or "undated"})'
