"""The manifest: one small TOML file for each item of each machine, so that no two writers ever meet."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from exporter.archive.hashes import short_hash
from exporter.archive.names import folder_name

Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class Copy(Struct, frozen=True):
    path: str
    """Where it came from: relative to the home, or under `elsewhere/`."""
    sha256: Sha256
    size: Annotated[int, Meta(ge=0)]


class Manifest(Struct, omit_defaults=True):
    source: str
    parser: int = 0
    """The version of the source that read all of the latest copies; 0 until one has."""
    problems: int = 0
    conversations: list[str] = []
    """The ids of the conversations and memories that came from it."""
    excluded: list[str] = []
    """The ids of those that have no Markdown because the settings exclude them."""
    excluded_by: dict[str, str] = {}
    """For those that were joined to an excluded project, a hash of the pattern. The evidence has gone with them."""
    facts: Copy | None = None
    """A raw copy of what the source learnt elsewhere, such as a title. It is nobody's file, so it has no path."""
    copies: list[Copy] = []
    """Of the copies of one path, the latest stands last."""

    def everything(self) -> list[Copy]:
        return [*self.copies, *([self.facts] if self.facts else [])]


def item_name(machine: str, source: str, key: str) -> str:
    """`<machine>/<source>/<hash>`, which names both the manifest and the raw copies of an item."""
    return f"{folder_name(machine)}/{folder_name(source)}/{short_hash(key.encode(errors='replace'))}"


def manifest_path(name: str) -> str:
    return f"manifest/{name}.toml"


def read_manifest(root: Path, name: str) -> Manifest | None:
    """Raises ValueError if it is damaged."""
    try:
        return decode_manifest((root / manifest_path(name)).read_bytes())
    except FileNotFoundError:
        return None


def decode_manifest(data: bytes) -> Manifest:
    return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), Manifest)


def encode_manifest(manifest: Manifest) -> bytes:
    import tomli_w

    return tomli_w.dumps(msgspec.to_builtins(manifest)).encode(errors="replace")


def item_names(root: Path) -> list[str]:
    """Of every machine."""
    return sorted(path[:-5].replace(os.sep, "/") for path in glob("*/*/*.toml", root_dir=root / "manifest"))


def valid_manifests(root: Path) -> Iterator[tuple[str, Manifest]]:
    """Each with its item's name. A damaged one is reported by the build that needs it, and by `verify`."""
    for name in item_names(root):
        with suppress(ValueError):
            if manifest := read_manifest(root, name):
                yield name, manifest
