"""The one way out of the archive. The settings may be newer than the last build, so they are applied here again."""

from functools import cached_property
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.titles import derived_title
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder
from exporter.archive.markdown.reader import is_note
from exporter.archive.merge import title_following_text
from exporter.errors import ConvexportError
from exporter.ingest.build_cache import BuildCache
from exporter.ingest.policy import Policy
from exporter.model import Conversation, Memory
from exporter.redact.document import redact_document
from exporter.redact.walk import RewriteAsset
from exporter.share.mask import Mask
from exporter.share.owner import owner_of

Fact = TypeVar("Fact", bound=Struct)


class Gate(Catalog):
    """The catalog without what is excluded or forgotten. Read through `load`, never through `archive`."""

    shares_notes = False
    """Whether notes, tags and the user's own titles go to other people too."""

    def __init__(self, archive: ArchiveFolder, jobs: int = 1) -> None:
        super().__init__(archive, jobs)
        policy, self._everything = Policy(archive), self.by_id
        self._redact, self._clean = policy.redact, BuildCache.read(archive).valid_under(policy).clean
        refused = self.with_sub_agents({e.id for e in self.by_id.values() if policy.forgets(e) or policy.excludes(e)})
        self.by_id = {id: self._listed(entry) for id, entry in self._everything.items() if id not in refused}
        self.refused = [self._everything[id] for id in sorted(refused)]

    @cached_property
    def mask(self) -> Mask:
        return Mask(owner_of(self.archive, self._everything.values()))

    def find(self, name: str) -> Entry:
        try:
            return super().find(name)
        except ConvexportError:
            if name and any(e.id.startswith(name) or e.native_id.startswith(name) for e in self.refused):
                raise ConvexportError(f"{name!r} is excluded or forgotten, so it does not leave the archive.") from None
            raise

    def load(self, entry: Entry) -> Conversation | Memory:
        """For the owner's own agents, which need the true paths."""
        return self.passed(entry, self.read(entry))

    def read(self, entry: Entry) -> Conversation | Memory:
        """Not yet `passed`."""
        return super().load(entry)

    def passed(
        self, entry: Entry, document: Conversation | Memory, masked: bool = False, asset: RewriteAsset | None = None
    ) -> Conversation | Memory:
        """`document`, changed in place. Whatever goes to other people is `masked`."""
        if masked and not self.shares_notes and isinstance(document, Conversation):
            _without_additions(document)
        with title_following_text(document):
            if masked or not self._is_clean(entry) or (isinstance(document, Conversation) and document.notes):
                redact_document(document, self._redact, asset)
            if masked:
                self.mask.apply(document, asset)
        return document

    def excerpt(self, entry: Entry, text: str) -> str:
        """A piece of its text that was read elsewhere, as from the search index."""
        return text if self._is_clean(entry) else self._redact(text)

    def redacted(self, text: str) -> str:
        """For words that may come from any conversation."""
        return self._redact(text)

    def _is_clean(self, entry: Entry) -> bool:
        """Whether a build has already applied today's redaction to it."""
        return self._clean.get(entry.id) == entry.content_hash

    def _listed(self, entry: Entry) -> Entry:
        if self._is_clean(entry):
            return entry
        entry = replace(
            entry,
            pull_requests=[self._with_redacted(one, "title", "branch") for one in entry.pull_requests],
            commits=[self._with_redacted(commit, "subject", "branch") for commit in entry.commits],
            outcome=entry.outcome and self._with_redacted(entry.outcome, "text"),
            outcome_by_day={day: self._redact(text) for day, text in entry.outcome_by_day.items()},
            edits=[self._with_redacted(edit, "path") for edit in entry.edits],
        )
        names: tuple[str, ...] = ("title", "first_prompt", "opening", "cwd", "git_branch", "git_remote")
        names += ("project", "detected_project", "joined_project")
        return replace(entry, **{name: self._redact(text, name) for name in names if (text := getattr(entry, name))})

    def _with_redacted(self, fact: Fact, *fields: str) -> Fact:
        return replace(fact, **{name: self._redact(getattr(fact, name)) for name in fields})


def _without_additions(conversation: Conversation) -> None:
    conversation.tags, conversation.notes = [], []
    conversation.messages = [message for message in conversation.messages if not is_note(message)]
    if conversation.own_title:
        conversation.title, conversation.own_title = derived_title(conversation), False
