"""Writes raw copies back as files: byte-exact, inside the target, and never over a file that differs."""

import hashlib
import os
from collections import defaultdict
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import files
from exporter.archive.catalog import Catalog
from exporter.archive.manifest import Copy, item_names, manifest_path, read_manifest
from exporter.archive.raw import RawCopies
from exporter.redact.marks import OPENING


class Restored(Struct):
    written: list[str] = []
    already_there: list[str] = []
    beside: list[str] = []
    """Written under another name, because a file that differs, or a larger or later copy, has the path."""
    absent: int = 0
    """Copies in the manifest that this machine does not have."""
    failures: list[str] = []


def restore(catalog: Catalog, names: list[str], target: Path) -> Restored:
    """The named conversations with their sub-agents; with no name, everything. The caller holds the archive's lock."""
    archive, ids = catalog.archive, catalog.with_sub_agents({catalog.find(name).id for name in names})
    result = Restored()
    by_path: dict[str, dict[Copy, RawCopies]] = defaultdict(dict)
    current: set[str] = set()  # the hashes of the memories' latest texts, which may be shorter than earlier ones
    for name in item_names(archive.root):
        try:
            manifest = read_manifest(archive.root, name)
        except (OSError, ValueError) as error:
            result.failures.append(f"{manifest_path(name)}: damaged manifest ({error}). Restore it from git.")
            continue
        if manifest is None or (ids and ids.isdisjoint(manifest.conversations)):
            continue
        raw = RawCopies(archive.raw, name)
        if any(id in catalog.by_id and catalog.by_id[id].kind == "memory" for id in manifest.conversations):
            current.update(copy.sha256 for copy in manifest.copies[-1:])
        for copy in manifest.copies:
            if raw.path(copy).is_file():
                path = raw.true_path(copy) if OPENING in copy.path else copy.path
                by_path[path][replace(copy, path=path)] = raw
            else:
                result.absent += 1
    for path, copies in sorted(by_path.items()):
        for copy in sorted(copies, key=lambda copy: (copy.sha256 not in current, -copy.size, copy.sha256)):
            try:
                _put(copy, copies[copy], files.inside(target, path), target, result)
            except (OSError, ValueError) as error:
                result.failures.append(f"{path}: {getattr(error, 'strerror', None) or error}")
    return result


def _put(copy: Copy, raw: RawCopies, file: Path, target: Path, result: Restored) -> None:
    # The suffix comes last, so that the agent does not take the file for another session.
    for place in (file, file.with_name(f"{file.name}.{copy.sha256[:8]}")):
        name = place.relative_to(target).as_posix()
        if not os.path.lexists(place):
            files.write(place, raw.chunks(copy), 0o600)
            (result.written if place == file else result.beside).append(name)
            return
        if place.is_file() and place.stat().st_size == copy.size:
            with place.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == copy.sha256:
                    result.already_there.append(name)
                    return
    raise ValueError("not restored: files that differ have both its path and its second name")
