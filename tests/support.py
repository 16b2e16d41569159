"""What tests of all kinds share."""

import contextlib
import io
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from exporter.model import Conversation, Text
from exporter.sources.common import steps
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"


@dataclass
class Read:
    conversations: list = field(default_factory=list)
    memories: list = field(default_factory=list)
    assets: dict = field(default_factory=dict)
    items: list = field(default_factory=list)
    notes: Notes = None

    @property
    def one(self):
        (conversation,) = self.conversations
        return conversation

    def __getitem__(self, native_id):
        (conversation,) = [c for c in self.conversations if c.native_id == native_id]
        return conversation


def read_home(source, home, variables=None, imports=()):
    """Discover, snapshot and parse one source, without an archive."""
    read = Read()
    read.notes = notes = Notes(read.assets.__setitem__)
    scan = Scan(Home(Path(home), variables or {}), notes)
    read.items += source.discover(steps.existing(source.locations(scan.home), notes, set()), scan)
    for path in imports:
        read.items += source.discover_import(Path(path), scan)
    for item in read.items:
        for found in steps.read_item(source, item, notes):
            (read.conversations if isinstance(found, Conversation) else read.memories).append(found)
    return read


def said(conversation, role):
    return [b.text for m in conversation.messages if m.role == role for b in m.blocks if isinstance(b, Text)]


def blocks(conversation, kind):
    return [b for m in conversation.messages for b in m.blocks if isinstance(b, kind)]


def write_lines(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    return path


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments, status=0):
    """Run the command line in this process, and check its exit status unless that is None."""
    from exporter.cli import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    assert status in (code, None), out.getvalue() + err.getvalue()
    return Ran(code, out.getvalue(), err.getvalue())


def tree(root, *left_out, times=False):
    """Every file below `root` with its bytes, but for the cache and the top-level names `left_out`."""
    files = (p for p in sorted(root.rglob("*")) if p.is_file())
    return {
        p.relative_to(root).as_posix(): (p.read_bytes(), os.stat(p).st_mtime_ns) if times else p.read_bytes()
        for p in files
        if p.relative_to(root).parts[0] not in (".cache", ".git", *left_out)
    }
