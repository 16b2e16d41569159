"""Decides which items need work, hands them to the workers, and commits what they staged."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from exporter import files, parallel
from exporter.archive import raw
from exporter.archive.cache import read_cache, write_cache
from exporter.archive.catalog import Catalog
from exporter.archive.manifest import item_name, item_names, manifest_path
from exporter.archive.names import folder_name
from exporter.ingest.discovery import Found
from exporter.ingest.newest import newest
from exporter.ingest.report import Report, SourceReport
from exporter.ingest.state import ItemState, State, fingerprint, sizes
from exporter.ingest.worker import Context, Outcome, Task, take
from exporter.sources import registry
from exporter.sources.common.base import Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Problem

_RANK = {"unchanged": 0, "updated": 1, "new": 2}


class Intake:
    def __init__(self, catalog: Catalog, homes: list[Home], jobs: int, progress: parallel.Progress) -> None:
        self.catalog, self.archive = catalog, catalog.archive
        self.state = read_cache(self.archive.cache / "items", State)
        self.reset: set[str] = set()
        self._homes, self._jobs, self._progress = homes, jobs, progress
        self._manifests = set(item_names(self.archive.root))
        self._seen: set[str] = set()
        self._done: set[str] = set()
        self._statuses: dict[str, dict[str, str]] = defaultdict(dict)
        self._skipped: dict[str, Counter[str]] = defaultdict(Counter)
        self._unknown: dict[str, Counter[str]] = defaultdict(Counter)
        self._report = Report(str(self.archive.root))
        raw.prepare(self.archive.raw)

    def take(self, found: list[Found], limit: int | None = None) -> None:
        """Archive what discovery found."""
        wanted = {}
        for key in {each.source for each in found} if limit is not None else ():
            candidates = [each for each in found if each.source == key and not each.item.memory]
            wanted[key] = newest(registry.all_sources()[key], candidates, limit or 0)
        tasks = []
        for each in found:
            name = item_name(self.archive.settings.machine, each.source, each.key)
            task = Task(each.source, name, each.item, each.home, each.twin)
            self._seen.add(name)
            if each.source in wanted and not each.item.memory:
                task.only = wanted[each.source].get(each.key)
                if task.only is None:
                    self._skipped[each.source]["over the limit"] += 1
                    continue
            tasks.append(task)
        self._run(tasks)

    def take_from_raw(self, sources: list[Source]) -> None:
        """Read again, where a parser is newer or Markdown is missing, the items that only raw copies are left of."""
        keys = {folder_name(source.key): source.key for source in sources}
        names = [name.split("/") for name in sorted(self._manifests - self._seen)]
        here = {machine for machine in {name[0] for name in names} if (self.archive.raw / machine).is_dir()}
        self._run([Task(keys[name[1]], "/".join(name)) for name in names if name[0] in here and name[1] in keys])

    def save(self) -> None:
        for name in self._done:
            documents = self.state.items[name].documents
            documents.update({id: self._digest(id) for id in documents})
        write_cache(self.archive.cache / "items", self.state)
        self.catalog.save()

    def report(self) -> Report:
        report = self._report
        for key in sorted({*self._statuses, *self._skipped}):
            entries = {id: self.catalog.by_id[id] for id in self._statuses[key] if id in self.catalog.by_id}
            counts = Counter(self._statuses[key][id] for id, entry in entries.items() if entry.kind == "conversation")
            skipped = self._skipped[key]
            report.sources[key] = SourceReport(
                found=counts.total() + skipped.total(),
                new=counts["new"],
                updated=counts["updated"],
                unchanged=counts["unchanged"],
                skipped=skipped.total(),
                skipped_why=dict(sorted(skipped.items())),
                memories=len(entries) - counts.total(),
                unknown_kinds=dict(sorted(self._unknown[key].items())),
            )
        report.conversations = sum(entry.kind == "conversation" for entry in self.catalog.by_id.values())
        return report

    def _run(self, tasks: list[Task]) -> None:
        # The largest first, so that no core is left alone with one at the end.
        tasks = sorted(filter(self._needs_work, tasks), key=lambda task: (-_size(task), task.name))
        if not tasks:
            return
        total, done = sum(_size(task) + 1 for task in tasks), 0
        changed: set[str] = set()
        again = []
        for task, outcome in zip(tasks, parallel.run(take, self._context(), tasks, self._jobs), strict=True):
            if changed.isdisjoint(outcome.filed):
                changed.update(id for id, filed in outcome.filed.items() if filed.status != "unchanged")
                self._commit(task, outcome)
            else:  # another item holds the same conversation, and this worker merged with its earlier state
                outcome.staged.discard(self.archive.root)
                again.append(task)
            done += _size(task) + 1
            self._progress("Archiving", done, total)
        context = self._context()
        for task in again:
            outcome = take(context, task)
            self._commit(task, outcome)
            context.paths.update({id: filed.entry.paths for id, filed in outcome.filed.items()})

    def _context(self) -> Context:
        paths = {id: entry.paths for id, entry in self.catalog.by_id.items()}
        damaged = {damage.id for damage in self.catalog.damaged if damage.id}
        return Context(self.archive, self._homes, paths, damaged, self.reset)

    def _needs_work(self, task: Task) -> bool:
        state = self.state.items.get(task.name)
        if state is None or task.name not in self._manifests:
            task.force = bool(self.reset)
            return True
        task.force = (
            any(id in self.reset or self._digest(id) != digest for id, digest in state.documents.items())
            or sizes(self.archive.raw, state.raw_files) != state.raw_sizes
        )
        touched = task.item is not None and state.fingerprint != fingerprint(task.item)
        if task.force or touched or state.parser != registry.all_sources()[task.source].version:
            return True
        if task.item:
            self._report.earlier_problems += state.problems
            self._count(task, dict.fromkeys(state.documents, "unchanged"), state.problems, state.unknown_kinds)
        return False

    def _commit(self, task: Task, outcome: Outcome) -> None:
        root, copies = self.archive.root, raw.RawCopies(self.archive.raw, task.name)
        outcome.staged.commit(root)
        for path in outcome.obsolete:
            Path(path).unlink(missing_ok=True)
        if outcome.final_manifest:
            files.write(root / manifest_path(task.name), outcome.final_manifest)
        for filed in outcome.filed.values():
            self.catalog.put(filed.entry)

        earlier = self.state.items.pop(task.name, None)
        for problem in outcome.problems:
            told = earlier and problem in earlier.problems
            (self._report.earlier_problems if told else self._report.problems).append(problem)
        for kind, place in outcome.unknown_places.items():
            if not earlier or kind not in earlier.unknown_kinds:
                self._report.unknown_places.setdefault(f"{task.source}: {kind}", place)
        if not outcome.retry:
            raw_files = [os.path.relpath(copies.path(c), self.archive.raw) for c in outcome.manifest.everything()]
            self._done.add(task.name)
            self.state.items[task.name] = ItemState(
                fingerprint(task.item),
                registry.all_sources()[task.source].version,
                dict.fromkeys(outcome.manifest.conversations),
                raw_files,
                sizes(self.archive.raw, raw_files),
                outcome.problems,
                outcome.unknown_kinds,
            )
        statuses: dict[str, str] = {id: filed.status for id, filed in outcome.filed.items()}
        if task.item:
            statuses = dict.fromkeys(outcome.manifest.conversations, "unchanged") | statuses
            self._count(task, statuses, outcome.problems, outcome.unknown_kinds)
        elif statuses := {id: status for id, status in statuses.items() if status != "unchanged"}:
            self._count(task, statuses, [], {})

    def _count(self, task: Task, statuses: dict[str, str], problems: list[Problem], unknown: dict[str, int]) -> None:
        known = self._statuses[task.source]
        for id, status in statuses.items():
            known[id] = max(status, known.get(id, status), key=_RANK.__getitem__)
        self._unknown[task.source].update(unknown)
        if not statuses and not (task.item and task.item.memory):
            self._skipped[task.source][problems[0].kind if problems else "no messages"] += 1

    def _digest(self, id: str) -> str | None:
        return entry.digest if (entry := self.catalog.by_id.get(id)) else None


def _size(task: Task) -> int:
    return sum(file.size for file in task.item.files) if task.item else 0
