"""What a build did, as values."""

from msgspec import Struct, field

from exporter.sources.common.notes import Problem


class SourceReport(Struct):
    """The first five count conversations, sub-agents too."""

    found: int = 0
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    skipped_why: dict[str, int] = {}
    memories: int = 0
    unknown_kinds: dict[str, int] = {}
    """Records and blocks that this release does not know, by kind."""


class Report(Struct):
    archive: str
    page: str | None = None
    """The site's first page, if the site was built."""
    sources: dict[str, SourceReport] = {}
    """Only those that had anything."""
    conversations: int = 0
    """In the whole archive."""
    moved: int = 0
    """Archived conversations and memories that a join or a project rule moved."""
    cleaned: int = 0
    """Archived ones in which a rule hid something that had been visible."""
    removed: int = 0
    """Archived ones that are now excluded or forgotten."""
    mended: list[str] = []
    """Damaged Markdown files that were written anew."""
    redacted: dict[str, int] = {}
    """The marks in the whole archive, by kind."""
    newly_redacted: int = 0
    marks_without_raw: int = 0
    """Marks that `redact.allow` or an upgrade could not check in this build, since their raw copies are not here."""
    problems: list[Problem] = []
    earlier_problems: list[Problem] = []
    """Reported by an earlier build, in files that have not changed since."""
    unknown_places: dict[str, str] = {}
    """For each `<source>: <kind>`, the first file and line."""
    looked_in: dict[str, list[str]] = field(default_factory=dict)

    @property
    def anything_skipped(self) -> bool:
        return bool(self.problems or self.earlier_problems or any(s.unknown_kinds for s in self.sources.values()))
