"""What the marks of an archived conversation stand for, as far as this machine's raw copies tell."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from exporter.activity.titles import has_derived_title
from exporter.archive.assets import Assets
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Manifest, valid_manifests
from exporter.archive.raw import RawCopies
from exporter.archive.staging import Staged
from exporter.ingest.capture import Capture, snapshots
from exporter.ingest.manifests import revealed
from exporter.model import Conversation, Memory, messages_of
from exporter.redact.alignment import SHORTEST, texts_of, traces
from exporter.redact.document import redact_document
from exporter.redact.marks import kind_of
from exporter.redact.redactor import Redactor
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.notes import Notes


class Mark(Struct):
    """One mark in the archive."""

    kind: str
    message: int | None
    """The number of its message. None in a title, a path or a memory."""
    text: str | None = None
    """What it hides, if a raw copy tells."""
    rule: str = ""
    everywhere: bool = False
    """Its text stands nowhere else in the conversation without a mark."""


class RawIndex:
    """Which conversations and memories have raw copies on this machine. The manifests are read on first use."""

    def __init__(self, archive: ArchiveFolder) -> None:
        self._archive = archive

    @cached_property
    def items(self) -> dict[str, list[tuple[str, Manifest]]]:
        """For each of their ids, the items that hold it."""
        found: dict[str, list[tuple[str, Manifest]]] = {}
        for name, manifest in valid_manifests(self._archive.root):
            raw = RawCopies(self._archive.raw, name)
            if any(raw.path(copy).exists() for copy in manifest.copies):
                for id in manifest.conversations:
                    found.setdefault(id, []).append((name, manifest))
        return found


def marks_of(archive: ArchiveFolder, redact: Redactor, entry: Entry, items: list[tuple[str, Manifest]]) -> list[Mark]:
    """`items` are those of `RawIndex`. Nothing is written."""
    assets, document = Assets(archive.root, Staged(entry.id)), archive.load(entry)
    if isinstance(document, Conversation):
        document.notes = []
        if has_derived_title(document):
            document.title = ""
    numbers = {message.key: number for number, message in enumerate(messages_of(document))}
    archived, fresh, rules = texts_of(document, assets.rewrite), dict[tuple[str, str], list[str]](), dict[str, str]()
    for reading in _readings(archive, entry, items, assets):
        for slot, texts in texts_of(reading, assets.rewrite).items():
            fresh.setdefault(slot, []).extend(texts)
        rules |= redact_document(reading, redact, assets.rewrite).rules
    marks = []
    for trace in traces(archived, fresh):
        if not trace.is_of_project:
            for mark, places in zip(trace.marks, trace.behind, strict=True):
                text, kind = places[0].secret if places else None, kind_of(mark)
                rule = rules.get(text or "") or " or ".join(document.hidden_by.get(kind, ["by hand"]))
                marks.append(Mark(kind, numbers.get(trace.slot[0]), text, rule))
    visible = "\0".join(text for texts in archived.values() for text in texts)
    unseen = {text for text in {mark.text for mark in marks} if text and len(text) >= SHORTEST and text not in visible}
    for each in marks:
        each.everywhere = each.text in unseen
    return marks


def _readings(
    archive: ArchiveFolder, entry: Entry, items: list[tuple[str, Manifest]], assets: Assets
) -> Iterator[Conversation | Memory]:
    """Unredacted, from each state of its source that is kept."""
    source = registry.all_sources().get(entry.source)
    for name, manifest in items if source else []:
        raw = RawCopies(archive.raw, name)
        for snapshot in snapshots(Capture(revealed(manifest, raw)[0]), raw, history=True):
            assert source is not None
            for document in steps.parse(source, snapshot, Notes(assets.waiting.__setitem__)):
                if document.id == entry.id or (isinstance(document, Memory) and entry.kind == "memory"):
                    yield document
