"""Checks every raw copy, Markdown file and asset against its hash. Changes nothing."""

import os
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from exporter import parallel
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Copy, Manifest, item_names, manifest_path, read_manifest
from exporter.archive.raw import RawCopies, read_held
from exporter.ingest.build_cache import BuildCache
from exporter.model import asset_path

_REBUILD = "`convexport build` mends it if a raw copy or the source is left; else restore it from git."
_RECOPY = "`convexport build` copies it again if the agent still has the file; else restore raw/ from a backup."


class Fault(Struct):
    path: str
    cause: str
    advice: str


class Verification(Struct):
    ok: bool = True
    checked: dict[Literal["markdown", "assets", "raw_copies"], int] = {}
    damaged: list[Fault] = []
    edited: list[str] = []
    """Markdown whose text differs from what was written. That is the user's right, and no damage."""
    raw_elsewhere: int = 0
    """Raw copies that the manifest lists and that another machine keeps."""


class _Checked(Struct):
    faults: list[Fault] = []
    copies: int = 0
    elsewhere: int = 0
    conversations: list[str] = []


def verify(archive: ArchiveFolder, progress: parallel.Progress) -> Verification:
    """The caller holds the archive's lock. What is forgotten may lack any of its files."""
    jobs, forgotten = parallel.cores(), archive.forgotten()
    catalog, result = Catalog(archive, jobs, trust_cache=False), Verification()
    entries = [*catalog.by_id.values(), *catalog.duplicates]
    result.damaged += (Fault(damage.path, damage.cause, _REBUILD) for damage in catalog.damaged)
    result.damaged += (Fault(*entry.damage, _REBUILD) for entry in entries if entry.damage)
    result.edited = sorted(entry.paths[0] for entry in entries if entry.edited and not entry.damage)

    assets = sorted({path for entry in entries for path in entry.assets})
    result.damaged += filter(None, parallel.run(_check_asset, archive, assets, jobs))

    names, copies = item_names(archive.root), 0
    known = {*catalog.by_id, *(damage.id for damage in catalog.damaged), *forgotten}
    held = read_held(archive.raw).union(*(item.held for item in BuildCache.read(archive).items.values()))
    context = (archive, held, forgotten)
    for done, checked in enumerate(parallel.run(_check_item, context, names, jobs), 1):
        result.damaged += checked.faults
        result.raw_elsewhere += checked.elsewhere
        copies += checked.copies
        for id in sorted(set(checked.conversations) - known):
            known.add(id)
            result.damaged.append(Fault(manifest_path(names[done - 1]), f"the Markdown of {id} is missing", _REBUILD))
        progress("Checking", done, len(names))

    markdown = sum(len(entry.paths) for entry in entries) + len(catalog.damaged)
    result.checked = {"markdown": markdown, "assets": len(assets), "raw_copies": copies}
    result.ok = not result.damaged
    return result


def _check_asset(archive: ArchiveFolder, path: str) -> Fault | None:
    with suppress(OSError):
        file = archive.root / path
        if file.is_file() and asset_path(file.read_bytes(), path.rpartition(".")[2]) == path:
            return None
    return Fault(path, "it is missing, or does not have the hash in its name", _REBUILD)


def _check_item(context: tuple[ArchiveFolder, set[str], set[str]], name: str) -> _Checked:
    (archive, held, forgotten), checked = context, _Checked()
    try:
        manifest = read_manifest(archive.root, name)
    except (OSError, ValueError) as error:
        return _Checked([Fault(manifest_path(name), f"it is not a valid manifest ({error})", "Restore it from git.")])
    if manifest is None or not forgotten.isdisjoint(manifest.conversations + manifest.excluded):
        return checked  # its copies are on their way out
    raw = RawCopies(archive.raw, name)
    for copy in manifest.everything():
        exists = raw.path(copy).exists()
        if not exists and not manifest.parser and _is_replaced(copy, manifest):
            continue  # a build was killed just after it had removed this one
        if not exists and raw.name(copy) not in held:
            checked.elsewhere += bool(copy.path)
            continue
        checked.copies += 1
        if not raw.is_intact(copy):
            fault = "does not have its hash" if exists else "is missing"
            cause = f"the raw copy of {copy.path or 'its title and other details'} {fault}"
            checked.faults.append(Fault(os.path.relpath(raw.path(copy), archive.root), cause, _RECOPY))
    checked.conversations = manifest.conversations
    return checked


def _is_replaced(copy: Copy, manifest: Manifest) -> bool:
    return copy != {each.path: each for each in manifest.everything()}[copy.path]
