"""Takes in what other machines pushed.

Git never merges the text of a conversation. Where both sides changed one, theirs takes the path and ours is set
beside it under another name; the build then joins the two, as it does with any two files of one conversation.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from exporter import files
from exporter.archive import indexes, names, notes, talk_files
from exporter.archive.manifest import decode_manifest, encode_manifest
from exporter.archive.repository import GitError
from exporter.archive.stored import Stored
from exporter.commands.sync import own_files
from exporter.commands.sync.git import Changes, Git, Upstream
from exporter.errors import ConvexportError
from exporter.redact.marks import OPENING

_NEVER_BY_LINE = ("assets/", "forgotten/", "manifest/")


class Pulled(Struct):
    files: int = 0
    bases: dict[str, Stored] = {}
    """For each conversation that both sides changed, the version that both started from."""


def pull(git: Git, upstream: Upstream) -> Pulled:
    """If it raises, the folder holds all that it held."""
    root, theirs, head = git.root, str(upstream.commit), git.head_or_nothing()
    base = git.maybe("merge-base", head, theirs) or git.empty_tree()
    if base == theirs:
        return Pulled()
    with git.own_index():
        incoming, unsaved = git.changes(base, theirs), git.changes(head)
        ours = git.changes(base, head) | unsaved
        both = {path for path in incoming if (root / path).is_file() and (path in ours or incoming[path] == "A")}
        own = {path: own_files.merged(git, path, base, theirs) for path in both.intersection(own_files.OWN_FILES)}

        documents = _documents(incoming) & _documents([*ours, *both])
        settled = {path for path in (*incoming, *ours) if names.first_path(path) in documents} | own.keys()
        settled |= {p for p in incoming if (p in ours or p in both) and p.startswith(_NEVER_BY_LINE)}
        settled |= {p for p in both - settled if files.holds(root / p, git.content(theirs, p) or b"")}
        # A note that one side has edited and the other has removed goes with its conversation, or stays with it.
        settled |= {p for p in incoming if notes.owner_of(p) and p in ours and "D" in (incoming[p], ours[p])}
        own |= {p: _joined_note(git, p, base, theirs) for p in both - settled if notes.owner_of(p)}
        settled |= own.keys()
        # An edit in the talk is put back, so that the build sees it and keeps it.
        talk = set(filter(talk_files.short_id_in, incoming))
        settled |= {p for p in talk & both if not talk_files.is_unedited((root / p).read_bytes())}
        kept = {p: (root / p).read_bytes() for p in settled if not _documents([p]) and (root / p).is_file()}
        # The build writes talk and index pages anew, so ours make way for theirs.
        settled |= talk | {p for p in incoming if indexes.is_index_path(p) and _is_replaceable(git, head, p)}
        aside = {first: _set_aside(root, first, incoming) for first in documents}
        try:
            git.set_files(head, settled)
            _merge(git, upstream, settled)
            kept |= own
        finally:
            _put_back(root, kept, aside)
    earlier = (git.stored(base, paths) for first, paths in git.documents(base).items() if first in documents)
    return Pulled(len(incoming), {stored.document.id: stored for stored in earlier if stored})


def _joined_note(git: Git, path: str, base: str, theirs: str) -> bytes:
    """Where both changed the same lines, both versions stay."""
    ours, other = (git.root / path).read_bytes(), git.content(theirs, path) or b""
    return git.merged_text(ours, git.content(base, path) or b"", other, "--union") or ours + other


def _is_replaceable(git: Git, head: str, path: str) -> bool:
    if (git.root / path).exists():
        return indexes.is_generated(git.root / path)
    return indexes.holds_mark(git.content(head, path) or b"")


def _put_back(root: Path, kept: dict[str, bytes], aside: dict[str, dict[str, str]]) -> None:
    for path, data in kept.items():
        in_both = path.startswith("manifest/") and (root / path).exists()
        files.write_if_changed(root / path, _joined(data, (root / path).read_bytes()) if in_both else data)
    files.flush([root / path for path in kept])
    for first, parts in aside.items():
        if not (root / first).exists():
            for path, waiting in parts.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                os.replace(root / waiting, root / path)


def _documents(paths: Iterable[str]) -> set[str]:
    own = (path for path in paths if path.startswith(("conversations/", "memories/")) and path.endswith(".md"))
    return {names.first_path(path) for path in own if not indexes.is_index_path(path)}


def _set_aside(root: Path, first: str, incoming: Changes) -> dict[str, str]:
    """Copies a document's files, to names that the pull does not bring."""
    folder, name = (root / first).parent, names.beside(root, first, incoming)
    paths = [f"{first.rpartition('/')[0]}/{file.name}" for file in folder.glob("*.md")]
    parts = {path: names.part_path(name, names.part_number(path)) for path in paths if names.first_path(path) == first}
    for path, copy in parts.items():
        files.write(root / copy, (root / path).read_bytes())
    files.flush([root / copy for copy in parts.values()])
    return parts


def _merge(git: Git, upstream: Upstream, settled: set[str]) -> None:
    theirs = str(upstream.commit)
    # A renamed conversation must not be taken for one to merge line by line.
    how = ("--no-commit", "--ff", "--no-autostash", "--allow-unrelated-histories", "-s", "recursive", "-Xno-renames")
    try:
        git("merge", "--quiet", *how, theirs)
    except GitError as error:
        if not git.resolve("MERGE_HEAD"):
            raise ConvexportError(f"{error}\nMove your versions of these files out of the way.") from None
    if not git.resolve("MERGE_HEAD"):
        return
    try:
        git.set_files(theirs, settled)
        if conflicts := git("diff", "--name-only", "--diff-filter=U").split("\n")[:-1]:
            raise ConvexportError(
                f"both machines changed {', '.join(conflicts)}. Keep a copy of your version, take theirs with "
                f"`git checkout {upstream} -- FILE`, and put your changes back in after the next sync."
            )
        git("commit", "--quiet", "--message=Merge what other machines archived")
    except ConvexportError:
        git.maybe("merge", "--abort")
        raise


def _joined(ours: bytes, theirs: bytes) -> bytes:
    """Two machines write one manifest only if they have one name, or if one redacted a path in the other's."""
    try:
        own, other = decode_manifest(ours), decode_manifest(theirs)
    except ValueError:
        return ours
    redacted = {copy.sha256: copy for copy in other.copies if OPENING in copy.path}
    known = {copy.sha256 for copy in own.copies}
    copies = [*(c for c in other.copies if c.sha256 not in known), *(redacted.get(c.sha256, c) for c in own.copies)]
    own.copies, own.conversations = copies, sorted({*own.conversations, *other.conversations})
    return encode_manifest(own)
