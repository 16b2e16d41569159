"""What a sync commits: which files, how large they are, and the message."""

import re
from collections import Counter
from collections.abc import Callable

from exporter import settings
from exporter.archive import excluded, indexes, names, notes
from exporter.archive.assets import ASSET
from exporter.archive.catalog import Catalog
from exporter.archive.talk_files import short_id_in
from exporter.commands.sync.git import Changes, Git, Upstream
from exporter.commands.sync.own_files import OWN_FILES
from exporter.errors import ConvexportError

REPLACEABLE = "Replaceable-until-pushed: yes"
"""Ends the message of a commit that a later sync may make anew, under the rules that it has fetched by then."""
_ID_IN_NAME = re.compile(r"-([0-9a-f]{8})(?:[0-9a-f]{8})?(?:\.ours)*\.md$")

# GitHub's limits. A warning comes at four fifths of each.
FILE_WARNING = 50 << 20
FILE_LIMIT = 100 << 20
PUSH_LIMIT = 2 << 30
REPOSITORY_LIMIT = 5 << 30
_SLIM = "The [bulk] settings in site.toml keep long output and images out."


def changes(git: Git, catalog: Catalog, kept_out: set[str]) -> Changes:
    """The archive's own files only: not the user's notes among them, not damaged files, and never `raw/`.

    The paths in `kept_out` belong to conversations that git ignores. If git has one from earlier, it leaves git.
    """
    documents = {path for e in (*catalog.by_id.values(), *catalog.duplicates) if not e.damage for path in e.paths}
    talk = {entry.talk_path for entry in catalog.by_id.values()}

    def is_ours(path: str, status: str) -> bool:
        top = path.partition("/")[0]
        if indexes.is_index_path(path):
            gone = status == "D" and indexes.holds_mark(git.content("HEAD", path) or b"")
            return gone or indexes.is_generated(git.root / path)
        if top in ("conversations", "memories"):
            return path in documents or (status == "D" and path.endswith(".md") and bool(_short_id(git, path)))
        if short_id_in(path):
            return status == "D" or names.first_path(path) in talk
        if notes.owner_of(path):
            return status == "D" or notes.note_text(git.root / path) is not None
        if top == "forgotten":
            return len(path) == len("forgotten/") + 16
        return path in OWN_FILES or bool(ASSET.fullmatch(path)) or (top == "manifest" and path.endswith(".toml"))

    changed = git.changes(git.head_or_nothing())
    ours = {path: status for path, status in changed.items() if path not in kept_out and is_ours(path, status)}
    tracked = kept_out.intersection(git("ls-files", "-z").split("\0")) if kept_out else set()
    return ours | dict.fromkeys(tracked, "D")


def left_out(git: Git, catalog: Catalog) -> dict[str, str]:
    """After the commit: the files that differ from it, each with the reason."""
    damaged = {path for damage in catalog.damaged for path in damage.paths}
    damaged.update(path for e in (*catalog.by_id.values(), *catalog.duplicates) if e.damage for path in e.paths)
    found = {p: "damaged" if p in damaged else "not the archive's own" for p in git.changes(git.head_or_nothing())}
    folders = ("conversations", "memories", "talk", "notes", "assets", "forgotten", "manifest", *OWN_FILES)
    ignored = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *folders).split("\0")[:-1]
    return found | dict.fromkeys(ignored, "ignored by git")


def check_size(
    git: Git, catalog: Catalog, changed: Changes, upstream: Upstream | None, tell: Callable[[str], None]
) -> int:
    """Says how much the commit adds, and returns it. Stops one that GitHub would refuse, and every push after it."""
    root = catalog.archive.root
    sizes = {path: (root / path).stat().st_size for path, status in changed.items() if status != "D"}
    total = sum(sizes.values())
    tell(f"Adding {_amount(total)} before compression, in {len(sizes):,} new or changed files.")
    for path, size in sizes.items():
        if size > FILE_LIMIT and upstream and upstream.on_github:
            raise ConvexportError(f"{path} has {_amount(size)}, and GitHub refuses files over 100 MB. {_SLIM}")
        if size > FILE_WARNING:
            tell(f"warning: {path} has {_amount(size)}. GitHub warns over 50 MB and refuses over 100 MB. {_SLIM}")
    counts = dict(line.split(": ") for line in git("count-objects", "-v").splitlines() if line.startswith("size"))
    stored = (int(counts["size"]) + int(counts["size-pack"])) << 10
    for size, limit, what in (
        (total, PUSH_LIMIT, "this push may reach {}, and GitHub refuses one over 2 GB. Add it in steps with --limit."),
        (stored + total, REPOSITORY_LIMIT, "the repository may reach {}, and GitHub asks for less than 5 GB."),
    ):
        if size > limit * 0.8:
            tell(f"warning: {what.format(_amount(size))} {_SLIM}")
    if git("ls-files", "--", "raw", settings.LOCAL):
        tell(f"warning: git tracks raw/ or {settings.LOCAL}, which hold secrets. Take them out with `git rm --cached`.")
    return total


def message(git: Git, changed: Changes, catalog: Catalog, machine: str) -> str:
    """Counts, and no titles: a commit message can't be redacted or forgotten later."""
    gone = {_short_id(git, path) for path, status in changed.items() if status == "D" and _is_first_part(path)}
    counts: Counter[str] = Counter()
    sources: Counter[str] = Counter()
    for entry in catalog.by_id.values():
        if any(changed.get(path, "D") != "D" for path in entry.paths):
            if changed.get(entry.paths[0]) == "A" and entry.id[:8] in gone:
                counts["moved"] += 1
            else:
                is_new = changed.get(entry.paths[0]) == "A"
                counts["memory" if entry.kind == "memory" else "new" if is_new else "updated"] += 1
            sources[entry.source] += 1
    counts["excluded"] = sum(id[:8] in gone for id in excluded.waiting_ids(catalog.archive))
    counts["forgotten"] = sum(path.startswith("forgotten/") and status == "A" for path, status in changed.items())
    parts = [
        f"{counts[kind]:,} {kind}" for kind in ("new", "updated", "moved", "excluded", "forgotten") if counts[kind]
    ]
    if memories := counts["memory"]:
        parts.append(f"{memories:,} {'memory' if memories == 1 else 'memories'}")
    tops = sorted({_part_of_archive(path) for path in changed})
    subject = f"Archive from {machine}: {', '.join(parts) or 'changes to ' + ', '.join(tops)}"
    return "\n".join([subject, "", *(f"{source}: {number:,}" for source, number in sorted(sources.items()))]) + "\n"


def _part_of_archive(path: str) -> str:
    return "settings" if path in OWN_FILES else "index pages" if indexes.is_index_path(path) else path.partition("/")[0]


def _is_first_part(path: str) -> bool:
    is_derived = indexes.is_index_path(path) or short_id_in(path)
    return path.endswith(".md") and not is_derived and names.first_path(path) == path


def _short_id(git: Git, path: str) -> str:
    """Of a file that the last commit has."""
    if named := _ID_IN_NAME.search(path):
        return named[1]
    stored = git.stored("HEAD", [path])
    return stored.document.id[:8] if stored else ""


def _amount(size: int) -> str:
    unit, name = next(((u, n) for u, n in ((1 << 30, "GB"), (1 << 20, "MB")) if size >= u), (1 << 10, "KB"))
    return f"{size / unit:,.1f} {name}"
