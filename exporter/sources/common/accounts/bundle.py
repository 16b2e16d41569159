"""Lists the files of an export, and refuses a zip that no service would send."""

import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from exporter.sources.common.accounts.members import DOWNLOAD_AGAIN, Member, Packing
from exporter.sources.common.notes import Failure, Notes, Problem, SourceError, problem_from

MAX_RATIO = 500
"""JSON packs about tenfold, and deflate at most 1,032-fold."""
HARMLESS_SIZE = 32 << 20
_MAX_NESTING = 2
_MAX_DEPTH = 6
_POINTS = 512
_SHARD = re.compile(r"conversations(?:[^a-z].*)?\.json", re.IGNORECASE)
_SIDE_FOLDER = re.compile(r"dalle-generations|projects|audio|image|video|user-.*|[0-9a-f-]{36}")
_CLIMBS_OUT = re.compile(r"^/|^[a-z]:|(?:^|/)\.\.(?:/|$)", re.IGNORECASE)
_UNPACK = "Unpack it, and give the folder."
_NOT_SENT = "A real export is never like that, so nothing of it was read. Download the export again."


class Bundle(Struct):
    members: list[Member]
    shards: list[Member]
    """Those that may hold conversations."""


def open_bundle(path: Path, notes: Notes) -> Bundle:
    """Raises SourceError if all of it is refused."""
    if path.is_dir():
        members = _with_parts(list(_walk(path, notes, lambda name: True)), notes, 0)
    else:
        found = path.stat()
        given = Member(str(path), found.st_size, found.st_mtime_ns)
        if given.read(0, 2) != b"PK" and path.suffix.lower() != ".zip":
            beside = _walk(path.parent, notes, _SIDE_FOLDER.fullmatch) if _SHARD.fullmatch(path.name) else [given]
            return Bundle(list(beside), [given])
        members = _with_parts(_unzip(given), notes, 1)
    shards = [member for member in members if _SHARD.fullmatch(member.name)]
    return Bundle(members, shards or [m for m in members if m.name.endswith(".json") and not _is_upload(m)])


def _is_upload(member: Member) -> bool:
    return member.name.startswith(("file-", "file_"))


def _with_parts(members: list[Member], notes: Notes, nesting: int) -> list[Member]:
    """A large export comes as several zips, which may lie in another."""
    if nesting > _MAX_NESTING or any(_SHARD.fullmatch(member.name) for member in members):
        return members
    found = list(members)
    for member in members:
        if member.name.lower().endswith(".zip") and not _is_upload(member):
            with notes.guard(member.path):
                found += _with_parts(_unzip(member), notes, nesting + 1)
    return found


def _walk(top: Path, notes: Notes, enter: Callable[[str], object]) -> Iterator[Member]:
    """Never through a link: an unpacked zip can hold one that leads to a private key."""
    for folder, folders, names in os.walk(top, onerror=lambda error: notes.add(problem_from(error, str(top)))):
        deep = len(Path(folder).relative_to(top).parts) >= _MAX_DEPTH
        folders[:] = [] if deep else sorted(name for name in folders if enter(name) and not name.startswith("."))
        for path in (os.path.join(folder, name) for name in sorted(names) if not name.startswith("._")):
            found = os.lstat(path)
            if stat.S_ISREG(found.st_mode):
                yield Member(path, found.st_size, found.st_mtime_ns)


def _unzip(archive: Member) -> list[Member]:
    def refusal(cause: str, advice: str, kind: Failure = "bad input") -> SourceError:
        return SourceError(Problem(archive.path, None, cause, advice, kind))

    try:
        with archive.open() as stream, zipfile.ZipFile(stream) as opened:
            entries = opened.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise refusal(f"the zip is damaged or incomplete ({error})", DOWNLOAD_AGAIN, "corrupt") from None
    sizes = [(entry.file_size, entry.compress_size) for entry in entries]
    sizes.append((sum(size for size, _ in sizes), min(archive.size, archive.file.size)))
    if any(size > max(HARMLESS_SIZE, packed * MAX_RATIO) for size, packed in sizes):
        raise refusal(f"a zip bomb: it would unpack to more than {MAX_RATIO} times its size", _NOT_SENT)
    stride = max(1 << 18, sum(e.file_size for e in entries if e.filename.endswith((".json", ".zip"))) // _POINTS)
    members = []
    for entry in sorted(entries, key=lambda entry: entry.filename):
        name = entry.filename.replace("\\", "/")
        if name != "/" and _CLIMBS_OUT.search(name):
            raise refusal(f"the path {name!r} climbs out of the zip", _NOT_SENT)
        if entry.flag_bits & 1:
            raise refusal("the zip is encrypted", _UNPACK, "encrypted")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal("the zip uses a compression method that convexport does not read", _UNPACK)
        if not (name.endswith("/") or "/._" in f"/{name}" or stat.S_ISLNK(entry.external_attr >> 16)):
            deflated = entry.compress_type == zipfile.ZIP_DEFLATED
            packing = Packing(archive, entry.header_offset, entry.compress_size, deflated, entry.CRC, stride)
            members.append(Member(f"{archive.path}/{name}", entry.file_size, archive.mtime_ns, packing))
    return members
