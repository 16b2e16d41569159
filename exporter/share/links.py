"""The address under which a conversation can be opened."""

from urllib.parse import quote

from exporter.archive.entry import Entry
from exporter.archive.folder import ArchiveFolder


def link_to(archive: ArchiveFolder, entry: Entry, anchor: str = "") -> str:
    """Its page at that place; without a site, its Markdown."""
    if (archive.root / entry.page).exists():
        return (archive.root / entry.page).as_uri() + (f"#{anchor}" if anchor else "")
    return repository_link(archive, entry) or (archive.root / entry.paths[0]).as_uri()


def repository_link(archive: ArchiveFolder, entry: Entry) -> str:
    """Empty unless the settings say where the archive's files can be browsed."""
    repository = archive.settings.site.repository
    return repository and f"{repository.rstrip('/')}/{quote(entry.paths[0])}"
