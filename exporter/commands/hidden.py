"""`verify --hidden`: each text that redaction has hidden, with the reason. It reads `raw/`, and writes nothing."""

from msgspec import Struct

from exporter import parallel
from exporter.archive import originals
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Manifest
from exporter.archive.notes import read_notes
from exporter.ingest.hidden import Mark, RawIndex, marks_of
from exporter.redact.alignment import aligned
from exporter.redact.marks import MARK, OPENING, kind_of
from exporter.redact.redactor import Redactor

_MOST_SHOWN = 4
"""Characters of a shortened text."""


class FirstPlace(Struct):
    id: str
    path: str
    message: int | None


class HiddenText(Struct):
    text: str
    length: int
    kind: str
    rule: str
    count: int
    first: FirstPlace


class Hidden(Struct):
    items: list[HiddenText] = []
    """The most frequent first."""
    unknown: int = 0
    """Marks whose text no raw copy on this machine has."""


def hidden(catalog: Catalog, ids: set[str] | None, whole: bool, progress: parallel.Progress) -> Hidden:
    """Of the conversations with these ids, or of all. Unless `whole`, each text is shortened."""
    archive, raw, result = catalog.archive, RawIndex(catalog.archive), Hidden()
    entries = [
        e
        for e in reversed(catalog.entries)
        if (ids is None or e.id in ids) and (e.hidden_by or e.redactions or e.notes)
    ]
    tasks = [(entry, raw.items.get(entry.id, [])) for entry in entries]
    found: dict[str, HiddenText] = {}
    outcomes = parallel.run(_marks, (archive, Redactor(archive.settings.redact)), tasks, parallel.cores())
    for done, (entry, marks) in enumerate(zip(entries, outcomes, strict=True), 1):
        for path, mark in marks:
            if mark.text is None:
                result.unknown += 1
                continue
            shown, first = mark.text if whole else _shortened(mark.text), FirstPlace(entry.id, path, mark.message)
            found.setdefault(mark.text, HiddenText(shown, len(mark.text), mark.kind, mark.rule, 0, first)).count += 1
        progress("Reading raw copies", done, len(tasks))
    result.items = sorted(found.values(), key=lambda item: -item.count)
    return result


def _shortened(text: str) -> str:
    return text[: min(_MOST_SHOWN, len(text) // 3)] + "…"


def _marks(
    context: tuple[ArchiveFolder, Redactor], task: tuple[Entry, list[tuple[str, Manifest]]]
) -> list[tuple[str, Mark]]:
    """Each with its file."""
    (archive, redact), (entry, items) = context, task
    in_record = marks_of(archive, redact, entry, items) if entry.hidden_by or entry.redactions else []
    marks = [(entry.paths[0], mark) for mark in sorted(in_record, key=lambda mark: mark.message or 0)]
    for note in read_notes(archive.root, entry.notes):
        marks += ((note.path, mark) for mark in _in_note(archive, entry.id, note.text))
    return marks


def _in_note(archive: ArchiveFolder, id: str, text: str) -> list[Mark]:
    marks = []
    for original in originals.kept(archive, id):
        trace = aligned(("", ""), original.redacted, original.text)
        if trace and (original.redacted in text or text in original.redacted):
            for mark, (place,) in zip(trace.marks, trace.behind, strict=True):
                if OPENING not in place.secret:
                    rule = " or ".join(original.hidden_by.get(kind_of(mark), []))
                    marks.append(Mark(kind_of(mark), None, place.secret, rule))
    return marks + [Mark(kind, None) for kind in MARK.findall(text)[len(marks) :]]
