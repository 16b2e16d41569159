"""Brings `site/` in step with the archive, rendering only what changed."""

from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive.entry import Entry
from exporter.archive.family import Family, families
from exporter.archive.folder import ArchiveFolder
from exporter.archive.results import key_of
from exporter.release import code_number
from exporter.search.contents import Indexed
from exporter.search.folders import SITE_INDEX
from exporter.search.index import Update, Written, finish_site_index, written
from exporter.site import inventory
from exporter.site.assets import Assets
from exporter.site.inventory import Inventory, Record
from exporter.site.labels import Labels, project_name
from exporter.site.theme import Theme
from exporter.text.talk_folder import TalkTask, TalkUpdate, TalkWritten, write_talk

if TYPE_CHECKING:
    from exporter.site.writer import Writer


class _Job(Struct):
    archive: ArchiveFolder
    theme: Theme
    labels: Labels
    look: str
    """Changes with whatever changes every page."""

    def writer(self) -> "Writer":
        from exporter.site.writer import Writer  # a build with nothing to do never imports the renderers

        return Writer(self.archive.root, self.theme, self.labels, self.look)


class _Task(Struct):
    entry: Entry
    family: Family
    key: str
    before: Record
    indexed: Indexed | None
    """What the search index has of it, if that is outdated too."""
    talk: TalkTask | None


def build_site(
    archive: ArchiveFolder,
    entries: list[Entry],
    jobs: int = 1,
    progress: parallel.Progress = parallel.no_progress,
    talk: TalkUpdate | None = None,
) -> None:
    """Afterwards the site holds `entries` and no trace of anything else. The caller holds the archive's lock.

    Outdated `talk` is written on the way, so that each conversation is read once.
    """
    site, theme, labels = archive.root / "site", Theme.of(archive), Labels.of(entries)
    job = _Job(archive, theme, labels, key_of(code_number(), theme.fingerprint(), archive.settings.site))
    inventory.claim(site)
    present, before = inventory.present(site), inventory.read(archive.root)
    assets, index = Assets(archive.root), Update(archive.root / SITE_INDEX, entries)

    after, tasks, keys = Inventory(), [], {}
    sources = {key: (labels.source(key), labels.commands.get(key)) for key in {entry.source for entry in entries}}
    for entry, family in families(entries):
        wanted = key_of(job.look, entry.content_hash, entry.paths, entry.days, family, sources[entry.source])
        record, keys[entry.id] = before.documents.get(entry.id, Record()), wanted
        whole = present.issuperset(record.files()) and assets.unchanged(record.assets)
        if record.key == wanted and whole:
            after.documents[entry.id] = record
        else:
            usable = record if whole else record.of_pages_among(present)
            its_talk = talk.outdated.get(entry.id) if talk else None
            tasks.append(_Task(entry, family, wanted, usable, index.outdated.get(entry.id), its_talk))
    listed = key_of(job.look, keys)
    if before.listings.key == listed and present.issuperset(before.listings.files()):
        after.listings = before.listings
    outdated = tasks or not after.listings.key
    if outdated:
        inventory.narrow(archive.root, after)

    tasks.sort(key=lambda task: -task.entry.size)  # a long one that starts last would keep the other cores idle
    with closing(parallel.run(_write_document, job, tasks, jobs, sum(task.entry.size for task in tasks))) as results:
        first = list(islice(results, 1))  # this starts the workers, which go on while the listings are written
        if not after.listings.key:
            made = job.writer().listings(entries, before.listings.of_pages_among(present))
            after.listings = replace(made, key=listed)
        for done, (task, (record, text, told)) in enumerate(zip(tasks, chain(first, results), strict=True), 1):
            after.documents[task.entry.id] = record
            if text:
                index.add(text)
            if talk and told:
                talk.add(told)
            progress("Pages", done, len(tasks))
    if outdated:
        inventory.write(archive.root, after)
    inventory.sweep(site, present, after)

    names = {
        "projects": {entry.project: project_name(entry.project) for entry in entries},
        "sources": {key: labels.source(key) for key in sorted(sources)},
    }
    finish_site_index(archive, index, names, jobs, progress)


def _write_document(job: _Job, task: _Task) -> tuple[Record, Written | None, TalkWritten | None]:
    """Writes its text for the search index, and from the same reading its pages and its talk."""
    from exporter.search.chunks import write_chunks

    entry, folder, reading = task.entry, job.archive.root / SITE_INDEX, job.archive.reading(task.entry)
    texts = write_chunks(folder, entry.id, reading)
    record = replace(job.writer().document(entry, task.family, reading, texts, task.before), key=task.key)
    text = written(folder, entry, texts, task.indexed) if task.indexed else None
    return record, text, write_talk(job.archive, task.talk, reading) if task.talk else None
