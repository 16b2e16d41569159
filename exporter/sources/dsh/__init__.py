"""DeepSeek Harness: a folder for each session, with one complete log for each format that it was opened in."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation
from exporter.sources.common.base import Item, Part, Snapshot, Source, memory_items
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import unpacked
from exporter.sources.common.notes import Notes
from exporter.sources.dsh import database, layout, log

_OBJECT = re.compile(rb'"sha256:([0-9a-f]{64})"')


class DeepSeekHarness(Source):
    key = layout.SOURCE_KEY
    name = "DeepSeek Harness"
    version = 3
    note = "Of a session that `convexport export dsh` wrote, only what was said in DSH afterwards is archived."
    shared_memories = ("AGENTS.md", "CLAUDE.md")

    def locations(self, home: Home) -> Iterable[Path]:
        folder = layout.dsh_home(home)
        root = None if home.confined else layout.configured_store(folder)[0]
        usual = root in (None, folder / layout.OWN_ROOT, folder / layout.IMPORTED_ROOT)
        databases = layout.configured_databases(folder)
        allowed = [
            path for path in databases if not home.confined or path.resolve().is_relative_to(home.path.resolve())
        ]
        return [folder, *allowed] if usual or not root else [folder, root, *allowed]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        usual = layout.dsh_home(scan.home)
        for path in dict.fromkeys(path for root in roots for path in _databases(root, scan)):
            for place, entry in database.sessions(path, scan):
                locator = (str(scan.home.path), [str(usual)], place)
                yield Item(place["label"], revision=entry["revision"], locator=locator, modified=entry["modified"])
        for root in roots:
            stores = [root / name for name in (layout.OWN_ROOT, layout.IMPORTED_ROOT)]
            is_home = root == usual or any(folder in stores for folder in scan.folders(root))
            if is_home:
                yield from memory_items(scan, root, "AGENTS.md")
            homes = [str(folder) for folder in ([root] if is_home else [root.parent, usual])]
            for store in stores if is_home else [root]:
                for session in (inner for project in scan.folders(store) for inner in scan.folders(project)):
                    logs = [file for file in scan.files(session) if layout.generation(file.name) is not None]
                    if logs and not (session.name.startswith(layout.EXPORTED) and _is_untouched(logs, scan)):
                        yield Item(session.name, logs, locator=(str(scan.home.path), homes))

    def snapshot(self, item: Item) -> Snapshot:
        """With the pictures that the logs name, out of the store that all sessions share."""
        parts, digests = [Part.of_file(file) for file in item.files], set[str]()
        parts += map(database.log_part, item.locator[2:])
        scan = Scan(Home(Path(item.locator[0])), Notes())
        for part in parts:
            with scan.notes.guard(), unpacked(part) as stream:  # parsing reports the damage
                tail = b""
                while chunk := stream.read1(1 << 20):  # type: ignore[attr-defined]
                    digests.update(map(bytes.decode, _OBJECT.findall(tail + chunk)))
                    tail = (tail + chunk[-80:])[-80:]
        for digest in sorted(digests):
            paths = (Path(home, "attachments/v1/objects", digest[:2], digest) for home in item.locator[1])
            if file := next(filter(None, map(scan.file, paths)), None):
                parts.append(Part.of_file(file))
        return Snapshot(parts)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterable[Conversation]:
        return log.parse(snapshot.parts, notes)


def _databases(root: Path, scan: Scan) -> list[Path]:
    return [root] if os.path.isfile(root) else [Path(file.path) for file in scan.files(root, (".db", ".sqlite"))]


def _is_untouched(logs: list[File], scan: Scan) -> bool:
    def compute() -> bool:
        notes = Notes()
        with notes.guard():
            return not any(log.parse([*map(Part.of_file, logs)], notes)) and not notes.problems
        return False

    return scan.remember(f"untouched:{logs[0].path}", logs, compute)


SOURCE = DeepSeekHarness()
