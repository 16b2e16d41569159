"""What each source holds and what keeps it from being read. Writes nothing."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from exporter import parallel
from exporter.archive.folder import ArchiveFolder
from exporter.archive.location import MARK
from exporter.ingest.build_cache import BuildCache
from exporter.ingest.discovery import Discovery, Found
from exporter.model import Conversation
from exporter.sources import registry
from exporter.sources.common import steps
from exporter.sources.common.base import Source
from exporter.sources.common.home import Home
from exporter.sources.common.notes import Notes, Problem

_ADVICE = {
    "not installed": "If its history lies elsewhere, name the folder under [folders] in site.toml.",
    "no history": "Its folder is there, with no conversation in it yet.",
    "import only": "Ask the service for an export of your data, then run `convexport build --import PATH`.",
}


class Place(Struct):
    path: str
    exists: bool


class Diagnosis(Struct):
    source: str
    name: str
    status: str
    """`ok`, `not installed`, `no history`, `import only`, or the class of the failure that left nothing to read."""
    advice: str
    note: str
    looked_in: list[Place]
    conversations: int
    memories: int
    problems: list[Problem]
    unknown_kinds: dict[str, int]


class _Reading(Struct):
    conversations: set[str] = set()
    memories: int = 0
    problems: list[Problem] = []
    unknown_kinds: dict[str, int] = {}


def diagnose(homes: list[Home], root: Path, progress: parallel.Progress) -> list[Diagnosis]:
    archive = ArchiveFolder(root) if (root / MARK).exists() else None
    remembered = BuildCache.read(archive).remembered if archive else {}
    discovery = Discovery(registry.named(()), homes, archive.settings.folders if archive else {}, remembered)
    readings: dict[str, list[_Reading]] = defaultdict(list)
    found = discovery.in_homes()
    for done, (each, read) in enumerate(zip(found, parallel.run(_read, None, found, parallel.cores()), strict=True), 1):
        readings[each.source].append(read)
        progress("Reading", done, len(found))
    return [_diagnosis(source, discovery, readings[source.key]) for source in discovery.sources]


def _diagnosis(source: Source, discovery: Discovery, own: list[_Reading]) -> Diagnosis:
    places, conversations = discovery.looked_in[source.key], len({id for read in own for id in read.conversations})
    problems = list(dict.fromkeys([*discovery.notes[source.key].problems, *(p for r in own for p in r.problems)]))
    absent = "no history" if discovery.existing[source.key] else "not installed" if places else "import only"
    status = "ok" if conversations else problems[0].kind if problems else absent
    advice = _ADVICE.get(status, "" if conversations or not problems else problems[0].advice)
    looked_in = [Place(str(place), os.path.exists(place)) for place in places]
    memories, unknown = sum(r.memories for r in own), dict(sum((Counter(r.unknown_kinds) for r in own), Counter[str]()))
    return Diagnosis(
        source.key, source.name, status, advice, source.note, looked_in, conversations, memories, problems, unknown
    )


def _read(context: None, found: Found) -> _Reading:
    source, notes, read = registry.all_sources()[found.source], Notes(), _Reading()
    for document in steps.read_item(source, found.item, notes):
        if isinstance(document, Conversation):
            read.conversations.add(document.id)
        else:
            read.memories += 1
    paths = {file.label: file.path for file in found.item.files}
    read.problems = [replace(problem, file=paths.get(problem.file, problem.file)) for problem in notes.problems[:5]]
    read.unknown_kinds = dict(notes.unknown_kinds)
    return read
