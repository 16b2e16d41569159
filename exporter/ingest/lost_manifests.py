"""Writes a manifest anew from the raw copies, as after a `git clean` that removed it before it was committed."""

from contextlib import suppress

from msgspec.structs import replace

from exporter import files
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Manifest, encode_manifest, item_names, manifest_path
from exporter.archive.raw import RawCopies, held_items
from exporter.ingest.manifests import EXCLUDED


def rewrite_lost_manifests(archive: ArchiveFolder) -> None:
    """The build then reads those copies. It fills their paths in once it knows that the settings let them in."""
    for name in sorted(held_items(archive.raw).difference(item_names(archive.root))):
        with suppress(OSError):
            found = RawCopies(archive.raw, name).on_disk()
            copies = [replace(copy, path=EXCLUDED) for copy in found if copy.path]
            facts = next((copy for copy in reversed(found) if not copy.path), None)
            if copies:
                manifest = Manifest(name.split("/")[1], facts=facts, copies=copies)
                files.write(archive.root / manifest_path(name), encode_manifest(manifest))
