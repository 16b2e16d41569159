"""Brings what is already archived in line with the settings, whether or not its source is still there."""

from collections import defaultdict

from msgspec import Struct

from exporter import files, parallel, projects
from exporter.archive import excluded, mending
from exporter.archive.assets import stored_assets
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.loading import load
from exporter.archive.staging import Staged
from exporter.ingest.filing import Filed, Filer
from exporter.ingest.manifests import clean_manifests
from exporter.ingest.policy import FORGOTTEN, Policy
from exporter.ingest.state import State
from exporter.sources.common.notes import Problem


class Tidied(Struct):
    """Counts of conversations and memories."""

    moved: int = 0
    cleaned: int = 0
    removed: int = 0


class Upkeep:
    def __init__(self, catalog: Catalog, policy: Policy, state: State, jobs: int, progress: parallel.Progress) -> None:
        self._catalog, self._archive, self._policy, self._state = catalog, catalog.archive, policy, state
        self._jobs, self._progress = jobs, progress
        self._removed: set[str] = set()
        self.tidied = Tidied()

    def before_reading(self) -> None:
        """Remove what is excluded or forgotten, redact and rename the rest, and join files of one conversation."""
        catalog, state = self._catalog, self._state
        self._remove_unwanted(set())
        if self._removed:
            state.remembered = {}
        if state.redaction != self._policy.redact.fingerprint:
            state.redaction, state.clean, state.remembered = self._policy.redact.fingerprint, {}, {}
            state.items = {
                name: item for name, item in state.items.items() if not (item.problems or item.unknown_kinds)
            }
        copies = defaultdict(list)
        for entry in catalog.duplicates:
            copies[entry.id].append(entry.paths)
        tasks = [
            (entry.id, entry.paths, copies.get(entry.id, []))
            for entry in catalog.by_id.values()
            if entry.id in copies or state.clean.get(entry.id) != entry.content_hash or self._misnamed(entry)
        ]
        results = parallel.run(_refile, (self._archive, self._policy), tasks, self._jobs)
        for done, (staged, filed, hid) in enumerate(results, 1):
            if hid:
                state.cleaning = ""
            staged.commit(self._archive.root)
            catalog.put(filed.entry)
            state.clean[filed.entry.id] = filed.entry.content_hash
            self.tidied.cleaned += hid
            self.tidied.moved += filed.status != "unchanged" and not hid
            self._progress("Checking what is archived", done, len(tasks))
        catalog.forget_missing()

    def after_reading(self, left_out: set[str]) -> None:
        """`left_out` has the ids that the workers refused, whose sub-agents must follow them."""
        self._remove_unwanted(left_out)
        policy, state = Policy(self._archive), self._state
        if state.cleaning != policy.cleaning or self._removed:
            clean_manifests(self._archive, policy, self._removed, state)
            self._remove_unused_assets()
            state.cleaning = policy.cleaning
        state.clean = {id: digest for id, digest in state.clean.items() if id in self._catalog.by_id}
        self._catalog.forget_missing()

    def problems(self) -> list[Problem]:
        catalog, root = self._catalog, self._archive.root
        mend = "It is left as it is. Mend it, restore it from git, or delete it to have it written anew."
        twice = "Move your edits to one of the two, and delete the other."
        damaged = [(d.path, d.cause) for d in catalog.damaged] + [e.damage for e in catalog.by_id.values() if e.damage]
        return [
            *(Problem(str(root / path), None, cause, mend, "corrupt") for path, cause in damaged),
            *(
                Problem(str(root / entry.paths[0]), None, f"it has the id of {catalog.by_id[entry.id].paths[0]}", twice)
                for entry in catalog.duplicates
            ),
        ]

    def _remove_unwanted(self, left_out: set[str]) -> None:
        catalog, root, policy = self._catalog, self._archive.root, self._policy
        entries = [*catalog.by_id.values(), *catalog.duplicates]
        forgotten = catalog.with_sub_agents(policy.forgotten) if policy.forgotten else set()
        for id in forgotten - policy.forgotten:
            files.write(root / FORGOTTEN / id, b"")
        policy.forgotten |= forgotten
        unwanted = catalog.with_sub_agents({*forgotten, *left_out, *(e.id for e in entries if policy.excludes(e))})
        for entry in entries:
            if entry.id in unwanted:
                if entry.id not in forgotten:
                    excluded.put_away(self._archive, entry, policy.reading)
                for path in reversed(entry.paths):
                    files.remove(root / path, root)
                catalog.drop(entry.id)
                self._removed.add(entry.id)
        for damage in catalog.damaged:
            if damage.id in forgotten:
                for path in damage.paths:
                    files.remove(root / path, root)
        if forgotten and (kept := self._archive.raw / mending.FOLDER).is_dir():
            for file in kept.iterdir():
                if file.name[:8] in {id[:8] for id in forgotten}:
                    file.unlink()
        excluded.discard(self._archive, forgotten)
        self.tidied.removed = len(self._removed)
        catalog.forget_missing()

    def _misnamed(self, entry: Entry) -> bool:
        rules, own_name = self._archive.settings.projects, entry.detected_project or entry.project
        return entry.project != (projects.renamed(rules, own_name, entry.cwd, entry.git_remote) if rules else own_name)

    def _remove_unused_assets(self) -> None:
        catalog, root = self._catalog, self._archive.root
        used = {path for entry in (*catalog.by_id.values(), *catalog.duplicates) for path in entry.assets}
        used.update(path for damage in catalog.damaged for path in damage.assets)
        for path in set(stored_assets(root)) - used:
            files.remove(root / path, root)


def _refile(
    context: tuple[ArchiveFolder, Policy], task: tuple[str, list[str], list[list[str]]]
) -> tuple[Staged, Filed, bool]:
    (archive, policy), (id, paths, copies) = context, task
    staged = Staged(id)
    if copies:  # edits survive in the file that takes the others in
        forms = [(load(archive.root, each).entry(), each) for each in (paths, *copies)]
        paths, *copies = (each for _, each in sorted(forms, key=lambda form: -form[0].size * form[0].edited))
    filer = Filer(archive, policy, {id: paths}, staged)
    hid = filer.refile(paths)
    for other in copies:
        filer.join(id, load(archive.root, other))
    return staged, filer.filed[id], hid
