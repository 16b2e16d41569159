"""Redacts what people write about a conversation: with today's rules, and with that conversation's own secrets."""

from functools import cached_property

from msgspec import Struct

from exporter import files
from exporter.archive import originals
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import note_paths, note_text, notes_hash
from exporter.archive.originals import Original
from exporter.errors import NOT_UTF_8
from exporter.ingest.hidden import RawIndex, marks_of
from exporter.ingest.job import Job
from exporter.redact.alignment import aligned
from exporter.redact.carry import false_alarms, without_false_marks
from exporter.redact.document import hiding
from exporter.redact.marks import OPENING, joined_makers, mark
from exporter.redact.redactor import Redactor
from exporter.sources.common.notes import Problem


class NoteRules:
    """For the notes, the title and the tags of one conversation. `entry` is None if that is not archived here."""

    def __init__(self, archive: ArchiveFolder, redact: Redactor, raw: RawIndex, id: str, entry: Entry | None) -> None:
        self._archive, self._redact, self._raw, self._id, self._entry = archive, redact, raw, id, entry

    def hide(self, text: str) -> str:
        """If anything is hidden, the text as it was is kept under `raw/` first."""
        with self._redact.recording() as finds:
            redacted = self._redact(text)
        shared = {secret: kind for secret, kind in self._secrets.items() if secret in redacted}
        redacted = hiding(finds.secrets | {secret: mark(kind) for secret, kind in shared.items()})(redacted, "")
        if redacted != text:
            theirs = {kind: self._entry.hidden_by.get(kind, []) for kind in shared.values()} if self._entry else {}
            originals.keep(self._archive, self._id, Original(text, redacted, joined_makers(finds.makers, theirs)))
        return redacted

    def without_false_marks(self, text: str) -> str:
        """With what `redact.allow` or a mended rule lets come back, wherever it still reads as it was redacted."""
        waiting = originals.kept(self._archive, self._id) if OPENING in text else []
        for original in waiting * 2:  # one that was redacted again shows only once the later marks are lifted
            if original.redacted in text and (trace := aligned(("", ""), original.redacted, original.text)):
                lifted = false_alarms([trace], original.hidden_by, self._redact.allows)
                if (mended := without_false_marks(trace, lifted)) != original.redacted:
                    originals.keep(self._archive, self._id, Original(original.text, mended, original.hidden_by))
                    text = text.replace(original.redacted, mended)
        return text

    @cached_property
    def _secrets(self) -> dict[str, str]:
        """The texts that the conversation hides wherever they stand, each with the kind of its mark."""
        if not (self._entry and self._entry.redactions and self._id in self._raw.items):
            return {}
        marks = marks_of(self._archive, self._redact, self._entry, self._raw.items[self._id])
        return {each.text: each.kind for each in marks if each.text and each.everywhere}


class CleanNotes(Struct):
    stamps: dict[str, str] = {}
    """For `BuildCache.clean`. While a conversation's stamp stays the same, its notes need no new look."""
    hid: bool = False
    problems: list[Problem] = []


def redact_notes(job: Job) -> CleanNotes:
    """People also write and edit notes by hand, and a later message can show that a word in one is a secret."""
    root, raw, result = job.archive.root, RawIndex(job.archive), CleanNotes()
    for id, paths in note_paths(root).items():
        name, entry = f"notes of {id}", job.catalog.by_id.get(id)
        texts = {path: note_text(root / path) for path in paths}
        unreadable = [str(root / path) for path, text in texts.items() if text is None]
        advice = "It is left as it is, and out of the site and of git. Save it as UTF-8."
        result.problems += (Problem(path, None, NOT_UTF_8, advice, "corrupt") for path in unreadable)
        marks = f"{sorted(entry.redactions.items())} {job.policy.reading}" if entry else ""
        if job.cache.clean.get(name) != notes_hash(root, paths) + marks:
            rules = NoteRules(job.archive, job.policy.redact, raw, id, entry)
            for path, text in texts.items():
                if text is not None:
                    lifted = rules.without_false_marks(text)
                    if (redacted := rules.hide(lifted)) != text:
                        files.write(root / path, redacted.encode())
                        result.hid |= redacted != lifted
        result.stamps[name] = notes_hash(root, paths) + marks
    return result
