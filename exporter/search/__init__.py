"""Full-text search: one index format, read by the browser, the command line and other programs alike."""

from exporter.search.finder import ROLES, Hit, search

__all__ = ["ROLES", "Hit", "search"]
