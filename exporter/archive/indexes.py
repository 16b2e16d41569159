"""The pages that make the archive's git repository a place to read: one at its top, and one for each project.

They are a pure function of the Markdown and the time zone, so two machines may both write them.
"""

import posixpath
import re
from collections import defaultdict
from pathlib import Path

from exporter import files
from exporter.activity.amounts import counted
from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.hashes import short_hash
from exporter.archive.markdown.syntax import label, link
from exporter.archive.names import folder_name
from exporter.archive.results import keep, kept

NAME = "README.md"
_MEMORIES = "README.memories.md"
_PATH = re.compile(r"(conversations/[^/]+/)?README(\.memories)?(\.\d{3,})?\.md")
_ROWS = 150
"""A further page has this many rows, and a first page under twice as many. GitHub cuts a README off at 500 KiB."""
_MARK = "<!-- Written by convexport at each build. Delete this line to keep the file as your own. -->"
_INTRODUCTION = """# Conversations

The history of AI coding agents, kept by convexport. `talk/` has what was said in each conversation, and
`conversations/` has the full record. `convexport build` adds what is new and writes a searchable site.

```
rg WORD talk/            # in prompts, replies and notes
rg WORD conversations/   # in commands and their output too
```"""

Team = tuple[Entry, list[Entry]]


def write_indexes(root: Path, entries: list[Entry]) -> None:
    """Never over a file of the user's. An index with nothing left to list goes."""
    teams: defaultdict[str, list[Team]] = defaultdict(list)
    for entry, below in with_descendants(entries):
        teams[f"conversations/{folder_name(entry.project)}/{NAME}"].append((entry, below))
    memories = sorted((entry for entry in entries if entry.kind == "memory"), key=lambda memory: memory.paths[0])
    pages = _top(teams, memories) | _memories(memories)
    for path, text in pages.items():
        _write(root / path, text)

    before, after, wanted = kept(root, "indexes", dict[str, str]), {}, set(pages)
    for path, listed in teams.items():
        paths = _page_paths(path, len(listed))
        wanted.update(paths)
        made_from = [(one.content_hash, one.paths[0], one.day) for entry, below in listed for one in (entry, *below)]
        if before.get(path) != _stamp(root, paths, made_from):
            for page, text in _project(path, listed).items():
                _write(root / page, text)
        after[path] = _stamp(root, paths, made_from)
    keep(root, "indexes", dict[str, str], after)

    for folder in ("", "conversations/*/"):
        for file in root.glob(f"{folder}README*.md"):
            path = file.relative_to(root).as_posix()
            if path not in wanted and is_index_path(path) and is_generated(file):
                files.remove(file, root)


def _write(file: Path, text: str) -> None:
    if not file.parent.is_symlink() and not file.is_symlink() and (not file.exists() or is_generated(file)):
        files.write_if_changed(file, f"{_MARK}\n\n{text}\n".encode(errors="replace"))


def _stamp(root: Path, paths: list[str], made_from: object) -> str:
    """Changes with the files, and with what they list."""
    statuses = [(root / path).stat() for path in paths if (root / path).exists()]
    return short_hash(ascii((made_from, [(status.st_size, status.st_mtime_ns) for status in statuses])).encode())


def is_index_path(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def is_generated(file: Path) -> bool:
    return file.is_file() and not file.parent.is_symlink() and holds_mark(file.read_bytes())


def holds_mark(data: bytes) -> bool:
    return _MARK.encode() in data[:500]


def _top(teams: dict[str, list[Team]], memories: list[Entry]) -> dict[str, str]:
    rows = []
    for path, listed in teams.items():
        entries = [entry for entry, _ in listed]
        days = sorted(day for entry in entries for day in entry.talk_days) or [""]
        sources = ", ".join(sorted({entry.source for entry in entries}))
        rows.append([link(entries[0].project, path), f"{len(entries):,}", days[0], days[-1], label(sources)])
    opening = _INTRODUCTION
    if memories:
        opening += f"\n\nIt also holds {link(counted(len(memories), 'memory file'), _MEMORIES)}."
    return _pages(NAME, opening, ["Project", "Conversations", "From", "To", "Agents"], rows)


def _memories(memories: list[Entry]) -> dict[str, str]:
    rows = []
    for memory in memories:
        file = link(memory.title, memory.paths[0])
        rows.append([file, label(memory.project), label(memory.source), label(memory.machine or "")])
    opening = f"# Memory files\n\n[All projects]({NAME})"
    return _pages(_MEMORIES, opening, ["File", "Project", "Agent", "Machine"], rows) if rows else {}


def _project(path: str, listed: list[Team]) -> dict[str, str]:
    rows, folder = [], posixpath.dirname(path)
    for entry, below in listed:
        title = link(entry.title, posixpath.relpath(entry.talk_path or entry.paths[0], folder))
        record = link("record", posixpath.relpath(entry.paths[0], folder))
        rows.append([entry.day, f"{title} ({record})", label(entry.git_branch or ""), _facts(entry, below)])
    opening = f"# {label(listed[0][0].project)}\n\n[All projects](../../{NAME})"
    return _pages(path, opening, ["Date", "Conversation", "Branch", "What came of it"], rows)


def _page_paths(first: str, rows: int) -> list[str]:
    """In the order of reading. They are numbered from the end, so that a new row changes only the first page."""
    stem = first.removesuffix(".md")
    return [first, *(f"{stem}.{number:03}.md" for number in range(rows // _ROWS - 1, 0, -1))]


def _pages(first: str, opening: str, head: list[str], rows: list[list[str]]) -> dict[str, str]:
    paths, pages = _page_paths(first, len(rows)), {}
    names, stop = [posixpath.basename(path) for path in paths], len(rows) - (len(paths) - 1) * _ROWS
    for index, path in enumerate(paths):
        listed = rows[stop - _ROWS : stop] if index else rows[:stop]
        parts = [opening, _table(head, listed) if listed else ""]
        if index + 1 < len(paths):
            parts.append(link("Next page", names[index + 1]))
        pages[path] = "\n\n".join(filter(None, parts))
        stop += _ROWS
    return pages


def _facts(entry: Entry, below: list[Entry]) -> str:
    team = [entry, *below]
    counts = {
        "file": len({edit.path for one in team for edit in one.edits}),
        "commit": len({commit.hash for one in team for commit in one.commits}),
        "plan": len({plan.fingerprint for plan in entry.plans}),
        "sub-agent": len(below),
    }
    opened = dict.fromkeys(f"[#{pr.number}]({pr.url})" for one in team for pr in one.pull_requests)
    facts = ", ".join([*(counted(count, noun) for noun, count in counts.items() if count), *opened])
    if not entry.outcome:
        return facts
    return f"{label(entry.outcome.text)} ({facts})" if facts else label(entry.outcome.text)


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
