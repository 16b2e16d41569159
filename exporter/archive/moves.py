"""Moves a conversation or memory to another project. Only its front matter is written anew."""

import re
from functools import cache
from pathlib import Path

from msgspec.structs import asdict, replace

from exporter.archive import names
from exporter.archive.entry import Entry
from exporter.archive.hashes import hash_of_parts, short_hash
from exporter.archive.markdown.syntax import encode
from exporter.archive.placement import Placement
from exporter.archive.staging import Staged

_KEYS = re.compile(rb"(?:\n(?:%b):.*(?:\n .*)*)+" % "|".join(Placement.__struct_fields__).encode())


def stage_move(root: Path, entry: Entry, placement: Placement, staged: Staged) -> Entry | None:
    """Returns its new entry. None if more than the front matter must change, so that it has to be written whole."""
    first = entry.paths[0] if placement.project == entry.project else _path_in(placement.project, entry)
    if first is None or (first != entry.paths[0] and (root / first).exists()):
        return None
    paths, parts = [], []
    for path, part in zip(entry.paths, entry.parts, strict=True):
        data = _placed((root / path).read_bytes(), placement)
        if data is None:
            staged.discard(root)
            return None
        paths.append(names.part_path(first, names.part_number(path)))
        parts.append(replace(part, content_hash=short_hash(data), size=len(data)))
        staged.write(root, paths[-1], data)
    for path in reversed(entry.paths):
        if path not in paths:
            staged.remove(root, path)
    content_hash, size = hash_of_parts(part.content_hash for part in parts), sum(part.size for part in parts)
    return placement.given_to(replace(entry, paths=paths, parts=parts, content_hash=content_hash, size=size))


def _path_in(project: str, entry: Entry) -> str | None:
    """None for a file that the user has put elsewhere: its links to pictures hold only at the usual depth."""
    folders = entry.paths[0].split("/")
    if len(folders) != (5 if entry.kind == "memory" else 4) or folders[2] != names.folder_name(entry.source):
        return None
    return "/".join([folders[0], names.folder_name(project), *folders[2:]])


def _placed(data: bytes, placement: Placement) -> bytes | None:
    """The file with other lines for these keys. None if an editor has laid its front matter out in another way."""
    head, separator, body = data.partition(b"\n---\n")
    if b"\r" in data or not data.startswith(b"---\n"):
        return None
    if not (found := _KEYS.search(head)) or _KEYS.search(head, found.end()):
        return None
    return b"".join([head[: found.start()], _lines(placement), head[found.end() :], separator, body])


@cache
def _lines(placement: Placement) -> bytes:
    from exporter.archive.markdown import front_matter  # slow to import

    text = front_matter.write({key: value for key, value in asdict(placement).items() if value})
    return encode(text.removeprefix("---").rpartition("\n---")[0])
