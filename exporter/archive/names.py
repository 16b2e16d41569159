"""Paths in the archive: valid on Windows, distinct on a case-blind disk, and never led elsewhere by a source."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from exporter.activity.titles import first_said
from exporter.model import GLOBAL_PROJECT, NO_PROJECT, Conversation, Memory, first_prompt

PART = re.compile(r"(.*)\.part-(\d{3,})\.md")
SECOND = ".ours.md"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_OWN_FOLDERS = {NO_PROJECT: NO_PROJECT, GLOBAL_PROJECT: GLOBAL_PROJECT, "~": "_home"}


def slug(text: str, length: int = 48) -> str:
    """Lower-case words of any script, joined by hyphens."""
    text = unicodedata.normalize("NFKC", text[: length * 8]).lower().replace("'", "")
    whole = "-".join("".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split())
    cut = whole[:length].encode()[: length * 2].decode(errors="ignore")
    if cut != whole and whole[len(cut)] != "-" and "-" in cut[len(cut) // 2 :]:
        cut = cut.rpartition("-")[0]
    return cut.strip("-")


@cache
def folder_name(name: str) -> str:
    folder = _OWN_FOLDERS.get(name) or slug(name, 60) or "_"
    return f"{folder}_" if _RESERVED.match(folder) else folder


def path_of(document: Conversation | Memory, id_length: int = 8) -> str:
    """Where a new document goes."""
    folder = f"{folder_name(document.project)}/{folder_name(document.source)}"
    if isinstance(document, Memory):
        stem = slug(PurePosixPath(document.title).stem) or "memory"
        return f"memories/{folder}/{folder_name(document.machine)}/{stem}-{document.id[:id_length]}.md"
    date = re.match(r"\d{4}-\d\d-\d\d", document.started or "", re.ASCII)
    words = slug(first_said(document)) or slug(document.title) or "conversation"
    return f"conversations/{folder}/{date[0] if date else 'undated'}-{words}-{document.id[:id_length]}.md"


def part_path(first: str, number: int) -> str:
    return first if number == 1 else f"{first.removesuffix('.md')}.part-{number:03}.md"


def part_number(path: str) -> int:
    return int(part[2]) if (part := PART.fullmatch(path)) else 1


def first_path(path: str) -> str:
    return f"{part[1]}.md" if (part := PART.fullmatch(path)) else path


def grouped(paths: Iterable[str]) -> dict[str, list[str]]:
    """The parts of each document in order, under the path of its first."""
    found: dict[str, list[str]] = {}
    for path in sorted(paths, key=part_number):
        found.setdefault(first_path(path), []).append(path)
    return found


def beside(root: Path, first: str, taken: Container[str] = ()) -> str:
    """A free name for a second file of one document. It sorts after the first, and the next build joins the two."""
    name = f"{first.removesuffix('.md')}{SECOND}"
    return beside(root, name, taken) if name in taken or (root / name).exists() else name


def way_to_root(path: str) -> str:
    return "../" * path.count("/")


def wording(document: Conversation | Memory) -> tuple[str, str]:
    """All that its file may be named after, so that the name is known to change when a word in it is hidden.

    Format 1 named files after the first prompt.
    """
    prompt = first_prompt(document.messages) if isinstance(document, Conversation) else ""
    return path_of(document), slug(prompt.strip())
