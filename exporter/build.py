"""The build, from the agents' folders to the site."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.store import Archive
from exporter.errors import ConvexportError
from exporter.ingest import upkeep
from exporter.ingest.discovery import Discovery
from exporter.ingest.intake import Intake
from exporter.ingest.report import Report
from exporter.sources import registry
from exporter.sources.common.home import Home


class Options(Struct, kw_only=True):
    homes: Sequence[str | Path] = ()
    """None means the real home, with the agents' environment variables."""
    imports: Sequence[str | Path] = ()
    sources: Sequence[str] = ()
    limit: int | None = None
    machine: str | None = None
    jobs: int | None = None
    site: bool = True
    reset: Sequence[str] = ()


def build(
    root: Path,
    options: Options,
    progress: parallel.Progress = parallel.no_progress,
    waiting: Callable[[], None] = lambda: None,
) -> Report:
    sources, homes = registry.named(options.sources), homes_named(options.homes)
    imports = [_existing(path, "export") for path in options.imports]
    jobs = options.jobs or parallel.cores()
    archive = Archive.create(root, options.machine)
    with archive.locked(waiting):
        catalog = Catalog(archive, jobs)
        intake = Intake(catalog, homes, jobs, progress)
        intake.reset = {catalog.find(name).id for name in options.reset}
        discovery = Discovery(sources, homes, archive.settings.folders, intake.state.remembered)
        try:
            moved = upkeep.apply_rules(catalog, jobs, progress)
            intake.take(discovery.in_homes() + discovery.in_imports(imports), options.limit)
            intake.take(discovery.in_projects(catalog.by_id.values()), options.limit)
            intake.take_from_raw(sources)
        finally:
            intake.save()
        report = intake.report()
        report.moved = moved
        report.problems[:0] = [*registry.load_problems(), *discovery.problems(), *upkeep.archive_problems(catalog)]
        report.looked_in = {key: list(map(str, paths)) for key, paths in discovery.looked_in.items()}
        if options.site:
            from exporter.site import build_site  # slow to import

            build_site(archive, catalog.entries, jobs, progress)
            report.page = str(root / "site" / "index.html")
    return report


def homes_named(paths: Sequence[str | Path]) -> list[Home]:
    return [Home(path) for path in dict.fromkeys(_existing(path, "home") for path in paths)] or [Home.real()]


def _existing(path: str | Path, what: str) -> Path:
    found = Path(os.path.abspath(os.path.expanduser(path)))
    if not (found.is_dir() if what == "home" else found.exists()):
        raise ConvexportError(f"there is no {what} at {found}")
    return found
