"""Which conversations and memories the arguments of `publish` choose."""

from collections.abc import Collection

from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.errors import ConvexportError
from exporter.model import GLOBAL_PROJECT, conversation_id
from exporter.projects.rules import matches
from exporter.share.gate import Gate
from exporter.sources.registry import all_sources


class Choice(Struct):
    entries: list[Entry]
    withdrawn: list[str]
    """The ids and projects that were named, but have been forgotten or excluded."""


def choose(gate: Gate, projects: list[str], ids: list[str], published: Collection[str]) -> Choice:
    """Conversations come with their sub-agents, and projects with their memories.

    With no choice, all but the global memories are chosen. `published` holds the ids that the folder is known to show.
    A name that has left the archive is no error, so that the command that published it also takes it down.
    """
    chosen: set[str] = set()
    withdrawn = []
    for name in ids:
        try:
            chosen.add(gate.find(name).id)
        except ConvexportError:
            if not _is_withdrawn(gate, name, published):
                raise
            withdrawn.append(name)
    for name in projects:
        try:
            project = gate.project_named(name)
            chosen.update(entry.id for entry in gate.by_id.values() if entry.project == project)
        except ConvexportError:
            if not _is_withdrawn_project(gate, name):
                raise
            withdrawn.append(name)
    if not (projects or ids):
        chosen = {entry.id for entry in gate.by_id.values() if entry.project != GLOBAL_PROJECT}
    chosen = gate.with_sub_agents(chosen)
    return Choice([entry for entry in gate.entries if entry.id in chosen], withdrawn)


def _is_withdrawn(gate: Gate, name: str, published: Collection[str]) -> bool:
    if any(entry.id.startswith(name) or entry.native_id.startswith(name) for entry in gate.by_id.values()):
        return False  # it fits several
    gone = {*gate.archive.forgotten(), *published}.difference(gate.by_id)
    if not gone.isdisjoint(conversation_id(source, name) for source in all_sources()):
        return True
    refused = [id for entry in gate.refused for id in (entry.id, entry.native_id)]
    excluded = tuple(gate.archive.settings.exclude.conversations)
    return name.startswith(excluded) or any(id.startswith(name) for id in (*gone, *refused))


def _is_withdrawn_project(gate: Gate, name: str) -> bool:
    if any(entry.project.endswith(f"/{name}") for entry in gate.by_id.values()):
        return False  # it fits several
    refused = any(name == entry.project or entry.project.endswith(f"/{name}") for entry in gate.refused)
    return refused or matches(gate.archive.settings.exclude.projects, name, None, None)
