"""Takes in what other machines pushed.

Git never merges the text of a conversation. Where both sides changed one, theirs takes the path and ours is set
beside it under another name; the build then joins the two, as it does with any two files of one conversation.
"""

import os
import tomllib
from collections.abc import Iterable

import msgspec

from exporter import files, settings
from exporter.archive import names
from exporter.archive.folder import ArchiveFolder
from exporter.archive.manifest import Manifest, encode_manifest
from exporter.commands.sync.git import Git, GitError, Upstream
from exporter.commands.sync.outgoing import OWN_FILES
from exporter.errors import ConvexportError
from exporter.redact.marks import OPENING


def pull(git: Git, archive: ArchiveFolder, upstream: Upstream) -> int:
    """Returns how many files the other side had changed."""
    root, theirs, head = archive.root, str(upstream.commit), git.head_or_nothing()
    base = git.maybe("merge-base", head, theirs) or git.empty_tree()
    if base == theirs:
        return 0
    incoming, unsaved = git.changes(base, theirs), git.changes(head)
    ours = git.changes(base, head) | unsaved
    both = incoming.keys() & ours.keys()
    _settle_own_files(git, theirs, both.intersection(OWN_FILES, unsaved))

    documents = _documents(incoming) & _documents(ours)
    settled = {path for path in (*incoming, *ours) if names.first_path(path) in documents}
    settled |= {path for path in both if path.startswith(("assets/", "forgotten/", "manifest/"))}
    kept = {p: (root / p).read_bytes() for p in settled if not p.endswith(".md") and (root / p).is_file()}
    aside = {first: _set_aside(archive, first) for first in documents}
    try:
        git.set_files(git.head_or_nothing(), settled & unsaved.keys())
        _merge(git, theirs, settled)
    finally:
        for path, data in kept.items():
            in_both = path.startswith("manifest/") and (root / path).exists()
            files.write_if_changed(root / path, _joined(data, (root / path).read_bytes()) if in_both else data)
        for first, parts in aside.items():
            if (root / first).exists():
                continue
            for path, waiting in parts.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                os.replace(root / waiting, root / path)
    return len(incoming)


def _documents(paths: Iterable[str]) -> set[str]:
    own = (path for path in paths if path.startswith(("conversations/", "memories/")) and path.endswith(".md"))
    return {names.first_path(path) for path in own if not path.endswith("/README.md")}


def _settle_own_files(git: Git, theirs: str, paths: set[str]) -> None:
    """Settings that are the defaults, or the same as theirs, give way. Others are committed, for git to merge."""
    default = files.shipped(settings.SHARED).read_bytes()
    paths = {path for path in paths if (git.root / path).is_file()}
    giving_way = {path for path in paths if (git.root / path).read_bytes() in (git.content(theirs, path), default)}
    git.set_files(git.head_or_nothing(), giving_way)
    if paths - giving_way:
        git.commit_only(paths - giving_way, "Change the archive's settings")


def _set_aside(archive: ArchiveFolder, first: str) -> dict[str, str]:
    """Copy a document's files."""
    folder, name = (archive.root / first).parent, names.beside(archive.root, first)
    paths = [f"{first.rpartition('/')[0]}/{file.name}" for file in folder.glob("*.md")]
    parts = {path: names.part_path(name, names.part_number(path)) for path in paths if names.first_path(path) == first}
    for path, copy in parts.items():
        files.write(archive.root / copy, (archive.root / path).read_bytes())
    return parts


def _merge(git: Git, theirs: str, settled: set[str]) -> None:
    # A renamed conversation must not be taken for one to merge line by line.
    how = ("--no-commit", "--ff", "--no-autostash", "--allow-unrelated-histories", "-s", "recursive", "-Xno-renames")
    try:
        git("merge", "--quiet", *how, theirs)
    except GitError:
        if not git.resolve("MERGE_HEAD"):
            raise
    if not git.resolve("MERGE_HEAD"):
        return
    try:
        git.set_files(theirs, settled)
        if git.content(theirs, settings.SHARED) == files.shipped(settings.SHARED).read_bytes() and git(
            "ls-files", "-u", "--", settings.SHARED
        ):
            git.set_files("HEAD", {settings.SHARED})
        if conflicts := git("diff", "--name-only", "--diff-filter=U").split("\n")[:-1]:
            raise ConvexportError(
                f"both machines changed {', '.join(conflicts)}. Run `git pull`, settle it, commit, and sync again."
            )
        git("commit", "--quiet", "--message=Merge what other machines archived")
    except ConvexportError:
        git.maybe("merge", "--abort")
        raise


def _joined(ours: bytes, theirs: bytes) -> bytes:
    """Two machines write one manifest only if they have one name, or if one redacted a path in the other's."""
    try:
        own, other = (msgspec.convert(tomllib.loads(data.decode()), Manifest) for data in (ours, theirs))
    except ValueError:
        return ours
    redacted = {copy.sha256: copy for copy in other.copies if OPENING in copy.path}
    known = {copy.sha256 for copy in own.copies}
    copies = [*(c for c in other.copies if c.sha256 not in known), *(redacted.get(c.sha256, c) for c in own.copies)]
    own.copies, own.conversations = copies, sorted({*own.conversations, *other.conversations})
    return encode_manifest(own)
