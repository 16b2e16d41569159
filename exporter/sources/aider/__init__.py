"""Aider: a Markdown log in each project, with one conversation for each start."""

import os
from collections.abc import Iterable
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.aider import discovery, runs
from exporter.sources.common.base import Item, ProjectFolder, Snapshot, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.notes import Notes
from exporter.sources.common.walk import DEPTH


class Aider(Source):
    key = runs.SOURCE_KEY
    name = "Aider"
    note = (
        f"Aider keeps its history in each project. The home is searched {DEPTH} folders deep (on macOS not Desktop, "
        "Documents or Downloads), and so are other agents' projects. Name other places under [folders] in site.toml."
    )
    owns_locations = False

    def locations(self, home: Home) -> Iterable[Path]:
        named = home.expand(home.variables.get(discovery.VARIABLE, ""))
        return [home.path / discovery.SETTINGS_FOLDER, home.path / discovery.HISTORY, *[named] * os.path.isabs(named)]

    def discover(self, roots: list[Path], scan: Scan) -> Iterable[Item]:
        return discovery.discover(roots, scan)

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        return discovery.in_folder(folder.path, folder.cwd, discovery.history_names(scan), scan)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return runs.parse(snapshot, notes)


SOURCE = Aider()
