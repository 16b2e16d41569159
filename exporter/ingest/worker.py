"""One item from its bytes to staged Markdown and manifest. Runs in a worker."""

from msgspec import Struct
from msgspec.structs import replace

from exporter.archive.entry import Entry
from exporter.archive.folder import FORGOTTEN, ArchiveFolder
from exporter.archive.manifest import Manifest, encode_manifest, manifest_path, read_manifest
from exporter.archive.raw import RawCopies
from exporter.archive.staging import Staged
from exporter.archive.stored import DamagedFileError
from exporter.ingest.capture import Capture, capture, kept_facts, snapshots
from exporter.ingest.filer import Saved, Updater
from exporter.ingest.growth import Growth
from exporter.ingest.manifests import concealed, revealed
from exporter.ingest.policy import Policy
from exporter.ingest.warm_up import preloading
from exporter.model import Conversation, Memory
from exporter.release import code_number
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.base import Item, Snapshot
from exporter.sources.common.home import Home
from exporter.sources.common.notes import REPORT_IT, Notes, Problem, problem_from

_PROBLEMS_PER_ITEM = 20
LONG = 2_000_000
"""Bytes of an item from which it pays to carry on where the last build stopped."""


class Context(Struct):
    archive: ArchiveFolder
    policy: Policy
    homes: list[Home]
    paths: dict[str, list[str]]
    """The Markdown files of every archived id."""
    damaged: set[str]
    reset: set[str]
    long: dict[str, Entry]
    """The entries of those that have several files."""


class Task(Struct):
    source: str
    name: str
    item: Item | None = None
    """None where the source no longer has it, and only raw copies are left."""
    home: int = 0
    twin: int = 0
    force: bool = False
    """Parse it even if its bytes are those that the manifest knows."""
    only: set[str] | None = None
    """With a limit, the conversations to archive."""
    over_limit: bool = False


class Outcome(Struct):
    staged: Staged
    manifest: Manifest
    saved: dict[str, Saved] = {}
    left_out: dict[str, str] = {}
    """Why, for each id that is excluded or forgotten."""
    problems: list[Problem] = []
    unknown_kinds: dict[str, int] = {}
    unknown_places: dict[str, str] = {}
    mended: list[str] = []
    written_anew: list[str] = []
    """The ids whose Markdown was missing or damaged."""
    hid: bool = False
    """Something that was already archived is now hidden."""
    retry: bool = False
    """Something failed that may not fail next time, although the item does not change."""
    obsolete: list[str] = []
    """Files of `raw/` to remove once the Markdown is in place."""
    final_manifest: bytes | None = None
    """Replaces the staged one after that."""


def archive_item(context: Context, task: Task) -> Outcome:
    return _Work(context, task).run()


class _Work:
    def __init__(self, context: Context, task: Task) -> None:
        self.context, self.task, self.archive = context, task, context.archive
        self.source = registry.all_sources()[task.source]
        self.raw = RawCopies(self.archive.raw, task.name)
        staged = Staged(task.name.replace("/", "-"))
        self.updater = Updater(self.archive, context.policy, context.paths, staged)
        self.notes = Notes(self.updater.assets.waiting.__setitem__)
        self.damage: list[Problem] = []
        self.written = self._read_manifest()
        self.before, self.shown = revealed(self.written, self.raw)
        self.outcome = Outcome(staged, self.before)
        self.growth: Growth | None = None

    def run(self) -> Outcome:
        before, outcome = self.before, self.outcome
        with preloading(self.task.item, before):
            taken = self._capture()
        outcome.retry = taken.failed
        missing = any(id not in self.context.paths for id in before.conversations)
        known = taken.manifest == before and before.parser >= self.source.version and not before.problems
        if self.task.force or missing or not known:
            states = []
            with self.notes.guard(self.archive.root / manifest_path(self.task.name)):
                states = list(snapshots(taken, self.raw, history=missing or not before.conversations))
            self._start_growth(taken, afresh=self.task.force or missing)
            for number, snapshot in enumerate(states):
                if not self._read_on(snapshot, taken):
                    for document in steps.parse(self.source, snapshot, self.notes):
                        self._archive(document, snapshot, rewritten=taken.rewritten or number > 0)
            outcome.saved, outcome.mended, outcome.hid = self.updater.saved, self.updater.mended, self.updater.hid
            lacking = {id for id in before.conversations if id not in self.context.paths}
            outcome.written_anew = [id for id in outcome.saved if id in lacking or outcome.mended]
            outcome.left_out |= dict.fromkeys(self.updater.excluded, "excluded")
            if "forgotten" in outcome.left_out.values() or (outcome.left_out and not outcome.saved):
                self._take_back()
            elif states:
                self._stage_manifest(taken)
                if self.growth:
                    self.growth.save(outcome.manifest.copies)
        self._tell()
        return outcome

    def _start_growth(self, taken: Capture, afresh: bool) -> None:
        context, policy = self.context, self.context.policy
        if self.task.item and sum(copy.size for copy in taken.manifest.copies) >= LONG:
            basis = f"{code_number()} {self.source.version} {policy.reading} {policy.redact.fingerprint}"
            entries = {} if afresh or self.task.only is not None else context.long
            self.growth = Growth(self.updater, self.raw.checkpoint, basis, entries)

    def _read_on(self, snapshot: Snapshot, taken: Capture) -> bool:
        """Archives a log from its bookmark on. Returns whether that could be done."""
        if not self.growth or taken.rewritten or self.notes.problems:
            return False
        if not (bookmark := self.growth.bookmark(self.before.copies, taken.contained)):
            return False
        notes, home = Notes(self.updater.assets.waiting.__setitem__), self.context.homes[self.task.home]
        found = list(steps.parse(self.source, replace(snapshot, bookmark=bookmark), notes))
        try:
            if not (found and isinstance(found[0], Conversation) and self.growth.take_end(found[0], home, notes)):
                return False
        except Exception:  # reading it whole tells what is wrong
            return False
        self.notes = notes
        for document in found[1:]:
            self._archive(document, snapshot, rewritten=False)
        return True

    def _tell(self) -> None:
        """With paths that the user can open, no secret, and not thousands for one file."""
        notes, outcome, redact = self.notes, self.outcome, self.context.policy.redact
        paths = {file.label: file.path for file in self.task.item.files} if self.task.item else {}
        for problem in self.damage + notes.problems[:_PROBLEMS_PER_ITEM]:
            located = replace(problem, file=paths.get(problem.file, problem.file))
            outcome.problems.append(self.context.policy.censor(located))
        outcome.retry = outcome.retry or bool(self.damage)  # so that it is not told again once it is mended
        if (more := len(notes.problems) - _PROBLEMS_PER_ITEM) > 0:
            outcome.problems.append(Problem(outcome.problems[-1].file, None, f"{more} more problems"))
        outcome.unknown_kinds = {redact(kind): number for kind, number in notes.unknown_kinds.items()}
        outcome.unknown_places = {redact(kind): redact(place) for kind, place in notes.unknown_places.items()}

    def _read_manifest(self) -> Manifest:
        try:
            return read_manifest(self.archive.root, self.task.name) or Manifest(self.task.source)
        except ValueError as error:
            path = str(self.archive.root / manifest_path(self.task.name))
            advice = "It is written anew from the source." if self.task.item else "Restore it from git."
            self.damage = [Problem(path, None, f"damaged manifest ({error})", advice, "corrupt")]
            return Manifest(self.task.source)

    def _capture(self) -> Capture:
        item = self.task.item
        if item is None:
            return Capture(replace(self.before))
        try:
            snapshot = steps.snapshot(self.source, item)
        except Exception as error:
            self.notes.add(problem_from(error, item.files[0].path if item.files else item.key))
            return Capture(replace(self.before), failed=True)
        if self.task.twin:  # the same file in a second home is another memory
            snapshot.facts = snapshot.facts | {"twin": self.task.twin}
        if lacking := [name for name in self.source.lasting_facts if name not in snapshot.facts]:
            with Notes().guard():  # a damaged copy is replaced by this capture
                kept = kept_facts(self.before, self.raw)
                snapshot.facts = snapshot.facts | {name: kept[name] for name in lacking if name in kept}
        return capture(snapshot, self.before, self.raw, self.notes, recheck=self.task.force)

    def _archive(self, document: Conversation | Memory, snapshot: Snapshot, rewritten: bool) -> None:
        context, root, only = self.context, self.archive.root, self.task.only
        if isinstance(document, Memory):
            document.machine = self.task.name.partition("/")[0]
            document.machine += f"-{twin + 1}" if (twin := snapshot.facts.get("twin")) else ""
            is_behind = not self.task.item and not self.raw.path(self.before.copies[-1]).exists()
            if is_behind and document.id in context.paths:
                return  # its latest text was copied in another clone, and the copies here are older
        if context.policy.forgets(document):
            self.outcome.left_out[document.id] = "forgotten"
            if document.id not in context.policy.forgotten:  # a later sub-agent, whose own must follow it
                self.outcome.staged.write(root, f"{FORGOTTEN}/{document.id}", b"")
            return
        if document.id not in context.paths and context.policy.has_exclusion(self.before.excluded_by.get(document.id)):
            self.outcome.left_out[document.id] = "excluded"
            return
        over_the_limit = only is not None and isinstance(document, Conversation) and document.id not in only
        if document.id in context.damaged or over_the_limit:
            self.outcome.retry = True
            return
        home, reset = context.homes[self.task.home], document.id in context.reset
        try:
            if self.growth and isinstance(document, Conversation):
                self.growth.take(document, home, self.notes, rewritten=rewritten, reset=reset)
            else:
                self.updater.take(document, home, rewritten=rewritten, reset=reset)
        except DamagedFileError as error:
            self.notes.add(Problem(str(root / error.path), None, error.cause, "Restore it from git.", "corrupt"))
            self.outcome.retry = True
        except (OSError, MemoryError):
            raise
        except Exception as error:
            self.notes.add(Problem(self.notes.file, None, f"could not be archived ({type(error).__name__})", REPORT_IT))
            self.outcome.retry = True

    def _take_back(self) -> None:
        """Nothing new is kept of an item that is excluded, and nothing at all of one that holds something forgotten."""
        outcome = self.outcome
        if "forgotten" in outcome.left_out.values():
            outcome.manifest = Manifest(self.task.source)
            outcome.staged.removals.append(manifest_path(self.task.name))
        self.raw.remove_all(but=outcome.manifest.everything())
        if not outcome.saved:
            self.notes = Notes()

    def _stage_manifest(self, taken: Capture) -> None:
        manifest, before, outcome, raw = taken.manifest, self.before, self.outcome, self.raw
        manifest.conversations = sorted({*before.conversations, *outcome.saved} - outcome.left_out.keys())
        manifest.excluded = sorted({*before.excluded, *outcome.left_out} - outcome.saved.keys())
        manifest.excluded_by = {id: key for id, key in before.excluded_by.items() if id in manifest.excluded}
        manifest.parser = 0 if outcome.retry else self.source.version
        manifest.problems = len(self.notes.problems) + len(self.notes.unknown_kinds)
        whole = not outcome.retry and manifest.problems <= before.problems
        whole = whole and all(id in outcome.saved and not outcome.saved[id].lost for id in before.conversations)
        dropped = taken.contained | (taken.superseded if whole else set())
        final = outcome.manifest = replace(manifest, copies=[copy for copy in manifest.copies if copy not in dropped])
        outcome.obsolete = sorted(set(map(raw.name, dropped)) - set(map(raw.name, final.everything())))
        final = concealed(final, self.context.policy, self.shown)
        if outcome.obsolete:
            for copy in set(outcome.manifest.everything()) - set(before.everything()):
                raw.flush(copy)
            # Until the replaced copies are gone the manifest lists them too, so a killed build leaves no stray file.
            outcome.final_manifest = encode_manifest(final)
            final = concealed(replace(manifest, parser=0), self.context.policy, self.shown)
        if final != self.written:
            outcome.staged.write(self.archive.root, manifest_path(self.task.name), encode_manifest(final))
