"""Applies the redaction rules to notes, which people also write and edit by hand."""

from exporter import files
from exporter.archive.notes import note_paths, notes_hash
from exporter.ingest.job import Job


def redact_notes(job: Job) -> tuple[dict[str, str], bool]:
    """Returns the hashes of the notes that are now clean, and whether anything was hidden."""
    root, clean, hid = job.archive.root, {}, False
    for id, paths in note_paths(root).items():
        name = f"notes of {id}"
        if job.cache.clean.get(name) != notes_hash(root, paths):
            for path in paths:
                text = (root / path).read_text("utf-8-sig", "replace")
                if (redacted := job.policy.redact(text)) != text:
                    files.write(root / path, redacted.encode())
                    hid = True
        clean[name] = notes_hash(root, paths)
    return clean, hid
