"""Full-text search: one index format, read by the browser, the command line and other programs alike."""

from exporter.search.finder import ROLES, Hit, search
from exporter.search.lookup import drop_outdated, prepare

__all__ = ["ROLES", "Hit", "drop_outdated", "prepare", "search"]
