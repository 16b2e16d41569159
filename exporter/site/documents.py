"""The pages of one conversation or memory."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

import msgspec

from exporter.activity.derived import derive
from exporter.activity.talk import story
from exporter.archive.entry import Entry, summarize
from exporter.archive.family import Family
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import caption, message_of
from exporter.model import Conversation, Memory
from exporter.search.packing import pack
from exporter.site.assets import Assets, Link
from exporter.site.inventory import File, signature
from exporter.site.labels import Labels
from exporter.site.outcome import outcome_of
from exporter.site.page_breaks import page_name
from exporter.site.pages import Overview, Page
from exporter.site.templates import Templates
from exporter.site.theme import Theme
from exporter.site.turns import PageLayout, as_prose, prompts

_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)


def page_path(id: str, number: int) -> str:
    return f"conversations/{page_name(id, number)}"


def overview_path(id: str) -> str:
    return f"conversations/{id}.js"


def single_page(
    archive: ArchiveFolder, document: Conversation | Memory, images: bool = False, only_talk: bool = False
) -> bytes:
    """One page that needs no other file. Images and attachments are left out unless asked for."""
    theme, entry = Theme.of(archive), summarize(document, [], "", 0, archive.settings)
    templates = Templates.of(theme, signature(theme.fingerprint(), theme.settings))
    link = Assets(archive.root).embed if images else lambda path: None
    return DocumentPages(templates, Labels.of([entry]), entry, Family(), link).alone(document, only_talk)


class DocumentPages:
    def __init__(
        self, templates: Templates, labels: Labels, entry: Entry, family: Family, link: Callable[[str], Link | None]
    ) -> None:
        self._templates, self._labels, self._entry, self._family, self._link = templates, labels, entry, family, link

    def memory(self, memory: Memory) -> File:
        values = self.shared()
        return f"memories/{memory.id}.html", (values, memory), partial(self._memory, memory, values)

    def files(self, conversation: Conversation, pages: list[Page], overview: Overview) -> Iterator[File]:
        """`pages` hold the first, the last, and the one with the last reply."""
        paged = len(overview.pages) > 1
        for page in pages:
            values = self._values(conversation, page, pages, overview)
            from_other_pages = [(action.outcome, action.todos) for action in page.own_actions()] if paged else None
            content = (page.messages, page.told, from_other_pages) if paged else self._entry.content_hash
            yield page_path(conversation.id, page.number), (values, content), partial(self._conversation, page, values)
        if paged:
            yield overview_path(conversation.id), overview, lambda: pack(msgspec.json.encode(overview))

    def alone(self, document: Conversation | Memory, only_talk: bool) -> bytes:
        own = {"alone": True, "resume": "", "markdown": "", "only_talk": only_talk}
        if isinstance(document, Memory):
            return self._memory(document, self.shared() | own)
        derived = derive(document)
        told = story(derived.said, derived.done)
        page = Page(1, 0, document.messages, derived.done, told, prompts(document.messages, told))
        return self._conversation(page, self._values(document, page, [page], Overview()) | own)

    def shared(self) -> dict[str, Any]:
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

    def _values(self, document: Conversation, page: Page, pages: list[Page], overview: Overview) -> dict[str, Any]:
        """Totals stand on the last page only, so that the others need not be written again."""
        number, of = page.number, pages[-1].number
        values = self.shared() | {
            "number": number,
            "start": page.start,
            "paged": of > 1,
            "previous": page_name(document.id, number - 1) if number > 1 else "",
            "next": page_name(document.id, number + 1) if number < of else "",
            "links": {path: self._link(path) for path in page.assets()},
            "children": page.children,
            "prompts": page.prompts,
            "outcome": None,
        }
        if number == 1:
            values["outcome"] = outcome_of(self._entry, self._family, [one for each in pages for one in each.told])
            values["tags"] = document.tags
            values["notes"] = [(caption(n, document), message_of(n, document), n.text) for n in document.notes]
        if number == of:
            totals = ("updated", "message_count", "prompt_count", "git_branch", "models", "usage")
            details = {
                name: value for name, value in document.details.items() if name not in ("plan_from", "pull_requests")
            }
            values["totals"] = {name: getattr(self._entry, name) for name in totals} | {"details": details}
            values["other_children"] = [one for one in self._family.children if one.id not in overview.children]
            values["forks"] = self._family.forks
        return values

    def _conversation(self, page: Page, values: dict[str, Any]) -> bytes:
        layout = PageLayout(self._templates.settings.highlight_lines, values["links"], page.children)
        turns = layout.turns(page.messages, page.start, page.done, page.told, values.get("only_talk", False))
        # In a theme made for the first release, `turn` has three arguments and knows no plans or questions.
        shows_plans = len(self._templates.macros("turn.html").turn.arguments) > 3
        if not shows_plans:
            for turn in turns:
                turn.items = [as_prose(item) for item in turn.items if item.kind != "done"]
        return self._templates.render("conversation.html", turns=turns, shows_plans=shows_plans, **values)

    def _memory(self, memory: Memory, values: dict[str, Any]) -> bytes:
        found = _FRONT_MATTER.match(memory.text)
        header, text = (found[1], memory.text[found.end() :]) if found else ("", memory.text)
        folder = posixpath.dirname("/" + memory.origin)
        pages = {posixpath.relpath("/" + origin, folder): f"{id}.html" for origin, id in values["memories"].items()}
        return self._templates.render(
            "memory.html", header=header, text=text, origin=memory.origin, pages=pages, **values
        )
