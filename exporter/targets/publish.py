"""What leaves the archive: a site of chosen conversations, or one page. Both are made from a masked copy."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import files, parallel
from exporter.archive import names, staging
from exporter.archive.assets import Assets
from exporter.archive.catalog import Catalog
from exporter.archive.entry import Entry
from exporter.archive.folder import FOLDERS, ArchiveFolder
from exporter.archive.locating import CACHE
from exporter.archive.merge import title_following_text
from exporter.archive.saving import save
from exporter.errors import ConvexportError
from exporter.ingest.policy import Policy
from exporter.model import GLOBAL_PROJECT, Attachment, Conversation, Image, Memory, ToolResult, asset_path
from exporter.redact.document import redact_document
from exporter.redact.walk import rewrite
from exporter.targets.masking import Mask

MARK = ".convexport-published"
"""Lists the files that were published to a folder. Only those are ever removed from it."""


class Published(Struct):
    page: str
    conversations: int
    memories: int
    left_out: int
    """Images and attachments."""


class _Copying(Struct):
    archive: ArchiveFolder
    copy: Path
    policy: Policy
    mask: Mask
    ids: set[str]
    images: bool


def choose(catalog: Catalog, projects: list[str], ids: list[str]) -> list[Entry]:
    """With their sub-agents, and a project with its memories. With no choice, all but the global memories."""
    wanted = {catalog.project_named(name) for name in projects}
    chosen = {catalog.find(name).id for name in ids} | {e.id for e in catalog.entries if e.project in wanted}
    if not (projects or ids):
        chosen = {entry.id for entry in catalog.entries if entry.project != GLOBAL_PROJECT}
    policy = Policy(catalog.archive)
    refused = catalog.with_sub_agents({e.id for e in catalog.entries if policy.forgets(e) or policy.excludes(e)})
    chosen = catalog.with_sub_agents(chosen) - refused
    return [entry for entry in catalog.entries if entry.id in chosen]


def publish(
    catalog: Catalog, entries: list[Entry], target: Path, images: bool, progress: parallel.Progress
) -> Published:
    from exporter.site import build_site

    earlier = _published_in(target, catalog.archive)
    with masked_copy(catalog, entries, images, progress) as (copy, left_out):
        build_site(copy.archive, copy.entries, parallel.cores(), progress)
        site = copy.archive.root / "site"
        (site / ".nojekyll").touch()
        paths = sorted(
            p.relative_to(site).as_posix() for p in site.rglob("*") if p.is_file() and p.name != ".ledger.json"
        )
        _write_list(target, earlier.union(paths))
        for path in paths:
            files.write_if_changed(target / path, (site / path).read_bytes())
    for path in earlier.difference(paths):
        if Path(os.path.realpath((target / path).parent)).is_relative_to(os.path.realpath(target)):
            files.remove(target / path, target)
    _write_list(target, set(paths))
    memories = sum(entry.kind == "memory" for entry in entries)
    return Published(str(target / "index.html"), len(entries) - memories, memories, left_out)


@contextmanager
def masked_copy(
    catalog: Catalog, entries: list[Entry], images: bool, progress: parallel.Progress = parallel.no_progress
) -> Iterator[tuple[Catalog, int]]:
    """A scratch archive that holds nothing but these entries, and the number of files that were left out of them."""
    archive, mask = catalog.archive, Mask(catalog.entries)
    with tempfile.TemporaryDirectory(prefix="convexport-") as scratch:
        copy = ArchiveFolder.create(Path(scratch))
        site = archive.settings.site
        theme = site.theme if site.theme == "default" else str(archive.root / os.path.expanduser(site.theme))
        copy.settings.site = replace(site, title=mask(site.title), theme=theme, repository="")
        (copy.root / staging.FOLDER).mkdir(parents=True)
        context = _Copying(archive, copy.root, Policy(archive), mask, {entry.id for entry in entries}, images)
        left_out = 0
        for done, (staged, count) in enumerate(parallel.run(_copy, context, entries, parallel.cores()), 1):
            staged.commit(copy.root)
            left_out += count
            progress("Masking", done, len(entries))
        yield Catalog(copy, parallel.cores()), left_out


def _copy(context: _Copying, entry: Entry) -> tuple[staging.Staged, int]:
    document, staged, left_out = context.archive.load(entry), staging.Staged(entry.id), 0
    assets = Assets(context.copy, staged)
    document.pinned_id, document.detected_project = document.id, None
    if isinstance(document, Memory):
        document.machine = "this machine"
    else:
        left_out = _detach(document, context, assets)
    with title_following_text(document):  # today's rules too: they may be newer than the last build
        redact_document(document, context.policy.redact, assets.rewrite)
        rewrite(document, context.mask, assets.rewrite)
    save(context.copy, document, names.path_of(document, len(document.id)), None, staged)
    assets.stage(document)
    return staged, left_out


def _detach(conversation: Conversation, context: _Copying, assets: Assets) -> int:
    """Cut its ties to what is not published. Returns how many files are left out."""
    left_out, folder = 0, Path(os.path.realpath(context.archive.root), "assets")
    conversation.parent = conversation.parent if conversation.parent in context.ids else None
    conversation.forked_from = conversation.forked_from if conversation.forked_from in context.ids else None
    for message in conversation.messages:
        for index, block in enumerate(message.blocks):
            if isinstance(block, ToolResult) and block.child not in context.ids:
                block.child = None
            elif isinstance(block, Image | Attachment) and block.path:
                file, suffix = Path(os.path.realpath(context.archive.root / block.path)), block.path.rpartition(".")[2]
                if context.images and file.is_relative_to(folder) and suffix.isalnum() and os.path.isfile(file):
                    block.path = asset_path(data := file.read_bytes(), suffix.lower())
                    assets.waiting[block.path] = data
                else:
                    left_out += 1
                    name = "Image" if isinstance(block, Image) else block.name or "Attachment"
                    message.blocks[index] = Attachment(None, f"{name} (left out)")
    return left_out


def _published_in(target: Path, archive: ArchiveFolder) -> set[str]:
    real, root = Path(os.path.realpath(target)), Path(os.path.realpath(archive.root))
    if real == root or any(real.is_relative_to(root / name) for name in (*FOLDERS, CACHE, ".git")):
        raise ConvexportError(f"{target} is part of the archive. Name a folder of its own with --to.")
    with suppress(FileNotFoundError):
        return set((target / MARK).read_text("utf-8").splitlines()) - {""}
    if target.exists() and set(os.listdir(target)) - {".git", "CNAME", ".nojekyll", ".DS_Store"}:
        raise ConvexportError(f"{target} holds files that `publish` did not write. Name a new or empty folder.")
    return set()


def _write_list(target: Path, paths: set[str]) -> None:
    files.write_if_changed(target / MARK, "".join(f"{path}\n" for path in sorted(paths)).encode())
