"""Full-text search: one index format, read by the browser, the command line and other programs alike."""

from exporter.archive.filters import Filters
from exporter.search.finder import Hit, Hits, search

__all__ = ["Filters", "Hit", "Hits", "search"]
