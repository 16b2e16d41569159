"""Takes out of the archive what is excluded or forgotten, and the assets that nothing uses."""

from collections.abc import Iterable
from copy import copy

from msgspec.structs import replace

from exporter import files
from exporter.archive import excluded, originals
from exporter.archive.assets import stored_assets
from exporter.archive.catalog import Catalog
from exporter.archive.damage import discard
from exporter.archive.folder import FORGOTTEN, ArchiveFolder
from exporter.archive.manifest import encode_manifest, manifest_path, valid_manifests
from exporter.archive.notes import note_paths
from exporter.ingest.policy import Policy
from exporter.settings import shared_exclusions


def remove_unwanted(catalog: Catalog, left_out: Iterable[str] = ()) -> set[str]:
    """Returns the ids that went. `left_out` has those that the workers refused, whose sub-agents must follow them."""
    archive, root, policy = catalog.archive, catalog.archive.root, Policy(catalog.archive)
    entries = [*catalog.by_id.values(), *catalog.duplicates]
    forgotten = catalog.with_sub_agents(policy.forgotten)
    for id in forgotten - policy.forgotten:
        files.write(root / FORGOTTEN / id, b"")
    unwanted = catalog.with_sub_agents({*forgotten, *left_out, *(e.id for e in entries if policy.excludes(e))})
    unwanted -= _added_elsewhere(catalog, (unwanted - forgotten) & catalog.by_id.keys())
    going = [entry for entry in entries if entry.id in unwanted]
    _note_exclusions(archive, {e.id: key for e in going if (key := policy.exclusion_of_join(e))})
    for entry in going:
        if entry.id not in forgotten:
            excluded.put_away(archive, entry, policy.reading)
        for path in reversed(entry.paths):
            files.remove(root / path, root)
    for id, paths in note_paths(root).items():
        if id in forgotten or any(entry.id == id for entry in going):
            for path in paths:
                files.remove(root / path, root)
    wrecks = [damage for damage in catalog.damaged if damage.id in forgotten]
    for damage in wrecks:
        for path in damage.paths:
            files.remove(root / path, root)
    discard(archive, forgotten)
    excluded.discard(archive, forgotten)
    originals.discard(archive, forgotten)
    if going or wrecks:
        catalog.refresh()
    return {entry.id for entry in going} | {damage.id for damage in wrecks if damage.id}


def _note_exclusions(archive: ArchiveFolder, exclusions: dict[str, str]) -> None:
    """Read again, on any machine, a conversation that was joined would have its own name, which no pattern matches."""
    for name, manifest in valid_manifests(archive.root) if exclusions else ():
        if own := {id: exclusions[id] for id in manifest.conversations + manifest.excluded if id in exclusions}:
            manifest.excluded_by = dict(sorted((manifest.excluded_by | own).items()))
            files.write_if_changed(archive.root / manifest_path(name), encode_manifest(manifest))


def _added_elsewhere(catalog: Catalog, ids: set[str]) -> set[str]:
    """Those of `ids` that another machine has archived, and that only this machine's own settings exclude."""
    archive = catalog.archive
    if not ids or (shared := shared_exclusions(archive.root)) == archive.settings.exclude:
        return set()
    as_others_see_it = copy(archive)
    as_others_see_it.settings = replace(archive.settings, exclude=shared)
    policy = Policy(as_others_see_it)
    everywhere = catalog.with_sub_agents({id for id in ids if policy.excludes(catalog.by_id[id])})
    manifests = (manifest for name, manifest in valid_manifests(archive.root) if not archive.is_own(name))
    return (ids - everywhere) & {id for manifest in manifests for id in manifest.conversations}


def remove_unused_assets(catalog: Catalog) -> None:
    root = catalog.archive.root
    used = {path for each in (*catalog.by_id.values(), *catalog.duplicates) for path in each.assets}
    used.update(path for damage in catalog.damaged for path in damage.assets)
    for path in set(stored_assets(root)) - used:
        files.remove(root / path, root)
