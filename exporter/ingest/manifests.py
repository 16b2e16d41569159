"""Keeps secrets, excluded projects and forgotten conversations out of the manifest, which is committed."""

from msgspec.structs import replace

from exporter import files
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Manifest, encode_manifest, item_names, manifest_path, valid_manifests
from exporter.archive.raw import RawCopies, update_held
from exporter.ingest.policy import Policy
from exporter.redact.marks import OPENING, mark

EXCLUDED = mark("excluded")


def revealed(manifest: Manifest, raw: RawCopies) -> tuple[Manifest, dict[str, str]]:
    """With the true paths, which the raw copies hold, and for each of them the form that the manifest shows."""
    true = {copy: raw.true_path(copy) for copy in manifest.copies if OPENING in copy.path}
    copies = [replace(copy, path=true.get(copy, copy.path)) for copy in manifest.copies]
    shown = {path: copy.path for copy, path in true.items() if copy.path != EXCLUDED}
    return replace(manifest, copies=copies), shown


def concealed(manifest: Manifest, policy: Policy, shown: dict[str, str]) -> Manifest:
    copies = (replace(copy, path=policy.redact(shown.get(copy.path, copy.path), "copy")) for copy in manifest.copies)
    return replace(manifest, copies=list(dict.fromkeys(copies)))


def clean_manifests(archive: ArchiveFolder, policy: Policy, excluded: set[str]) -> set[str]:
    """Returns the items that it removed. Another machine removes its own: it needs them to find its raw copies."""
    root, removed = archive.root, set()
    for name, manifest in valid_manifests(root):
        if not policy.forgotten.isdisjoint(manifest.conversations + manifest.excluded):
            if archive.is_own(name):
                RawCopies(archive.raw, name).remove_all()
                files.remove(root / manifest_path(name), root)
                removed.add(name)
            continue
        cleaned = concealed(manifest, policy, {})
        cleaned.conversations = [id for id in manifest.conversations if id not in excluded]
        cleaned.excluded = sorted({*manifest.excluded, *excluded.intersection(manifest.conversations)})
        if manifest.conversations and not cleaned.conversations:
            cleaned.copies = [replace(copy, path=EXCLUDED) for copy in manifest.copies]
        if cleaned != manifest:
            files.write(root / manifest_path(name), encode_manifest(cleaned))
    names = set(item_names(root))
    update_held(archive.raw, set(), lambda item, path: item in names)
    return removed
