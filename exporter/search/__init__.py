"""Full-text search: one index format, read by the browser, the command line and other programs alike."""

from exporter.archive.filters import Filters
from exporter.search.finder import Hit, Hits, search
from exporter.search.lookup import drop_outdated, drop_outdated_lookup, prepare

__all__ = ["Filters", "Hit", "Hits", "drop_outdated", "drop_outdated_lookup", "prepare", "search"]
