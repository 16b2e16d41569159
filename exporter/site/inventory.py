"""Which files the site has, and what each was made from. The cache keeps it, and the site holds its key."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from exporter import files
from exporter.archive.results import keep, kept, key_of
from exporter.errors import ConvexportError
from exporter.site.assets import Copy

_NAME = ".ledger.json"
_FOLDERS = ("conversations", "memories", "projects", "sources", "recent", "days", "pulls", "assets", "static")
"""Ours alone. What the user puts beside them, such as a CNAME file, stays."""

File = tuple[str, object, Callable[[], bytes]]
"""A name in the site, all that its text depends on, and the function that renders it."""


class Record(Struct, array_like=True):
    """The files of one conversation or memory, or of the listings."""

    key: str = ""
    pages: dict[str, str] = {}
    """Each with the key of what it was made from."""
    assets: dict[str, Copy | None] = {}

    def files(self) -> Iterator[str]:
        yield from self.pages
        yield from (copy.name for copy in self.assets.values() if copy)

    def of_pages_among(self, present: set[str]) -> "Record":
        return Record(pages={name: key for name, key in self.pages.items() if name in present})


class Inventory(Struct):
    documents: dict[str, Record] = {}
    listings: Record = msgspec.field(default_factory=Record)


def read(root: Path) -> Inventory:
    """Empty unless the site is the one that the kept inventory is of."""
    return kept(root, "site", Inventory, _key_in_site(root))


def write(root: Path, inventory: Inventory) -> None:
    key = json.dumps(key_of(sorted(inventory.documents.items()), inventory.listings))
    keep(root, "site", Inventory, inventory, key)
    files.write_if_changed(root / "site" / _NAME, key.encode())


def narrow(root: Path, inventory: Inventory) -> None:
    """Before files are rewritten: after a kill, only what `inventory` has counts as done."""
    if (root / "site" / _NAME).exists():
        keep(root, "site", Inventory, inventory, _key_in_site(root))
    else:
        write(root, inventory)


def _key_in_site(root: Path) -> str:
    try:
        return (root / "site" / _NAME).read_text("ascii", "replace")[:100]
    except OSError:
        return ""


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
