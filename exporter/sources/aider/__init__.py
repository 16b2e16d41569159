"""Aider: a Markdown log in each project, with one conversation for each start."""

import os
from collections.abc import Iterable
from pathlib import Path

from exporter.sources.aider import discovery, runs
from exporter.sources.common.base import Item, ProjectFolder, Source
from exporter.sources.common.home import Home, Scan
from exporter.sources.common.walk import DEPTH


class Aider(Source):
    key = runs.SOURCE_KEY
    name = "Aider"
    version = 2
    note = (
        f"Aider keeps its history in each project. The home is searched {DEPTH} folders deep (on macOS not Desktop, "
        "Documents or Downloads), and so are other agents' projects. Name other places under [folders] in site.toml."
    )
    owns_locations = False
    discover = staticmethod(discovery.discover)
    parse = staticmethod(runs.parse)

    def locations(self, home: Home) -> Iterable[Path]:
        named = home.expand(home.variables.get(discovery.VARIABLE, ""))
        usual = [home.path / discovery.SETTINGS_FOLDER, home.path / discovery.HISTORY]
        return [*usual, named] if os.path.isabs(named) else usual

    def discover_in_project(self, folder: ProjectFolder, scan: Scan) -> Iterable[Item]:
        return discovery.in_folder(folder.path, folder.cwd, discovery.history_names(scan), scan)


SOURCE = Aider()
