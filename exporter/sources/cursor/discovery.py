"""Gathers what the three stores hold under each id into one item, and works out its project."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from exporter.sources.common import editors
from exporter.sources.common.base import Item, memory_items
from exporter.sources.common.dig import dig_text
from exporter.sources.common.editors import STATE
from exporter.sources.common.home import File, Scan
from exporter.sources.common.notes import Json, Problem
from exporter.sources.common.sqlite import database_files
from exporter.sources.cursor import chats, state, transcripts


class _Traces(Struct):
    composers: list[Json] = []
    tabs: list[Json] = []
    files: list[File] = []
    cwd: str | None = None
    parent: str | None = None
    title: str | None = None
    slug: str | None = None


_All = defaultdict[str, _Traces]


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    found: _All = defaultdict(_Traces)
    folders: set[str] = set()
    for root in roots:
        yield from memory_items(scan, root, "rules/**/*.mdc", "rules/**/*.md")
        yield from _editor(root, scan, found, folders)
        _cli(root, scan, found)
    # Archived while its database is locked, a transcript would later stand beside the richer copy.
    locked = any(p.kind == "locked" and Path(p.file).parent.name == "globalStorage" for p in scan.notes.problems)
    for root in roots:
        _transcripts(root, scan, found, only_known=locked)

    by_slug = _by_slug(folders, found, scan)
    for name, one in found.items():
        cwd = one.cwd or _inherited(one, found) or by_slug.get(one.slug or "")
        places = one.composers + one.tabs
        if places or one.files:
            yield Item(
                name,
                one.files,
                {"id": name, "cwd": cwd, "parent": one.parent, "title": one.title},
                revision=" ".join(place["revision"] for place in places),
                locator={"composers": one.composers, "tabs": one.tabs},
                modified=max((place["modified"] for place in places), default=0),
            )


def _editor(user: Path, scan: Scan, found: _All, folders: set[str]) -> Iterator[Item]:
    shared, *workspaces = editors.storages(user, scan)
    cwds = {workspace.path.name: workspace.cwd for workspace in workspaces}
    folders.update(filter(None, cwds.values()))
    listed: dict[str, str] = {}
    for workspace in workspaces:
        database = workspace.path / STATE
        index = editors.recall_state(scan, "workspace", database, state.workspace_index) or {}
        # A workspace that lists a conversation beats one that only has it open.
        listed.update(dict.fromkeys(index.get("listed", ()), workspace.path.name))
        listed.update({name: workspace.path.name for name in index.get("open", ()) if name not in listed})
        for place in state.TABS.located(index.get("tabs"), database, scan):
            found[place["id"]].tabs.append(place)
            found[place["id"]].cwd = found[place["id"]].cwd or workspace.cwd

    database = shared.path / STATE
    index = editors.recall_state(scan, "composers", database, state.global_index) or {}
    where = {"user": str(user), "label": scan.home.label(user)}
    for name, entry in index.get("composers", {}).items():
        if entry.get("unknown"):
            cause = f"the conversation {name} is in an unknown layout"
            scan.notes.add(Problem(str(database), None, cause, "Update convexport.", "unknown version"))
            continue
        one = found[name]
        workspace_id = entry["workspace"] if cwds.get(entry["workspace"]) else listed.get(name, entry["workspace"])
        one.composers.append(entry | where | {"workspace": workspace_id})
        one.cwd = entry["cwd"] or cwds.get(workspace_id) or one.cwd
        one.parent, one.title = entry["parent"] or one.parent, entry["title"] or one.title
    if index.get("rules"):
        key = f"rules:{scan.home.label(database)}"
        yield Item(key, facts={"rules": True}, revision=index["rules"], locator={"rules": where}, own_memory=True)


def _cli(root: Path, scan: Scan, found: _All) -> None:
    for group in (*scan.folders(root / "chats"), root / "acp-sessions"):
        for folder in scan.folders(group):
            store = folder / chats.STORE
            readable = editors.recall_state(scan, "chat", store, chats.has_messages)
            cwd = editors.recall_file(scan, "cwd", folder / chats.META, lambda meta: dig_text(meta, "cwd"))
            one = found[folder.name]
            one.cwd = one.cwd or cwd or None
            if readable:
                one.files += database_files(scan, store) + scan.named(folder, chats.META)


def _transcripts(root: Path, scan: Scan, found: _All, only_known: bool) -> None:
    for project in scan.folders(root / "projects"):
        for file in scan.files(project / transcripts.FOLDER, (".jsonl", ".txt"), depth=4):
            path = Path(file.path)
            if only_known and path.stem not in found:
                continue
            one = found[path.stem]
            one.files.append(file)
            one.slug = transcripts.slug(project.name)
            if path.parent.name == "subagents" and path.parents[1].name != transcripts.FOLDER:
                one.parent = one.parent or path.parents[1].name


def _by_slug(folders: set[str], found: _All, scan: Scan) -> dict[str, str | None]:
    """The folder behind each slug: the one known folder that has it, else one that its transcripts mention."""
    known: dict[str, str | None] = {}
    for folder in folders.union(one.cwd for one in found.values() if one.cwd):
        slug = transcripts.slug(folder)
        known[slug] = None if slug in known else folder
    for one in found.values():
        for file in one.files:
            if one.slug and not known.get(one.slug) and transcripts.is_transcript(file.label):
                known[one.slug] = scan.recall("folder", file, partial(transcripts.folder_named, wanted=one.slug))
    return known


def _inherited(one: _Traces, found: _All) -> str | None:
    seen = set()
    while not one.cwd and one.parent and one.parent in found and one.parent not in seen:
        seen.add(one.parent)
        one = found[one.parent]
    return one.cwd
