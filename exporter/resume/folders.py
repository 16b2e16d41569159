"""The folder in which a conversation goes on, where that is not its own."""

import os
from pathlib import Path

from msgspec.structs import replace

from exporter.archive.checkouts import project_of_checkout
from exporter.archive.entry import Entry
from exporter.errors import UsageError
from exporter.files import absolute
from exporter.sources.common.home import Home


def other_folder(given: str, entry: Entry) -> str | None:
    """With links resolved, as an agent that starts there sees it. None if it is the conversation's own."""
    if not given.isprintable() or not given or not os.path.isdir(absolute(given)):
        raise UsageError(f"--cwd: {given!r} is not a folder. Clone the project there first.")
    folder = os.path.realpath(absolute(given))
    return None if folder == entry.cwd else folder


def clone_at_hand(entry: Entry, entries: list[Entry], home: Home) -> str | None:
    """The current folder, if the conversation's own is gone and both are of one repository."""
    if not entry.cwd or os.path.isdir(entry.cwd):
        return None
    here = os.path.realpath(Path.cwd())
    # `--home` confines what is written. The folder in which the user stands may be read wherever it lies.
    project = project_of_checkout(Path(here), entries, replace(home, confined=False))
    return here if project == entry.project and here.isprintable() else None
