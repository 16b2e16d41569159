"""The pages of one conversation or memory."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from exporter.activity.derived import derive
from exporter.activity.talk import story
from exporter.archive.entry import Entry
from exporter.archive.family import Family, Relative
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import caption, message_of
from exporter.archive.reading import Reading
from exporter.archive.results import key_of
from exporter.archive.summary import summarize
from exporter.model import Conversation, Memory
from exporter.search.chunks import LongOutput
from exporter.site.assets import Assets, Link
from exporter.site.inventory import File
from exporter.site.labels import Labels
from exporter.site.outcome import outcome_of
from exporter.site.pages import Page, page_name
from exporter.site.steps import Panels
from exporter.site.templates import Templates
from exporter.site.theme import Theme
from exporter.site.turns import PageLayout, prompts

_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)
_TOTALS = ("updated", "message_count", "prompt_count", "git_branch", "models", "usage")

Values = dict[str, Any]
"""For a template."""


class Frame(Struct):
    """All that the pages of one stretch show besides its messages."""

    shared: Values
    opening: Values | None
    closing: Values | None
    """For the conversation's first page and its last. The others lack totals, so growth leaves them alone."""


def page_path(id: str, number: int) -> str:
    return f"conversations/{page_name(id, number)}"


def single_page(
    archive: ArchiveFolder, document: Conversation | Memory, images: bool = False, only_talk: bool = False
) -> bytes:
    """One page that needs no other file. Images and attachments are left out unless asked for."""
    theme, entry = Theme.of(archive), summarize(document, archive.settings)
    templates = Templates.of(theme, key_of(theme.fingerprint(), theme.settings))
    link = Assets(archive.root).embed if images else lambda path: None
    return DocumentPages(templates, Labels.of([entry]), entry, Family()).alone(document, link, only_talk)


class DocumentPages:
    def __init__(self, templates: Templates, labels: Labels, entry: Entry, family: Family) -> None:
        self._templates, self._labels, self._entry, self._family = templates, labels, entry, family

    def memory(self, memory: Memory) -> File:
        values = self._shared()
        return f"memories/{memory.id}.html", (values, memory), partial(self._memory, memory, values)

    def frame(self, reading: Reading, is_first: bool, is_last: bool) -> Frame:
        head = reading.with_messages_for_notes() if is_first else reading.head
        assert isinstance(head, Conversation)
        return Frame(
            self._shared(), self._opening(head) if is_first else None, self._closing(head) if is_last else None
        )

    def page(
        self,
        page: Page,
        frame: Frame,
        link: Callable[[str], Link | None],
        outputs: dict[str, LongOutput],
        other_children: list[Relative] | None,
    ) -> bytes:
        """`outputs` is as in `StretchText`. `other_children` is None unless the page is the last of its stretch."""
        id, number = self._entry.id, page.number
        closing = frame.closing if other_children is not None else None
        links = {path: link(path) for path in page.assets()}
        layout = PageLayout(Panels(self._templates.settings.highlight_lines, outputs, id), links, page.children)
        turns = layout.turns(page.messages, page.start, page.done, page.told, frame.shared.get("only_talk", False))
        values = frame.shared | {
            "number": number,
            "start": page.start,
            "paged": number > 1 or not closing,
            "previous": page_name(id, number - 1) if number > 1 else "",
            "next": "" if closing else page_name(id, number + 1),
            "prompts": page.prompts,
            "turns": turns,
        }
        if frame.opening and number == 1:
            values |= frame.opening
        if closing:
            values |= closing | {"other_children": other_children}
        return self._templates.render("conversation.html", **values)

    def alone(self, document: Conversation | Memory, link: Callable[[str], Link | None], only_talk: bool) -> bytes:
        shared = self._shared() | {"alone": True, "resume": "", "markdown": "", "only_talk": only_talk}
        if isinstance(document, Memory):
            return self._memory(document, shared)
        derived = derive(document)
        told = story(derived.said, derived.done)
        page = Page(1, 0, document.messages, derived.done, told, prompts(document.messages, 0, told))
        return self.page(page, Frame(shared, self._opening(document), self._closing(document)), link, {}, [])

    def _shared(self) -> Values:
        """What stays the same while a conversation grows."""
        entry, repository = self._entry, self._templates.settings.repository.rstrip("/")
        linked = entry.paths and re.match("https?://", repository)
        return {
            **{
                name: getattr(entry, name) for name in ("id", "title", "project", "source", "cwd", "started", "machine")
            },
            "source_name": self._labels.source(entry.source),
            "resume": self._labels.resume(entry),
            "markdown": f"{repository}/{quote(entry.paths[0])}" if linked else "",
            "is_sub_agent": bool(entry.parent),
            "parent": self._family.parent,
            "forked_from": self._family.forked_from,
            "plan_made_in": self._family.plan_made_in,
            "plan_carried_out_in": self._family.plan_carried_out_in,
            "memories": self._family.memories,
        }

    def _opening(self, document: Conversation) -> Values:
        notes = [(caption(note, document), message_of(note, document), note.text) for note in document.notes]
        return {"outcome": outcome_of(self._entry, self._family), "tags": document.tags, "notes": notes}

    def _closing(self, document: Conversation) -> Values:
        details = {name: text for name, text in document.details.items() if name not in ("plan_from", "pull_requests")}
        totals = {name: getattr(self._entry, name) for name in _TOTALS}
        return {"totals": totals | {"details": details}, "forks": self._family.forks}

    def _memory(self, memory: Memory, values: Values) -> bytes:
        found = _FRONT_MATTER.match(memory.text)
        header, text = (found[1], memory.text[found.end() :]) if found else ("", memory.text)
        folder = posixpath.dirname("/" + memory.origin)
        pages = {posixpath.relpath("/" + origin, folder): f"{id}.html" for origin, id in values["memories"].items()}
        return self._templates.render(
            "memory.html", header=header, text=text, origin=memory.origin, pages=pages, **values
        )
