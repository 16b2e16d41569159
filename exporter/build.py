"""The build, from the agents' folders to the site."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive import excluded, runs, store
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.indexes import write_indexes
from exporter.archive.kept_out import keep_out
from exporter.archive.spares import bring_back_after_clean
from exporter.archive.stored import Stored
from exporter.errors import ConvexportError, unknown
from exporter.files import absolute
from exporter.ingest.build_cache import BuildCache
from exporter.ingest.counts import marks_in, marks_without_raw, report_of
from exporter.ingest.discovery import Discovery
from exporter.ingest.items import Archived, archive_items, known_items
from exporter.ingest.job import Job
from exporter.ingest.lost_manifests import rewrite_lost_manifests
from exporter.ingest.manifests import clean_manifests
from exporter.ingest.memory_origins import MemoryOrigins
from exporter.ingest.note_rules import redact_notes
from exporter.ingest.policy import Policy
from exporter.ingest.recheck import recheck
from exporter.ingest.regroup import regroup
from exporter.ingest.removal import remove_unused_assets, remove_unwanted
from exporter.ingest.report import Report
from exporter.ingest.tasks import tasks_for, tasks_for_raw_copies
from exporter.search.folders import drop_outdated
from exporter.search.lookup import drop_outdated_lookup
from exporter.sources import registry
from exporter.sources.common.base import Source
from exporter.sources.common.home import Home
from exporter.text.talk_folder import TalkUpdate


class Options(Struct, kw_only=True):
    homes: Sequence[str | Path] = ()
    """With none, the real home, with the agents' environment variables."""
    imports: Sequence[str | Path] = ()
    sources: Sequence[str] = ()
    limit: int | None = None
    machine: str | None = None
    jobs: int | None = None
    site: bool = True
    reset: Sequence[str] = ()
    purge: bool = False
    """Something may have been hidden or removed behind the build's back, as by a pull."""
    bases: dict[str, Stored] = {}
    """After a pull: for each conversation that both sides changed, the version that both started from."""
    read_sources: bool = True
    """False only brings what is archived in line with the settings and with what is forgotten."""


class Built(Struct):
    report: Report
    discovery: Discovery
    """Where the build looked, and so where a change is worth another."""


def build(
    root: Path,
    options: Options,
    progress: parallel.Progress = parallel.no_progress,
    waiting: Callable[[], None] = lambda: None,
) -> Built:
    homes, imports = homes_named(options.homes), [_existing(path, "export") for path in options.imports]
    registry.named(options.sources)  # a wrong name must not leave a new folder behind
    with runs.noting_failure(root, "build"), ArchiveFolder.create(root).locked(waiting) as archive:
        sources = sources_named(options, archive) if options.read_sources else []
        job = _start(archive, options, homes, progress)
        marks_before = marks_in(job.catalog).total()
        archived = set(job.catalog.by_id)
        upgraded = any(entry.outdated for entry in job.catalog.by_id.values())

        # What is already archived follows today's settings.
        removed = remove_unwanted(job.catalog)
        job = replace(job, policy=Policy(archive))  # sub-agents may just have been forgotten with their parents
        rechecked = recheck(job, options.bases)

        # Then come the agents' folders, the projects that their conversations name, and what only raw/ still has.
        discovery = Discovery(sources, homes, archive.settings.folders, job.cache.remembered)
        memories = MemoryOrigins(job.catalog, homes)
        found = memories.settle(discovery.in_homes() + discovery.in_imports(imports))
        results = archive_items(job, tasks_for(job, found, options.limit))
        found = memories.settle(discovery.in_projects(job.catalog.by_id.values(), job.policy.redact))
        results += archive_items(job, tasks_for(job, found, options.limit))
        results += archive_items(job, tasks_for_raw_copies(job, sources, {result.task.name for result in results}))

        removed |= remove_unwanted(job.catalog, (id for result in results for id in result.left_out))
        regrouped = regroup(job, results, archived)
        removed |= regrouped.removed
        notes = redact_notes(job)
        cleaned = rechecked.cleaned + sum(result.outcome.hid for result in results if result.outcome)
        shrunk = bool(removed or cleaned or notes.hid)
        cache = _finish(job, results, discovery, removed, shrunk)
        replace(cache, clean=cache.clean | notes.stamps).write(archive)
        job.catalog.save()
        memories.save()
        entries = job.catalog.entries
        kept_out = keep_out(job.catalog)
        write_indexes(root, [entry for entry in entries if entry.id not in kept_out.ids])
        purge = shrunk or options.purge
        if purge:
            store.purge(root)
        talk = TalkUpdate(archive, entries, {damage.id for damage in job.catalog.damaged if damage.id})
        try:
            page = _update_site(job, entries, options.site, purge, talk)
        except ConvexportError:  # a broken theme must not leave in the talk what has just been hidden
            talk.finish(job.workers)
            raise
        talk.finish(job.workers)

        problems = [*registry.load_problems(), *rechecked.problems, *notes.problems, *discovery.problems()]
        problems += regrouped.problems + talk.problems
        report = replace(
            report_of(job, results, problems, marks_before),
            moved=len((regrouped.moved & archived) - removed),
            cleaned=cleaned,
            removed=len(removed),
            marks_without_raw=marks_without_raw(job, upgraded),
            looked_in={key: list(map(str, paths)) for key, paths in discovery.looked_in.items()},
            page=page,
        )
        if options.read_sources:
            runs.note_success(root, "build", [str(home.path) for home in homes if home.confined])
    return Built(report, discovery)


def _start(archive: ArchiveFolder, options: Options, homes: list[Home], progress: parallel.Progress) -> Job:
    archive.set_up(options.machine)
    bring_back_after_clean(archive)
    rewrite_lost_manifests(archive)
    policy, workers = Policy(archive), options.jobs or parallel.cores()
    excluded.bring_back(archive, policy.reading)
    catalog, cache = Catalog(archive, workers), BuildCache.read(archive).valid_under(policy)
    reset = {catalog.find(name).id for name in options.reset}
    return Job(archive, catalog, policy, cache, homes, reset, workers, progress)


def _finish(job: Job, results: list[Archived], discovery: Discovery, removed: set[str], shrunk: bool) -> BuildCache:
    """Takes what was hidden or removed out of the manifest and the assets. Returns what the next build may rely on."""
    policy, gone = Policy(job.archive), set[str]()
    if shrunk or job.cache.cleaning != policy.cleaning:
        gone = clean_manifests(job.archive, policy, removed)
        remove_unused_assets(job.catalog)
    private = {file.path for r in results if r.left_out and r.task.item for file in r.task.item.files}
    return BuildCache(
        items=known_items(job, results, gone),
        remembered=discovery.worth_remembering(policy.is_sensitive, private),
        redaction=policy.redact.fingerprint,
        clean={id: entry.content_hash for id, entry in job.catalog.by_id.items()},
        cleaning=policy.cleaning,
    )


def _update_site(job: Job, entries: list[Entry], wanted: bool, purge: bool, talk: TalkUpdate) -> str | None:
    """Returns its first page. With `purge`, a site or an index that was left as it is would hold what has just gone."""
    root = job.archive.root
    drop_outdated(root, {id: entry.content_hash for id, entry in job.catalog.by_id.items()}, purge)
    if not wanted and not (purge and (root / "site").exists()):
        drop_outdated_lookup(root)
        return None
    from exporter.search.coverage import prepare  # these are slow to import
    from exporter.site import build_site

    build_site(job.archive, entries, job.workers, job.progress, talk)
    prepare(job.catalog)
    return str(root / "site" / "index.html")


def sources_named(options: Options, archive: ArchiveFolder) -> list[Source]:
    settings, known = archive.settings, registry.all_sources()
    for key in {*settings.folders, *settings.exclude.sources} - known.keys():
        raise ConvexportError(f"the settings name an {unknown('source', key, known)}")
    return [source for source in registry.named(options.sources) if source.key not in settings.exclude.sources]


def homes_named(paths: Sequence[str | Path]) -> list[Home]:
    return [Home(path) for path in dict.fromkeys(_existing(path, "home") for path in paths)] or [Home.real()]


def _existing(path: str | Path, what: str) -> Path:
    found = absolute(path)
    if not (found.is_dir() if what == "home" else found.exists()):
        raise ConvexportError(f"there is no {what} at {found}")
    return found
