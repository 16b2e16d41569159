"""The pages that make the archive's git repository a place to read: one README at its top, and one for each project.

They are a pure function of the Markdown and the time zone, so two machines may both write them.
"""

import posixpath
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from exporter import files
from exporter.activity.amounts import counted
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.hashes import short_hash
from exporter.archive.markdown.syntax import label
from exporter.archive.names import folder_name
from exporter.archive.results import keep, kept

NAME = "README.md"
_MARK = "<!-- Written by convexport at each build. Delete this line to keep the file as your own. -->"
_INTRODUCTION = """# Conversations

The history of AI coding agents, kept by convexport. Each conversation is a Markdown file, under its project and its
agent. `convexport build` adds what is new and writes a searchable site, and `rg WORD conversations/` finds a word."""

Team = tuple[Entry, list[Entry]]


def write_indexes(root: Path, entries: list[Entry]) -> None:
    """Never over a file of the user's. An index with nothing left to list goes."""
    teams: defaultdict[str, list[Team]] = defaultdict(list)
    for entry, below in with_descendants(entries):
        teams[f"conversations/{folder_name(entry.project)}/{NAME}"].append((entry, below))
    for file in root.glob(f"conversations/*/{NAME}"):
        if file.relative_to(root).as_posix() not in teams and is_generated(file):
            files.remove(file, root / "conversations")
    _write(root / NAME, _top(teams, [entry for entry in entries if entry.kind == "memory"]))

    before, after = kept(root, "indexes", dict[str, str]), {}
    for path, listed in teams.items():
        made_from = [(one.content_hash, one.paths[0], one.day) for entry, below in listed for one in (entry, *below)]
        if before.get(path) != _stamp(root / path, made_from):
            _write(root / path, _project(posixpath.dirname(path), listed))
        after[path] = _stamp(root / path, made_from)
    keep(root, "indexes", dict[str, str], after)


def _write(file: Path, text: str) -> None:
    if not file.parent.is_symlink() and not file.is_symlink() and (not file.exists() or is_generated(file)):
        files.write_if_changed(file, f"{_MARK}\n\n{text}\n".encode(errors="replace"))


def _stamp(file: Path, made_from: object) -> str:
    """Changes with the file, and with what it lists."""
    status = file.stat() if file.exists() else None
    return short_hash(ascii((made_from, status and (status.st_size, status.st_mtime_ns))).encode())


def is_index_path(path: str) -> bool:
    return path == NAME or (path.startswith("conversations/") and path.split("/")[2:] == [NAME])


def is_generated(file: Path) -> bool:
    return file.is_file() and not file.parent.is_symlink() and holds_mark(file.read_bytes())


def holds_mark(data: bytes) -> bool:
    return _MARK.encode() in data[:500]


def _top(teams: dict[str, list[Team]], memories: list[Entry]) -> str:
    rows = []
    for path, listed in teams.items():
        entries = [entry for entry, _ in listed]
        days = sorted(day for entry in entries for day in entry.talk_days) or [""]
        sources = ", ".join(sorted({entry.source for entry in entries}))
        rows.append([_link(entries[0].project, path), f"{len(entries):,}", days[0], days[-1], label(sources)])
    parts = [_INTRODUCTION, _table(["Project", "Conversations", "From", "To", "Agents"], rows) if rows else ""]
    if memories:
        memories = sorted(memories, key=lambda memory: memory.paths[0])
        rows = [
            [_link(m.title, m.paths[0]), label(m.project), label(m.source), label(m.machine or "")] for m in memories
        ]
        parts += ["## Memory files", _table(["File", "Project", "Agent", "Machine"], rows)]
    return "\n\n".join(filter(None, parts))


def _project(folder: str, listed: list[Team]) -> str:
    rows = []
    for entry, below in listed:
        title = _link(entry.title, posixpath.relpath(entry.paths[0], folder))
        rows.append([entry.day, title, label(entry.git_branch or ""), _facts(entry, below)])
    table = _table(["Date", "Conversation", "Branch", "What came of it"], rows)
    return f"# {label(listed[0][0].project)}\n\n[All projects](../../{NAME})\n\n{table}"


def _facts(entry: Entry, below: list[Entry]) -> str:
    team = [entry, *below]
    counts = {
        "file": len({edit.path for one in team for edit in one.edits}),
        "commit": len({commit.hash for one in team for commit in one.commits}),
        "plan": len({plan.fingerprint for plan in entry.plans}),
        "sub-agent": len(below),
    }
    opened = dict.fromkeys(f"[#{pr.number}]({pr.url})" for one in team for pr in one.pull_requests)
    return ", ".join([*(counted(count, noun) for noun, count in counts.items() if count), *opened])


def _link(text: str, path: str) -> str:
    """Obsidian and GitHub both read letters of any script in a link, and both need spaces and signs encoded."""
    target = "".join(letter if letter.isalnum() else quote(letter, errors="replace") for letter in path)
    return f"[{label(text.replace('`', '')) or 'Untitled'}]({target})"


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
