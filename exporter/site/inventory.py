"""Which files the site has, and what each was made from. It lies in the site, so it outlives the cache."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter import files
from exporter.activity.actions import Task
from exporter.archive.family import Relative
from exporter.errors import ConvexportError
from exporter.site.assets import Copy

_NAME = ".ledger.json"
_FOLDERS = ("conversations", "memories", "projects", "sources", "recent", "days", "assets", "static")
"""Ours alone. What the user puts beside them, such as a CNAME file, stays."""

File = tuple[str, object, Callable[[], bytes]]
"""A name in the site, all that its text depends on, and the function that renders it."""


class Checkpoint(Struct):
    """Where the pages of a long conversation can be taken up again. See `carrying`."""

    made_from: str = ""
    number: int = 1
    start: int = 0
    """The page that starts there, and its first message."""
    reach: int = 0
    first_reach: int = 0
    """How many messages the earlier pages depend on, and how many the first does."""
    todos: list[Task] = []
    ids: list[str] = []
    """Of earlier calls, results and sub-agents that a later one with the same id would be joined to."""
    children: list[Relative] = []
    first_children: dict[str, list[Relative]] = {}
    assets: list[str] = []


class Record(Struct, array_like=True):
    signature: str = ""
    pages: dict[str, str] = {}
    assets: dict[str, Copy | None] = {}
    checkpoint: Checkpoint | None = None

    def files(self) -> Iterator[str]:
        yield from self.pages
        yield from (copy.name for copy in self.assets.values() if copy)

    def of_pages_among(self, present: set[str]) -> "Record":
        return Record(pages={name: made_from for name, made_from in self.pages.items() if name in present})


class Inventory(Struct):
    documents: dict[str, Record] = {}
    listings: Record = msgspec.field(default_factory=Record)


def signature(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:16]


def read(site: Path) -> Inventory:
    try:
        return msgspec.json.decode((site / _NAME).read_bytes(), type=Inventory)
    except (OSError, msgspec.DecodeError):
        return Inventory()


def write(site: Path, inventory: Inventory) -> None:
    files.write_if_changed(site / _NAME, msgspec.json.encode(inventory, order="deterministic"))


def claim(site: Path) -> None:
    """`sweep` deletes what it does not know, so no link may lead it into someone's other files."""
    if site.is_symlink() and site.is_dir() and not (site / _NAME).exists() and os.listdir(site):
        raise ConvexportError(f"{site} is a link to a folder that holds other files. Link it to an empty one.")
    for name in _FOLDERS:
        if (site / name).is_symlink():
            (site / name).unlink()


def present(site: Path) -> set[str]:
    """The files at the top of the site and in our folders."""
    found, folders = set(), [""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(site / folder))
        except FileNotFoundError:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                found.add(folder + entry.name)
            elif folder or entry.name in _FOLDERS:
                folders.append(f"{folder}{entry.name}/")
    return found


def sweep(site: Path, found: set[str], inventory: Inventory) -> None:
    wanted = {name for record in (inventory.listings, *inventory.documents.values()) for name in record.files()}
    for name in found - wanted:
        if "/" in name or name.endswith(files.TEMPORARY):
            files.remove(site / name, site)
