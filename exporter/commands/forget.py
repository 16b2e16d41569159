"""Takes conversations out of the archive for good."""

from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from exporter import files, parallel
from exporter.archive import excluded
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import FORGOTTEN, ArchiveFolder
from exporter.archive.hashes import short_hash
from exporter.archive.manifest import valid_manifests
from exporter.archive.summary import summarize
from exporter.build import Options, build
from exporter.model import Conversation, Text, messages_of


class Plan(Struct):
    entries: list[Entry]
    """What goes: those that were named, and their sub-agents."""
    forks: list[Entry]
    """Others that hold some of the same messages."""
    sharing: list[Entry]
    """Others that lose their raw copy, because it holds one of these too."""
    originals: list[str]
    """The agents' own files, as the manifest has them."""


def plan(catalog: Catalog, names: list[str]) -> Plan:
    archived = set(catalog.by_id)
    catalog.by_id = {
        entry.id: entry for entry in (*excluded.waiting(catalog.archive), *_damaged(catalog))
    } | catalog.by_id
    ids = catalog.with_sub_agents({catalog.find(name).id for name in names})
    entries = [entry for entry in catalog.entries if entry.id in ids]
    sharing, originals = set[str](), set[str]()
    for _, manifest in valid_manifests(catalog.archive.root):
        if not ids.isdisjoint(manifest.conversations + manifest.excluded):
            sharing.update(manifest.conversations)
            originals.update(copy.path for copy in manifest.copies)
    others = [entry for entry in catalog.entries if entry.id in archived and entry.id not in ids]
    forks = _forks(catalog.archive, [e for e in entries if e.id in archived], others)
    return Plan(entries, forks, [e for e in others if e.id in sharing], sorted(originals))


def forget(
    archive: ArchiveFolder, entries: list[Entry], progress: parallel.Progress, waiting: Callable[[], None]
) -> None:
    """The marks come first: whatever a kill leaves undone after them, the next build does."""
    with archive.locked(waiting):
        for entry in entries:
            files.write(archive.root / FORGOTTEN / entry.id, b"")
    build(archive.root, Options(site=False, read_sources=False), progress, waiting)


def _damaged(catalog: Catalog) -> Iterator[Entry]:
    """Stand-ins for the files that can't be read, so that they too can be named."""
    for damage in catalog.damaged:
        if damage.id:
            stub = Conversation("", damage.native_id, [], title=damage.path, pinned_id=damage.id)
            yield replace(summarize(stub, catalog.archive.settings), paths=damage.paths)


def _forks(archive: ArchiveFolder, entries: list[Entry], others: list[Entry]) -> list[Entry]:
    """A fork starts with copies, so only conversations that open like one of these, or name it, are read."""
    ids, openings = {entry.id for entry in entries}, {entry.first_prompt for entry in entries}
    origins = {entry.forked_from for entry in entries}
    periods = [(entry.started, entry.updated) for entry in entries if entry.started and entry.updated]
    candidates = [
        other
        for other in others
        if other.first_prompt in openings
        or other.forked_from in ids
        or other.id in origins
        or any(start <= (other.updated or "") and "" < (other.started or "") <= end for start, end in periods)
    ]
    said = {mark for entry in entries for mark in _prints(archive, entry)} if candidates else set()
    return [other for other in candidates if not said.isdisjoint(_prints(archive, other))]


def _prints(archive: ArchiveFolder, entry: Entry) -> set[str]:
    """One for each text: a short one with its time, a long one without, since some forks stamp their copies anew."""
    document, prints = archive.load(entry), set()
    for message in messages_of(document):
        for block in message.blocks:
            if isinstance(block, Text) and message.role in ("user", "assistant"):
                prints.add(short_hash(f"{message.time if len(block.text) < 40 else ''} {block.text}".encode()))
    return prints
