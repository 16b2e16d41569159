"""Decides which items need work, hands them to the workers, and commits what they staged."""

from collections import Counter, defaultdict

from exporter import files, parallel
from exporter.archive import raw
from exporter.archive.catalog import Catalog
from exporter.archive.held_copies import update_held
from exporter.archive.manifest import item_name, item_names, manifest_path
from exporter.archive.names import folder_name
from exporter.ingest.discovery import Found
from exporter.ingest.newest import newest
from exporter.ingest.policy import Policy
from exporter.ingest.report import Report, SourceReport
from exporter.ingest.state import ItemState, State, fingerprint, stamps
from exporter.ingest.worker import Context, Outcome, Task, take
from exporter.sources import registry
from exporter.sources.common.base import Source
from exporter.sources.common.home import Home

_RANK = {"unchanged": 0, "updated": 1, "new": 2}


class Intake:
    def __init__(
        self, catalog: Catalog, policy: Policy, state: State, homes: list[Home], jobs: int, progress: parallel.Progress
    ) -> None:
        self.catalog, self.archive, self.state = catalog, catalog.archive, state
        self.reset: set[str] = set()
        self.left_out: set[str] = set()
        self.left_out_files: set[str] = set()
        self._policy, self._homes, self._jobs, self._progress = policy, homes, jobs, progress
        self._manifests = set(item_names(self.archive.root))
        self._seen: set[str] = set()
        self._done: set[str] = set()
        self._statuses: dict[str, dict[str, str]] = defaultdict(dict)
        self._skipped: dict[str, Counter[str]] = defaultdict(Counter)
        self._unknown: dict[str, Counter[str]] = defaultdict(Counter)
        self._report = Report(str(self.archive.root))
        self.archive.raw.mkdir(mode=0o700, parents=True, exist_ok=True)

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

    def finish(self) -> None:
        """Note how things stand now, since later items may have changed the documents of earlier ones."""
        held: set[str] = set()
        done = self._done & self.state.items.keys()
        for name in done:
            state = self.state.items[name]
            state.documents = {id: self._digest(id) for id in state.documents}
            state.stamps = self._stamps(name, state)
            held |= state.held
        if done:
            items = self.state.items
            update_held(self.archive.raw, held, lambda item, path: item not in done or path in items[item].raw_files)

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
        for task, outcome in zip(tasks, parallel.run(take, self._context(), tasks, self._jobs, total), strict=True):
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
        return Context(self.archive, self._policy, self._homes, paths, damaged, self.reset)

    def _needs_work(self, task: Task) -> bool:
        state = self.state.items.get(task.name)
        task.force = (
            state is None
            or state.reading != self._reading(task)
            or any(id in self.reset or self._digest(id) != digest for id, digest in state.documents.items())
            or any(why == "forgotten" and id not in self._policy.forgotten for id, why in state.left_out.items())
            or self._stamps(task.name, state) != state.stamps
        )
        if state is None or task.force or (task.item and state.fingerprint != fingerprint(task.item)):
            return True
        self.left_out.update(state.left_out)
        if task.item:
            self._report.earlier_problems += state.problems
            self._count(task, dict.fromkeys(state.documents, "unchanged"), state)
        return False

    def _reading(self, task: Task) -> str:
        return f"{registry.all_sources()[task.source].version} {self._policy.reading}"

    def _stamps(self, name: str, state: ItemState) -> list[int]:
        entries = filter(None, map(self.catalog.by_id.get, state.documents))
        return stamps(
            self.archive, state.raw_files, [manifest_path(name), *(p for entry in entries for p in entry.assets)]
        )

    def _commit(self, task: Task, outcome: Outcome) -> None:
        root, copies = self.archive.root, raw.RawCopies(self.archive.raw, task.name)
        outcome.staged.commit(root)
        for path in outcome.obsolete:
            (self.archive.raw / path).unlink(missing_ok=True)
        self.left_out.update(outcome.left_out)
        self._report.mended += outcome.mended
        if outcome.final_manifest:
            files.write(root / manifest_path(task.name), outcome.final_manifest)
        for filed in outcome.filed.values():
            self.catalog.put(filed.entry)
            self.state.clean[filed.entry.id] = filed.entry.content_hash

        earlier = self.state.items.pop(task.name, None)
        for problem in outcome.problems:
            told = earlier and problem in earlier.problems
            (self._report.earlier_problems if told else self._report.problems).append(problem)
        for kind, place in outcome.unknown_places.items():
            if not earlier or kind not in earlier.unknown_kinds:
                self._report.unknown_places.setdefault(f"{task.source}: {kind}", place)
        state = ItemState(
            fingerprint(task.item),
            self._reading(task),
            dict.fromkeys([*outcome.manifest.conversations, *outcome.filed]),
            outcome.left_out,
            list(map(copies.name, outcome.manifest.everything())),
            [],
            outcome.problems,
            outcome.unknown_kinds,
        )
        if not outcome.retry:
            self._done.add(task.name)
            self.state.items[task.name] = state
        statuses: dict[str, str] = {id: filed.status for id, filed in outcome.filed.items()}
        if task.item:
            self._count(task, dict.fromkeys(state.documents, "unchanged") | statuses, state)
        elif statuses := {id: status for id, status in statuses.items() if status != "unchanged"}:
            self._count(task, statuses, state)

    def _count(self, task: Task, statuses: dict[str, str], state: ItemState) -> None:
        known = self._statuses[task.source]
        for id, status in statuses.items():
            known[id] = max(status, known.get(id, status), key=_RANK.__getitem__)
        if state.unknown_kinds:
            self._unknown[task.source].update(state.unknown_kinds)
        if task.item and not task.item.memory:
            skipped = self._skipped[task.source]
            if state.left_out:
                skipped.update(state.left_out.values())
                self.left_out_files.update(file.path for file in task.item.files)
            elif not statuses:
                skipped[state.problems[0].kind if state.problems else "no messages"] += 1

    def _digest(self, id: str) -> str | None:
        return entry.content_hash if (entry := self.catalog.by_id.get(id)) else None


def _size(task: Task) -> int:
    return sum(file.size for file in task.item.files) if task.item else 0
