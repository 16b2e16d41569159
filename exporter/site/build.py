"""Brings `site/` in step with the archive, rendering only what changed."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct

from exporter import __version__, files, parallel
from exporter.archive.entry import Entry
from exporter.archive.family import Family, families
from exporter.archive.folder import ArchiveFolder
from exporter.search.contents import Indexed
from exporter.search.index import Update, Written, finish_site_index, write_text
from exporter.search.lookup import SITE_INDEX
from exporter.site import inventory
from exporter.site.assets import Assets
from exporter.site.inventory import File, Inventory, Record, signature
from exporter.site.labels import Labels, project_name
from exporter.site.theme import Theme


class _Job(Struct):
    archive: ArchiveFolder
    theme: Theme
    labels: Labels
    look: str
    """Changes with whatever changes every page."""


class _Task(Struct):
    entry: Entry
    family: Family
    signature: str
    pages: dict[str, str]
    """Its files that exist, each with the signature of what it was made from."""
    indexed: Indexed | None
    """What the search index has of it, if that is outdated too."""


def build_site(
    archive: ArchiveFolder, entries: list[Entry], jobs: int = 1, progress: parallel.Progress = parallel.no_progress
) -> None:
    """Afterwards the site holds `entries` and no trace of anything else. The caller holds the archive's lock."""
    site, theme, labels = archive.root / "site", Theme.of(archive), Labels.of(entries)
    job = _Job(archive, theme, labels, signature(__version__, theme.fingerprint(), archive.settings.site))
    inventory.claim(site)
    present, before = inventory.present(site), inventory.read(site)
    assets, index = Assets(archive.root), Update(archive.root / SITE_INDEX, entries)

    after, tasks, signatures = Inventory(), [], {}
    sources = {key: (labels.source(key), labels.commands.get(key)) for key in {entry.source for entry in entries}}
    for entry, family in families(entries):
        wanted = signature(job.look, entry.content_hash, entry.paths, entry.days, family, sources[entry.source])
        record, signatures[entry.id] = before.documents.get(entry.id, Record()), wanted
        whole = present.issuperset(record.files()) and assets.unchanged(record.assets)
        if record.signature == wanted and whole:
            after.documents[entry.id] = record
        else:
            tasks.append(_Task(entry, family, wanted, record.pages_among(present), index.outdated.get(entry.id)))
    listed = signature(job.look, signatures)
    if before.listings.signature == listed and present.issuperset(before.listings.files()):
        after.listings = before.listings
    outdated = tasks or not after.listings.signature
    if outdated:
        inventory.write(site, after)  # after a kill, nothing that is about to be rewritten counts as done

    tasks.sort(key=lambda task: -task.entry.size)  # a long one that starts last would keep the other cores idle
    with closing(parallel.run(_write_document, job, tasks, jobs, sum(task.entry.size for task in tasks))) as results:
        first = list(islice(results, 1))  # this starts the workers, which go on while the listings are written
        if not after.listings.signature:
            after.listings = Record(listed, _write_listings(site, job, entries, before.listings.pages_among(present)))
        for done, (task, (record, text)) in enumerate(zip(tasks, chain(first, results), strict=True), 1):
            after.documents[task.entry.id] = record
            if text:
                index.add(text)
            progress("Pages", done, len(tasks))
    if outdated:
        inventory.write(site, after)
    inventory.sweep(site, present, after)

    names = {
        "projects": {entry.project: project_name(entry.project) for entry in entries},
        "sources": {key: labels.source(key) for key in sorted(sources)},
    }
    finish_site_index(archive, index, names, jobs, progress)


def _write_document(job: _Job, task: _Task) -> tuple[Record, Written | None]:
    """Its pages, and from the same reading its text for the search index."""
    # A build with nothing to do never imports the renderers.
    from exporter.site.documents import DocumentPages
    from exporter.site.templates import Templates

    reading, assets = job.archive.reading(task.entry), Assets(job.archive.root)
    renderer = DocumentPages(Templates.of(job.theme, job.look), job.labels, task.entry, task.family, assets.copy)
    pages = _write_files(job.archive.root / "site", renderer.files(reading.whole()), job.look, task.pages)
    record = Record(task.signature, pages, assets.seen)
    if task.indexed is None:
        return record, None
    return record, write_text(job.archive.root / SITE_INDEX, task.entry, reading, task.indexed)


def _write_listings(site: Path, job: _Job, entries: list[Entry], known: dict[str, str]) -> dict[str, str]:
    from exporter.site.listings import Listings
    from exporter.site.templates import Templates

    static: list[File] = [(f"static/{name}", "", path.read_bytes) for name, path in job.theme.files("static").items()]
    listings = Listings(Templates.of(job.theme, job.look), job.labels, entries)
    is_default = len(job.theme.folders) == 1  # another theme may show anything on any listing
    return _write_files(site, chain(static, listings.files()), (job.look, job.labels), known if is_default else {})


def _write_files(site: Path, made: Iterable[File], look: object, known: dict[str, str]) -> dict[str, str]:
    """Renders those that are not `known` to be right. Returns each one's signature."""
    pages = {}
    for name, made_from, render in made:
        pages[name] = "" if made_from is None else signature(look, made_from)
        if not pages[name] or known.get(name) != pages[name]:
            files.write_if_changed(site / name, render())
    return pages
