"""One item from its bytes to staged Markdown and manifest. Runs in a worker."""

from msgspec import Struct
from msgspec.structs import replace

from exporter import files
from exporter.archive.loading import DamagedFileError
from exporter.archive.manifest import Manifest, encode_manifest, manifest_path, read_manifest
from exporter.archive.raw import RawCopies
from exporter.archive.staging import Staged
from exporter.archive.store import Archive
from exporter.ingest.capture import Capture, capture, snapshots
from exporter.ingest.filing import Filed, Filer
from exporter.model import Attachment, Conversation, Image, Memory
from exporter.sources import registry
from exporter.sources.common import reading
from exporter.sources.common.base import Item
from exporter.sources.common.home import Home
from exporter.sources.common.notes import REPORT_IT, Notes, Problem, problem_from

_PROBLEMS_PER_ITEM = 20


class Context(Struct):
    archive: Archive
    homes: list[Home]
    paths: dict[str, list[str]]
    """The Markdown files of every archived id."""
    damaged: set[str]
    reset: set[str]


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


class Outcome(Struct):
    staged: Staged
    manifest: Manifest
    filed: dict[str, Filed] = {}
    problems: list[Problem] = []
    unknown_kinds: dict[str, int] = {}
    unknown_places: dict[str, str] = {}
    retry: bool = False
    """Something failed that may not fail next time, although the item does not change."""
    obsolete: list[str] = []
    """Raw files to remove once the Markdown is in place."""
    final_manifest: bytes | None = None
    """Replaces the staged one after that."""


def take(context: Context, task: Task) -> Outcome:
    return _Work(context, task).run()


class _Work:
    def __init__(self, context: Context, task: Task) -> None:
        self.context, self.task, self.archive = context, task, context.archive
        self.source = registry.all_sources()[task.source]
        self.raw = RawCopies(self.archive.raw, task.name)
        self.assets: dict[str, bytes] = {}
        self.notes = Notes(self.assets.__setitem__)
        self.before = self._read_manifest()
        self.outcome = Outcome(Staged(task.name.replace("/", "-")), self.before)
        self.filer = Filer(self.archive, context.paths, self.outcome.staged)

    def run(self) -> Outcome:
        before, outcome, notes = self.before, self.outcome, self.notes
        taken = self._capture()
        outcome.retry = taken.failed
        missing = any(id not in self.context.paths for id in before.conversations)
        known = taken.manifest == before and before.parser >= self.source.version and not before.problems
        if self.task.force or missing or not known:
            states = []
            with notes.guard(self.archive.root / manifest_path(self.task.name)):
                states = list(snapshots(taken, self.raw, history=missing))
            for number, snapshot in enumerate(states):
                for document in reading.parse(self.source, snapshot, notes):
                    self._file(document, rewritten=taken.rewritten or number > 0)
            outcome.filed = self.filer.filed
            if states:
                self._stage_manifest(taken)
        paths = {file.label: file.path for file in self.task.item.files} if self.task.item else {}
        outcome.problems = [replace(p, file=paths.get(p.file, p.file)) for p in notes.problems[:_PROBLEMS_PER_ITEM]]
        if more := len(notes.problems) - len(outcome.problems):
            outcome.problems.append(Problem(outcome.problems[-1].file, None, f"{more} more problems"))
        outcome.unknown_kinds, outcome.unknown_places = dict(notes.unknown_kinds), notes.unknown_places
        return outcome

    def _read_manifest(self) -> Manifest:
        try:
            return read_manifest(self.archive.root, self.task.name) or Manifest(self.task.source)
        except ValueError as error:
            path = str(self.archive.root / manifest_path(self.task.name))
            advice = "It is written anew from the source." if self.task.item else "Restore it from git."
            self.notes.add(Problem(path, None, f"damaged manifest ({error})", advice, "corrupt"))
            return Manifest(self.task.source)

    def _capture(self) -> Capture:
        item = self.task.item
        if item is None:
            return Capture(replace(self.before))
        try:
            snapshot = reading.snapshot(self.source, item)
        except Exception as error:
            self.notes.add(problem_from(error, item.files[0].path if item.files else item.key))
            return Capture(replace(self.before), failed=True)
        if item.memory:  # a memory is its machine's, whichever machine reads the raw copy later
            machine = self.archive.settings.machine + f"-{self.task.twin + 1}" * bool(self.task.twin)
            snapshot.facts = snapshot.facts | {"machine": machine}
        return capture(snapshot, self.before, self.raw, self.notes, recheck=self.task.force)

    def _file(self, document: Conversation | Memory, rewritten: bool) -> None:
        context, root, only = self.context, self.archive.root, self.task.only
        if isinstance(document, Memory):
            document.machine = document.machine or self.archive.settings.machine
        if document.id in context.damaged or (only is not None and document.id not in only):
            self.outcome.retry = True
            return
        for message in document.messages if self.assets and isinstance(document, Conversation) else ():
            for block in message.blocks:
                if isinstance(block, Image | Attachment) and block.path in self.assets:
                    data = self.assets.pop(block.path)
                    if not files.holds(root / block.path, data):
                        self.outcome.staged.write(root, block.path, data)
        try:
            self.filer.file(
                document, context.homes[self.task.home], rewritten=rewritten, reset=document.id in context.reset
            )
        except DamagedFileError as error:
            self.notes.add(Problem(str(root / error.path), None, error.cause, "Restore it from git.", "corrupt"))
            self.outcome.retry = True
        except (OSError, MemoryError):
            raise
        except Exception as error:
            self.notes.add(Problem(self.notes.file, None, f"could not be archived ({error!r:.200})", REPORT_IT))

    def _stage_manifest(self, taken: Capture) -> None:
        manifest, before, outcome, raw = taken.manifest, self.before, self.outcome, self.raw
        manifest.conversations = sorted({*before.conversations, *outcome.filed})
        manifest.parser = 0 if outcome.retry else self.source.version
        manifest.problems = len(self.notes.problems) + len(self.notes.unknown_kinds)
        whole = not outcome.retry and manifest.problems <= before.problems
        whole = whole and all(id in outcome.filed and not outcome.filed[id].lost for id in before.conversations)
        dropped = taken.contained | (taken.superseded if whole else set())
        final = outcome.manifest = replace(manifest, copies=[copy for copy in manifest.copies if copy not in dropped])
        obsolete = {raw.path(copy) for copy in dropped} - {raw.path(copy) for copy in final.everything()}
        if obsolete:
            for copy in set(final.everything()) - set(before.everything()):
                raw.flush(copy)
            # Until the replaced copies are gone the manifest lists them too, so a killed build leaves no stray file.
            outcome.obsolete, outcome.final_manifest = sorted(map(str, obsolete)), encode_manifest(final)
        if obsolete or final != before:
            staged = replace(manifest, parser=0) if obsolete else final
            outcome.staged.write(self.archive.root, manifest_path(self.task.name), encode_manifest(staged))
