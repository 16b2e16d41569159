"""Memory files: plain text that every source keeps in the same way."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from exporter.model import Memory
from exporter.sources.common.base import Item, Snapshot
from exporter.sources.common.home import MAX_DEPTH, File, Scan
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.notes import Problem

# What `export dsh --write-instructions` merges into a project's AGENTS.md came from the archive.
_OUR_BLOCK = re.compile(r"\n?^<!-- convexport:begin -->$.*?^<!-- convexport:end -->$\n?", re.MULTILINE | re.DOTALL)


def memory_item(file: File, cwd: str | None = None) -> Item:
    return Item(f"memory:{file.label}", [file], {"memory": True, "cwd": cwd}, memory=True)


def memory_items(scan: Scan, folder: Path, *patterns: str, cwd: str | None = None) -> Iterator[Item]:
    """The memory files in `folder`. A pattern is a relative path, `rules/*.md` or `rules/**/*.md`."""
    for pattern in patterns:
        if "*" in pattern:
            depth = MAX_DEPTH if "**" in pattern else 0
            files = list(scan.files(folder / pattern.partition("*")[0], pattern.rpartition("*")[2], depth))
        else:
            files = [file for file in [scan.file(folder / pattern)] if file]
        for file in files:
            # A cloned repository can hold a link named AGENTS.md that leads to a private key.
            target = os.path.basename(os.path.realpath(file.path))
            if target == os.path.basename(file.path) or target.endswith((".md", ".mdc", "rules")):
                yield memory_item(file, cwd)
            else:
                cause = "a link to something that is not a Markdown file"
                scan.notes.add(Problem(file.path, None, cause, "Replace the link with a copy to have it archived."))


def parse_memory(source: str, snapshot: Snapshot) -> Iterator[Memory]:
    for part in snapshot.parts:
        text = _OUR_BLOCK.sub("", decode_text(part.read()).replace("\r\n", "\n"))
        if text.strip():
            yield Memory(source, part.path, text, snapshot.facts.get("cwd"))
