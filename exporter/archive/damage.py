"""Lets a build write over Markdown that is damaged, as opposed to edited. What it replaces is kept in `raw/`."""

from exporter import files
from exporter.archive import names
from exporter.archive.folder import ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.archive.markdown.syntax import MARKER
from exporter.archive.markdown.writer import MessageWriter, write_prose
from exporter.archive.stored import Stored, is_wreck
from exporter.model import Conversation, Memory

FOLDER = "damaged"


def can_mend(old: Stored, new: Conversation | Memory) -> bool:
    """A file that only looks cut short may have been edited: it must break off inside a line of what belongs there."""
    *earlier, final = old.parts
    if not final.cut_short or final.broken or old.missing_part or any(p.broken or p.cut_short for p in earlier):
        return True
    _, marker, tail = old.bodies[-1].rpartition("\n" + MARKER)
    if isinstance(new, Memory):
        whole = "\n" + write_prose(new.text) + "\n"
    else:
        writer, keys = MessageWriter(names.way_to_root(final.path), new), [message.key for message in new.messages]
        start = keys.index(final.keys[0]) if final.keys and final.keys[0] in keys else 0
        whole = "".join(map(writer.write, new.messages[start:]))
    return not marker or (marker + tail in whole and marker + tail + "\n" not in whole)


def prepare(archive: ArchiveFolder, old: Stored, new: Conversation | Memory) -> None:
    """Keep the damaged files, and take out of `old` the stumps of messages."""
    for part in old.parts:
        if part.edited:
            _keep(archive, old.document.id, part.path)
    if isinstance(old.document, Conversation) and isinstance(new, Conversation):
        keys = {message.key for message in new.messages}
        suspect = {key for part in old.parts if part.edited for key in part.keys}
        old.document.messages = [
            m for m in old.document.messages if m.key in keys or m.key not in suspect or (m.blocks and m.key)
        ]


def is_free(archive: ArchiveFolder, path: str) -> bool:
    """Whether a new file may take `path`: nothing is there, or the wreck of an earlier one."""
    try:
        data = (archive.root / path).read_bytes()
    except FileNotFoundError:
        return True
    except OSError:
        return False
    if is_wreck(data):
        _keep(archive, path.removesuffix(".md").rpartition("-")[2], path)
    return is_wreck(data)


def discard(archive: ArchiveFolder, ids: set[str]) -> None:
    starts = {id[:8] for id in ids}
    for file in (archive.raw / FOLDER).glob("*"):
        if file.name[:8] in starts:
            file.unlink()


def _keep(archive: ArchiveFolder, id: str, path: str) -> None:
    if data := (archive.root / path).read_bytes():
        kept = archive.raw / FOLDER / f"{id[:8]}-{short_hash(data)}.md"
        files.write(kept, data, 0o600)
        files.flush([kept])
