"""Brings what is already archived in line with the settings, whether or not its source is still there."""

from collections import defaultdict

from exporter import parallel, projects
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.staging import Staged
from exporter.archive.store import Archive
from exporter.ingest.filing import Filed, Filer
from exporter.sources.common.notes import Problem


def apply_rules(catalog: Catalog, jobs: int, progress: parallel.Progress) -> int:
    """Rename projects, and join the files that two machines wrote for one conversation. Returns how many changed."""
    archive, changed = catalog.archive, 0
    copies = defaultdict(list)
    for entry in catalog.duplicates:
        copies[entry.id].append(entry.paths)
    tasks = [(e.id, e.paths, copies.get(e.id, [])) for e in catalog.entries if e.id in copies or _misnamed(e, archive)]
    for done, (staged, filed) in enumerate(parallel.run(_refile, archive, tasks, jobs), 1):
        staged.commit(archive.root)
        catalog.put(filed.entry)
        changed += filed.status != "unchanged"
        progress("Applying the settings", done, len(tasks))
    catalog.duplicates = [
        entry
        for entry in catalog.duplicates
        if (archive.root / entry.paths[0]).exists() and entry.paths != catalog.by_id[entry.id].paths
    ]
    return changed


def archive_problems(catalog: Catalog) -> list[Problem]:
    root = catalog.archive.root
    mend = "Its conversation is left as it is. Mend the file, or delete it to have it written anew."
    twice = "One of the two was edited. Move your edits to one, and delete the other."
    return [
        *(Problem(str(root / damage.path), None, damage.cause, mend, "corrupt") for damage in catalog.damaged),
        *(
            Problem(
                str(root / entry.paths[0]), None, f"it has the same id as {catalog.by_id[entry.id].paths[0]}", twice
            )
            for entry in catalog.duplicates
        ),
    ]


def _misnamed(entry: Entry, archive: Archive) -> bool:
    rules, own_name = archive.settings.projects, entry.detected_project or entry.project
    return entry.project != (projects.renamed(rules, own_name, entry.cwd, entry.git_remote) if rules else own_name)


def _refile(archive: Archive, task: tuple[str, list[str], list[list[str]]]) -> tuple[Staged, Filed]:
    id, paths, copies = task
    staged = Staged(id)
    filer = Filer(archive, {id: paths}, staged)
    filer.refile(paths, copies)
    return staged, filer.filed[id]
