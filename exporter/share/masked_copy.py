"""A scratch archive of masked conversations. Pages for other people are made from it, so nothing else reaches them."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from exporter import parallel
from exporter.archive import names, staging
from exporter.archive.assets import Assets
from exporter.archive.costs import counted_once
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.layout import save
from exporter.archive.notes import write_note
from exporter.model import Attachment, Conversation, Image, Memory, ToolResult, asset_path
from exporter.share.gate import Gate


class MaskedCopy(Struct):
    archive: ArchiveFolder
    entries: list[Entry] = []
    left_out: int = 0
    """Images and attachments."""
    masked: Counter[str] = field(default_factory=Counter)
    other_homes: set[str] = set()


class _Copying(Struct):
    gate: Gate
    copy: ArchiveFolder
    ids: set[str]
    images: bool


@contextmanager
def masked_copy(
    gate: Gate, entries: list[Entry], images: bool, progress: parallel.Progress = parallel.no_progress
) -> Iterator[MaskedCopy]:
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        root, site = Path(scratch), gate.archive.settings.site
        copy = MaskedCopy(ArchiveFolder.create(root))
        theme = site.theme if site.theme == "default" else str(gate.archive.root / os.path.expanduser(site.theme))
        title = gate.mask(gate.redacted(site.title))
        copy.archive.settings.site = replace(site, title=title, theme=theme, repository="")
        copy.archive.settings.timezone = gate.archive.settings.timezone
        copy.archive.settings.prices = gate.archive.settings.prices
        (root / staging.FOLDER).mkdir(parents=True)
        context = _Copying(gate, copy.archive, {entry.id for entry in entries}, images)
        for staged, one in parallel.run(_copy, context, entries, parallel.cores()):
            staged.commit(root)
            copy.entries += one.entries
            copy.left_out += one.left_out
            copy.masked += one.masked
            copy.other_homes |= one.other_homes
            progress("Masking", len(copy.entries), len(entries))
        copy.entries = counted_once(copy.entries)
        yield copy


def _copy(context: _Copying, entry: Entry) -> tuple[staging.Staged, MaskedCopy]:
    document, staged, left_out = context.gate.read(entry), staging.Staged(entry.id), 0
    assets = Assets(context.copy.root, staged)
    document.pinned_id = document.id
    document.detected_project = document.joined_project = document.joined_by = None
    if isinstance(document, Memory):
        document.machine = "this machine"
    else:
        left_out = _detach(document, context, assets)
    mask = context.gate.mask
    before = mask.counts.copy()
    document = context.gate.passed(entry, document, masked=True, asset=assets.rewrite)
    stored = save(context.copy.root, document, names.path_of(document, len(document.id)), None, staged)
    assets.stage(document)
    copied = stored.entry(context.copy.settings)
    if isinstance(document, Conversation):
        copied.tags = document.tags
        copied.notes = [write_note(context.copy.root, document.id, replace(note, path="")) for note in document.notes]
    return staged, MaskedCopy(context.copy, [copied], left_out, mask.counts - before, mask.other_homes)


def _detach(conversation: Conversation, context: _Copying, assets: Assets) -> int:
    """Cut its ties to what is not published. Returns how many files are left out."""
    left_out, folder = 0, Path(os.path.realpath(context.gate.archive.root), "assets")
    conversation.parent = conversation.parent if conversation.parent in context.ids else None
    conversation.forked_from = conversation.forked_from if conversation.forked_from in context.ids else None
    for message in conversation.messages:
        for index, block in enumerate(message.blocks):
            if isinstance(block, ToolResult) and block.child not in context.ids:
                block.child = None
            elif isinstance(block, Image | Attachment) and block.path:
                file, suffix = (
                    Path(os.path.realpath(context.gate.archive.root / block.path)),
                    block.path.rpartition(".")[2],
                )
                if context.images and file.is_relative_to(folder) and suffix.isalnum() and os.path.isfile(file):
                    block.path = asset_path(data := file.read_bytes(), suffix.lower())
                    assets.waiting[block.path] = data
                else:
                    left_out += 1
                    name = "Image" if isinstance(block, Image) else block.name or "Attachment"
                    message.blocks[index] = Attachment(None, f"{name} (left out)")
    return left_out
