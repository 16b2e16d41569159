"""Sets what a person, or a program of theirs, adds to a conversation: notes, its title and its tags."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from exporter.activity.titles import derived_title
from exporter.archive import names, notes
from exporter.archive.entry import Entry
from exporter.archive.layout import save, save_edited
from exporter.archive.staging import Staged
from exporter.archive.stored import load
from exporter.build import Options, build
from exporter.errors import ConvexportError
from exporter.ingest.hidden import RawIndex
from exporter.ingest.note_rules import NoteRules
from exporter.ingest.policy import Policy
from exporter.model import Conversation, Note
from exporter.share.gate import Gate


class Addition(Struct, kw_only=True):
    notes: Sequence[Note] = ()
    title: str | None = None
    """An empty one gives the title back to the agent and the talk."""
    tags: Sequence[str] = ()
    untags: Sequence[str] = ()


def conversation_named(gate: Gate, name: str) -> tuple[Entry, Conversation]:
    entry = gate.find(name)
    conversation = gate.load(entry)
    if not isinstance(conversation, Conversation):
        raise ConvexportError(f"{name!r} is a memory, not a conversation")
    return entry, conversation


def key_of(conversation: Conversation, message: int | None) -> str | None:
    if message is not None and message >= len(conversation.messages):
        raise ConvexportError(f"this conversation has the messages 0 to {len(conversation.messages) - 1}")
    return None if message is None else conversation.messages[message].key


def annotate(gate: Gate, id: str, addition: Addition, waiting: Callable[[], None] = lambda: None) -> list[Path]:
    """Redacted before it is written. Returns the notes' files. The site follows, if there is one."""
    root, written = gate.archive.root, []
    with gate.archive.locked(waiting):
        entry = Gate(gate.archive).find(id)  # a build may have moved it meanwhile
        hide = NoteRules(gate.archive, Policy(gate.archive).redact, RawIndex(gate.archive), id, entry).hide
        if addition.title is not None or addition.tags or addition.untags:
            _set_front_matter(root, entry, addition, hide)
        for note in addition.notes:
            note.text, note.by = hide(note.text.strip()), note.by and hide(note.by)
            written.append(root / notes.write_note(root, id, note))
    build(root, Options(read_sources=False, site=(root / "site").is_dir()), waiting=waiting)
    return written


def _set_front_matter(root: Path, entry: Entry, addition: Addition, hide: Callable[[str], str]) -> None:
    staged = Staged(entry.id)
    stored = load(root, entry.paths)
    conversation, added = stored.document, stored.parts[0].added
    if stored.damage or not isinstance(conversation, Conversation):
        raise ConvexportError(f"{entry.paths[0]} is damaged. Run `convexport build` first, which mends what it can.")
    if addition.title is not None:
        before, title = conversation.title, hide(" ".join(addition.title.split()))
        conversation.title, conversation.own_title = title or derived_title(conversation), bool(title)
        if stored.edited:
            stored.retitle(before)
    dropped = {tag.lstrip("#").lower() for tag in addition.untags}
    tags = dict.fromkeys([*entry.tags, *(hide(tag.strip().lstrip("#")) for tag in addition.tags)])
    if addition.tags or addition.untags:
        added["tags"] = [tag for tag in tags if tag and tag.lower() not in dropped]
        if not added["tags"]:
            del added["tags"]
    path = names.first_path(entry.paths[0])
    if stored.edited:
        save_edited(root, stored, [], path, staged)
    else:
        save(root, conversation, path, stored, staged)
    staged.commit(root)
