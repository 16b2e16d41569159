"""What the MCP server answers: plain text, sized for a model's context, with ids to cite and the call that goes on."""

from collections import defaultdict
from pathlib import Path

from exporter.archive.entry import Entry
from exporter.archive.filters import Filters
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import caption, reach_of
from exporter.errors import ConvexportError
from exporter.model import GLOBAL_PROJECT, Memory, Note
from exporter.recall.answers import project_at, recall
from exporter.recall.pieces import BUDGET, Reader
from exporter.search.finder import search
from exporter.share.annotations import Addition, annotate, conversation_named, key_of
from exporter.share.gate import Gate
from exporter.share.links import link_to, repository_link
from exporter.why.answers import Why

_LINE, _NOTES = 200, 1000
_MOST_ANSWERS = 30


class Replies:
    """Looks at the archive anew for each answer, so that it sees what later builds add."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def search(
        self,
        query: str,
        limit: int,
        offset: int,
        filters: Filters | None = None,
        match: str = "best",
        id: str | None = None,
    ) -> str:
        gate, rows = self._gate(), list[str]()
        within, told = gate.find(id).id if id else None, list[str]()
        enough = offset + limit + 1 + len(gate.refused)
        hits = search(self._root, query, filters, match=match, within=within, limit=enough, say=told.append)
        for hit in hits:
            if entry := gate.by_id.get(hit.document["id"]):  # it may be excluded, or only just built
                head = "" if within and len(rows) > offset else _describe(gate.archive, entry, hit.anchor) + "\n"
                lacks = f"\n  lacks: {', '.join(hit.lacks)}" if hit.lacks and head else ""
                rows.append(f"{head}  {hit.place}: {gate.excerpt(entry, hit.snippet)}{lacks}")
        hint = (
            "Read what was said with read_conversation(id, talk=true, around=<message>). For a hit in a tool, leave"
            " talk out and add query=<a word of the hit>. Read a memory with read_memories(id)."
        )
        page = _page(rows, limit, offset, "Nothing was found. Try other words, or fewer filters.", hint)
        return "\n\n".join([*map(gate.redacted, [*told[:3], *hits.notes]), page])

    def projects(self, limit: int, offset: int) -> str:
        grouped: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._gate().entries:
            grouped[entry.project].append(entry)
        rows = []
        for name, entries in grouped.items():
            memories, sources = sum(e.kind == "memory" for e in entries), ", ".join(sorted({e.source for e in entries}))
            counts = f"conversations: {len(entries) - memories} · memories: {memories}"
            rows.append(_joined(_line(name), counts, sources, entries[0].day and f"last {entries[0].day}"))
        return _page(rows, limit, offset, "The archive is empty.")

    def conversations(self, filters: Filters, limit: int, offset: int) -> str:
        gate = self._gate()
        entries = [entry for entry in gate.select(filters) if entry.kind == "conversation"]
        rows = [_describe(gate.archive, entry) for entry in entries[: offset + limit + 1]]
        return _page(rows, limit, offset, "There are no such conversations.")

    def conversation(self, id: str, start: int, offset: int, around: int | None, query: str, talk: bool) -> str:
        gate = self._gate()
        entry = gate.find(id)
        document = gate.load(entry)
        if isinstance(document, Memory):
            return self.memories(None, entry.id, offset)
        if (start if around is None else around) >= len(document.messages):
            raise ConvexportError(f"this conversation has the messages 0 to {len(document.messages) - 1}")
        head = _describe(gate.archive, entry)
        if children := [child.id for child in gate.entries if child.parent == entry.id]:
            head += f"\n  sub-agents: {', '.join(children[:20])}"
        if around is None and not start and not offset:
            notes = "".join(f"\n\n{caption(note, document)}: {note.text}" for note in document.notes)
            head += notes[:_NOTES]
        reader = Reader(document, talk)
        return "\n\n".join([head, *(reader.page(start, offset) if around is None else reader.around(around, query))])

    def why(self, place: str | None, commit: str | None = None) -> str:
        gate = self._gate()
        return gate.redacted(Why(gate, place, commit).text(_MOST_ANSWERS, BUDGET))

    def recall(self, task: str, project: str | None, size: int, used: int = 0) -> str:
        gate = self._gate()
        project = gate.project_named(project) if project else project_at(Path.cwd(), gate)
        return recall(gate, task, project, size, used)

    def save_note(self, text: str, id: str | None, message: int | None) -> str:
        gate = self._gate()
        if not text.strip():
            raise ConvexportError("the note is empty")
        if not id:
            project = project_at(Path.cwd(), gate)
            id = next((e.id for e in gate.entries if e.project == project and e.message_count and not e.parent), None)
        if not id:
            raise ConvexportError("no conversation of this folder is archived yet. Give the id of one.")
        entry, conversation = conversation_named(gate, id)
        note = Note(text, key_of(conversation, message), "an agent, through MCP", reach_of(conversation))
        annotate(gate, entry.id, Addition(notes=[note]))
        return f"Saved as a note on the conversation {entry.id}."

    def memories(self, project: str | None, id: str | None, offset: int) -> str:
        gate = self._gate()
        projects = {gate.project_named(project), GLOBAL_PROJECT} if project else None
        entries = [gate.find(id)] if id else [e for e in gate.entries if not projects or e.project in projects]
        pieces, size = [], 0
        for entry in (entry for entry in entries if entry.kind == "memory"):
            if size <= offset + BUDGET and isinstance(memory := gate.load(entry), Memory):
                origin = f"from {_line(memory.origin)} on {memory.machine}"
                pieces.append(f"{_describe(gate.archive, entry)}\n  {origin}\n\n{memory.text.strip()}\n\n")
                size += len(pieces[-1])
        text = "".join(pieces)[offset : offset + BUDGET].strip() or "There are no such memories."
        return text + f"\n\nThere is more: call again with offset={offset + BUDGET}." * (size > offset + BUDGET)

    def _gate(self) -> Gate:
        return Gate(ArchiveFolder(self._root))


def _page(rows: list[str], limit: int, offset: int, nothing: str, hint: str = "") -> str:
    shown, size = [], 0
    for row in rows[offset : offset + limit]:
        if (size := size + len(row) + 2) > BUDGET:
            break
        shown.append(row)
    end = offset + len(shown)
    closing = f"There is more: call again with offset={end}." if end < len(rows) else "That is all."
    return "\n\n".join([*shown, f"{closing} {hint}".strip()]) if shown else nothing


def _describe(archive: ArchiveFolder, entry: Entry, anchor: str = "") -> str:
    size = "memory" if entry.kind == "memory" else f"messages: {entry.message_count}"
    parent = entry.parent and f"sub-agent of {entry.parent}"
    facts = _joined(f"id {entry.id}", entry.source, _line(entry.project), entry.day, size, parent)
    return f"{_line(entry.title)}\n  {facts}\n  {repository_link(archive, entry) or link_to(archive, entry, anchor)}"


def _joined(*facts: str | None) -> str:
    return " · ".join(filter(None, facts))


def _line(text: str) -> str:
    return " ".join(text.split())[:_LINE]
