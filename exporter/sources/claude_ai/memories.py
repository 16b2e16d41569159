"""What Claude remembers, and each project's instructions and documents. The account's own fields stay behind."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from exporter.sources.common.accounts.bundle import Bundle
from exporter.sources.common.accounts.elements import CutShortError, elements
from exporter.sources.common.accounts.members import DOWNLOAD_AGAIN
from exporter.sources.common.accounts.source import file_name
from exporter.sources.common.base import Item
from exporter.sources.common.jsonl import loads
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp

MARK = "remembered"
_FOLDER = "elsewhere/claude-ai"
_PROJECTS = re.compile(r"(?:^|[/\\])projects(?:[^a-z/\\][^/\\]*|[/\\][^/\\]+)?\.json$")
_MEMORIES = re.compile(r"(?:^|[/\\])memories(?:[^a-z/\\][^/\\]*|[/\\][^/\\]+)?\.json$")


def discover(bundle: Bundle, notes: Notes, times: list[str | None]) -> tuple[dict[str, str], list[Item]]:
    """The projects' names by id, and an item for each text. `times` are those of the export's conversations."""
    names: dict[str, str] = {}
    items: dict[str, Item] = {}

    def add(path: str, text: str, project: str | None = None) -> None:
        if text.strip():
            data, label = text.encode(), f"{_FOLDER}/{path}"
            facts = {MARK: True, "project": "" if project is None else names.get(project) or project}
            items[label] = Item(label, (), facts, hashlib.sha256(data).hexdigest(), data)

    for project in _objects(bundle, _PROJECTS, notes):
        if id := notes.text(project, "uuid"):
            names[id], folder = notes.text(project, "name"), f"projects/{file_name(id)}"
            add(f"{folder}/instructions.md", notes.text(project, "prompt_template"), id)
            add(f"{folder}/description.md", notes.text(project, "description"), id)
            times = [*times, timestamp(project.get("updated_at"))]
            taken: Counter[str] = Counter()
            for doc in notes.mappings(project, "docs"):
                name = file_name(notes.text(doc, "filename"))
                taken[name] += 1
                add(f"{folder}/docs{taken[name] if taken[name] > 1 else ''}/{name}", notes.text(doc, "content"), id)
    for account in _objects(bundle, _MEMORIES, notes):
        owner = hashlib.sha256(notes.text(account, "account_uuid").encode()).hexdigest()[:8]
        add(f"account-{owner}/memory.md", notes.text(account, "conversations_memory"))
        by_project = notes.mapping(account, "project_memories")
        for id in by_project:
            add(f"projects/{file_name(id)}/memory.md", notes.text(by_project, id), id)
    as_of = max(filter(None, times), default="")
    return names, [replace(item, own_memory=True, as_of=as_of) for item in items.values()]


def _objects(bundle: Bundle, pattern: re.Pattern[str], notes: Notes) -> Iterator[Json]:
    for member in bundle.members:
        if pattern.search(member.path) and member.name != "conversations.json":
            notes.at(member.path)
            with notes.guard(member.path):
                try:
                    yield from (loads(data) for _, data in elements(member.chunks()))
                except (CutShortError, ValueError):
                    notes.problem("the file is cut short or damaged", DOWNLOAD_AGAIN, "corrupt")
