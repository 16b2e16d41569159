"""The build, from the agents' folders to the site."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from exporter import parallel, search
from exporter.archive import excluded
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.errors import ConvexportError, unknown
from exporter.files import absolute
from exporter.ingest.discovery import Discovery
from exporter.ingest.intake import Intake
from exporter.ingest.policy import Policy
from exporter.ingest.report import Report
from exporter.ingest.state import State
from exporter.ingest.upkeep import Upkeep
from exporter.sources import registry
from exporter.sources.common.base import Source
from exporter.sources.common.home import Home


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
    read_sources: bool = True
    """False only brings what is archived in line with the settings and with what is forgotten."""


def build(
    root: Path,
    options: Options,
    progress: parallel.Progress = parallel.no_progress,
    waiting: Callable[[], None] = lambda: None,
    discovered: Callable[[Discovery], None] = lambda discovery: None,
) -> Report:
    homes = homes_named(options.homes)
    registry.named(options.sources)  # a wrong name must not leave a new folder behind
    imports = [_existing(path, "export") for path in options.imports]
    jobs = options.jobs or parallel.cores()
    archive = ArchiveFolder.create(root)
    sources = sources_named(options, archive) if options.read_sources else []
    with archive.locked(waiting):
        archive.set_up(options.machine)
        policy, state = Policy(archive), State.read(archive)
        excluded.bring_back(archive, policy.reading)
        catalog = Catalog(archive, jobs)
        marks_before = _marks(catalog).total()
        upkeep = Upkeep(catalog, policy, state, jobs, progress)
        upkeep.before_reading()

        discovery = Discovery(sources, homes, archive.settings.folders, state.remembered)
        intake = Intake(catalog, policy, state, homes, jobs, progress)
        intake.reset = {catalog.find(name).id for name in options.reset}
        try:
            intake.take(discovery.in_homes() + discovery.in_imports(imports), options.limit)
            intake.take(discovery.in_projects(catalog.by_id.values(), policy.redact), options.limit)
            discovered(discovery)
            intake.take_from_raw(sources)
            upkeep.after_reading(intake.left_out)
        finally:
            intake.finish()
            discovery.unlearn(policy.is_sensitive, intake.left_out_files)
            state.write(archive)
            catalog.save()

        report = intake.report()
        report.moved, report.cleaned, report.removed = astuple(upkeep.tidied)
        report.redacted = dict(sorted(_marks(catalog).items()))
        report.newly_redacted = max(0, sum(report.redacted.values()) - marks_before)
        report.problems[:0] = map(policy.censor, [*registry.load_problems(), *discovery.problems(), *upkeep.problems()])
        report.looked_in = {key: list(map(str, paths)) for key, paths in discovery.looked_in.items()}
        # A site or an index that is left as it was would go on holding what has just been hidden or removed.
        purge = bool(options.purge or report.cleaned or report.removed)
        search.drop_outdated(root, purge)
        if options.site or (purge and (root / "site").exists()):
            from exporter.site import build_site  # slow to import

            build_site(archive, catalog.entries, jobs, progress)
            search.prepare(root)
            report.page = str(root / "site" / "index.html")
    return report


def sources_named(options: Options, archive: ArchiveFolder) -> list[Source]:
    settings, known = archive.settings, registry.all_sources()
    for key in {*settings.folders, *settings.exclude.sources} - known.keys():
        raise ConvexportError(f"the settings name an {unknown('source', key, known)}")
    return [source for source in registry.named(options.sources) if source.key not in settings.exclude.sources]


def _marks(catalog: Catalog) -> Counter[str]:
    marks: Counter[str] = Counter()
    for entry in catalog.by_id.values():
        marks.update(entry.redactions)
    return marks


def homes_named(paths: Sequence[str | Path]) -> list[Home]:
    return [Home(path) for path in dict.fromkeys(_existing(path, "home") for path in paths)] or [Home.real()]


def _existing(path: str | Path, what: str) -> Path:
    found = absolute(path)
    if not (found.is_dir() if what == "home" else found.exists()):
        raise ConvexportError(f"there is no {what} at {found}")
    return found
