"""What stays the same for every stage of one build."""

from msgspec import Struct

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.ingest.build_cache import BuildCache
from exporter.ingest.policy import Policy
from exporter.sources.common.home import Home


class Job(Struct, frozen=True):
    archive: ArchiveFolder
    catalog: Catalog
    """The Markdown on disk. A stage that writes or removes a file notes it here."""
    policy: Policy
    cache: BuildCache
    """As the last build left it."""
    homes: list[Home]
    reset: set[str]
    """The conversations whose edits are to be dropped."""
    workers: int
    progress: parallel.Progress
