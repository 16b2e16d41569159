"""Groups the files under `projects/` into sessions, sub-agents and memories."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from exporter.sources.claude_code import forks, names
from exporter.sources.claude_code.peek import Peek, holds, peek, pieces
from exporter.sources.common.base import Item, Part, memory_items
from exporter.sources.common.builder import digest
from exporter.sources.common.home import File, Scan
from exporter.sources.common.notes import Json

_ROOT_MARKS = ("projects", "settings.json", "history.jsonl", ".credentials.json", "CLAUDE.md")
_NOT_SESSIONS = ("journal.jsonl", "history.jsonl")
_OUTPUT_NAME = re.compile(rb"tool-results(?:/|\\\\)([\w.-]{1,200}\.(?:txt|json))")


def discover(roots: list[Path], scan: Scan) -> Iterator[Item]:
    listing = _Listing(scan)
    folders: dict[str, Path] = {}
    for root in roots:
        is_root = root.name == ".claude" or any(os.path.exists(root / mark) for mark in _ROOT_MARKS)
        projects = root / "projects" if is_root else root
        folders.setdefault(os.path.realpath(projects), projects)
    for projects in folders.values():
        if projects.name == "projects":
            yield from memory_items(scan, projects.parent, "CLAUDE.md", "rules/**/*.md")
        for project in (projects, *scan.folders(projects)):
            cwd = listing.add_transcripts(project)
            listing.add_session_folders(project)
            yield from memory_items(scan, project, "memory/**/*.md", cwd=cwd)
    yield from listing.items()


def outputs_of_agent(item: Item) -> list[Part]:
    """The large outputs that a sub-agent names. They lie in one folder with its parent's and its siblings'."""
    if not item.locator:
        return []
    named = {name.decode() for file in item.files for piece in pieces(file) for name in _OUTPUT_NAME.findall(piece)}
    candidates = ((os.path.join(folder, name), f"{label}/{name}") for folder, label in item.locator for name in named)
    return [
        Part.of_file(File(path, label, 0, 0))
        for path, label in sorted(candidates)
        if os.path.isfile(path) and not os.path.islink(path)
    ]


class _Listing:
    """By native id across all folders, since entering a worktree leaves a session's files in two of them."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.sessions: dict[str, list[File]] = {}
        self.side_files: dict[str, list[File]] = {}
        self.summaries: dict[str, dict[str, str]] = {}
        self.output_folders: dict[str, list[tuple[str, str]]] = {}
        self.agents: dict[str, tuple[str, list[File]]] = {}
        self.recorded_ids: dict[str, set[str]] = {}
        self.stems: dict[str, str] = {}
        """The stem of the first file whose records carry a session id. The two can differ."""
        self.families: dict[str, set[str]] = {}
        """The sessions whose files open with a uuid."""

    def add_transcripts(self, project: Path) -> str | None:
        """Returns the working directory that the folder stands for."""
        files = {file.name: file for file in self.scan.files(project, (".jsonl", names.META_SUFFIX))}
        transcripts: list[tuple[str, File, Peek]] = []
        for name, file in files.items():
            if name.endswith(".jsonl") and name not in _NOT_SESSIONS:
                transcripts.append((name.removesuffix(".jsonl"), file, peek(self.scan, file)))
        summaries = {leaf: text for _, _, seen in transcripts for leaf, text in seen.summaries.items()}
        question = digest(sorted(summaries))
        for stem, file, seen in transcripts:
            if stem.startswith(names.AGENT_PREFIX):
                self._add_agent(seen.session, file, files.get(stem + names.META_SUFFIX))
                continue
            self.sessions.setdefault(stem, []).append(file)
            if seen.opening:
                self.families.setdefault(seen.opening, set()).add(stem)
            self.stems.setdefault(seen.session, stem)
            self.recorded_ids.setdefault(stem, {stem}).add(seen.session)
            if summaries and (leaves := holds(self.scan, file, summaries, question)):
                self.summaries.setdefault(stem, {}).update({leaf: summaries[leaf] for leaf in leaves})
        cwds = [seen.cwd for _, _, seen in transcripts if seen.cwd]
        # A session that moved here with a worktree started somewhere else.
        own = (cwd for cwd in cwds if re.sub("[^A-Za-z0-9]", "-", cwd)[:200] == project.name[:200])
        return next(own, cwds[0] if cwds else None)

    def add_session_folders(self, project: Path) -> None:
        for folder in self.scan.folders(project):
            session, outputs = folder.name, folder / names.OUTPUTS
            side_files = self.side_files.setdefault(session, [])
            side_files += self.scan.named(folder, names.TITLE_FILE)
            if os.path.isdir(outputs) and not os.path.islink(outputs):
                found = self.scan.files(outputs, names.OUTPUT_SUFFIXES)
                side_files += (file for file in found if not os.path.islink(file.path))
                self.output_folders.setdefault(session, []).append((str(outputs), self.scan.home.label(outputs)))
            files = {f.path: f for f in self.scan.files(folder / "subagents", (".jsonl", names.META_SUFFIX), depth=4)}
            for path, file in files.items():
                if file.name.startswith(names.AGENT_PREFIX) and path.endswith(".jsonl"):
                    self._add_agent(session, file, files.get(path.removesuffix(".jsonl") + names.META_SUFFIX))

    def items(self) -> Iterator[Item]:
        agents: dict[str, list[str]] = {}
        for native_id, (session, _) in self.agents.items():
            agents.setdefault(session, []).append(native_id)
        origins: dict[str, Json] = {}
        for family in self.families.values():
            if len(family) > 1:
                origins |= forks.origins(self.scan, {session: self.sessions[session] for session in sorted(family)})
        for session, files in self.sessions.items():
            facts: Json = {"agents": sorted(agent for id in self.recorded_ids[session] for agent in agents.get(id, ()))}
            if session in self.summaries:
                facts["summaries"] = self.summaries[session]
            if session in origins:
                facts[forks.FACT] = origins[session]
            yield Item(session, files + self.side_files.get(session, []), facts)
        for native_id, (session, files) in self.agents.items():
            parent = session if session in self.sessions or not session else self.stems.get(session, session)
            yield Item(
                native_id, files, {"session": session, "parent": parent}, locator=self.output_folders.get(session)
            )

    def _add_agent(self, session: str, file: File, meta: File | None) -> None:
        native_id = names.agent_native_id(session, file.name.removesuffix(".jsonl"))
        self.agents.setdefault(native_id, (session, []))[1].extend(filter(None, (file, meta)))
