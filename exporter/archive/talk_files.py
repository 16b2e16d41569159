"""The files under `talk/`: where they lie, and how one that a build wrote is told from one that was edited."""

import re

from exporter.archive.hashes import short_hash
from exporter.archive.location import TALK
from exporter.archive.names import folder_name, slug

_PATH = re.compile(rf"{TALK}/[^/]+/(?:\d{{4}}-\d\d-\d\d|undated)-[^/]*-([0-9a-f]{{8,16}})(?:\.part-\d{{3,}})?\.md")
_ID = re.compile(rb"---\s+id: '?([0-9a-f]{16})")
_CHECKSUM = re.compile(rb"^checksum: '(\w+)'\n", re.MULTILINE)
_END_OF_FRONT_MATTER = b"\n---\n"


def talk_path(id: str, project: str, record: str, title: str) -> str:
    """A conversation's talk is named like its record, unless the owner has given that another name."""
    folder = f"{TALK}/{folder_name(project)}"
    path = f"{folder}/{record.rpartition('/')[2]}"
    if id.startswith(short_id_in(path) or "-"):
        return path
    return f"{folder}/undated-{slug(title) or 'conversation'}-{id[:8]}.md"


def short_id_in(path: str) -> str | None:
    """The start of the conversation's id. None for a path that no talk file could have."""
    found = _PATH.fullmatch(path)
    return found[1] if found else None


def id_in(data: bytes) -> str | None:
    """The conversation's id, from the front matter of a talk file."""
    found = _ID.match(data)
    return found[1].decode() if found else None


def with_checksum(data: bytes) -> bytes:
    """Ends the front matter with a checksum of the whole file."""
    line = f"\nchecksum: '{short_hash(data)}'".encode()
    return data.replace(_END_OF_FRONT_MATTER, line + _END_OF_FRONT_MATTER, 1)


def is_unedited(data: bytes) -> bool:
    """Whether a build on any machine, of any release, wrote just this."""
    found = _CHECKSUM.search(data)
    return found is not None and found[1].decode() == short_hash(data[: found.start()] + data[found.end() :])


def is_mere_merge(data: bytes, fresh: bytes) -> bool:
    """Whether git joined two versions of the file, and the `fresh` talk has every line of their text."""
    front_matter, _, text = data.partition(_END_OF_FRONT_MATTER)
    return len(_CHECKSUM.findall(front_matter + b"\n")) > 1 and set(text.splitlines()) <= set(fresh.splitlines())
