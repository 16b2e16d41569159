"""The pages of one conversation or memory."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

import msgspec

from exporter.activity.actions import Action
from exporter.activity.recognition import actions
from exporter.activity.talk import Done, Said, story, talk
from exporter.archive.entry import Entry, summarize
from exporter.archive.family import Family, Relative
from exporter.archive.folder import ArchiveFolder
from exporter.archive.notes import caption, message_of
from exporter.model import Attachment, Conversation, Image, Memory, Message, ToolCall, ToolResult
from exporter.site.assets import Assets, Link
from exporter.site.data_scripts import pack
from exporter.site.inventory import File, signature
from exporter.site.labels import Labels
from exporter.site.outcome import outcome_of
from exporter.site.paging import by_page, page_name, page_ranges
from exporter.site.templates import Templates
from exporter.site.theme import Theme
from exporter.site.turns import PageLayout, prompts

_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)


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

    def files(self, document: Conversation | Memory) -> Iterator[File]:
        if isinstance(document, Memory):
            values = self._head()
            yield f"memories/{document.id}.html", (values, document), partial(self._memory, document, values)
            return
        ranges, children = page_ranges(document.messages), self._children(document.messages)
        done = actions(document.messages, document.cwd)
        told = story(talk(document.messages), done)
        told_on = by_page(ranges, told, lambda one: [one.place])
        done_on = by_page(ranges, done, lambda action: [action.place, *action.results])
        for number, (span, on_page, shown) in enumerate(zip(ranges, told_on, done_on, strict=True), 1):
            messages = document.messages[span.start : span.stop]
            values = self._page(document, messages, children, number, len(ranges)) | {"start": span.start}
            values["prompts"] = prompts(document.messages, on_page)
            values["outcome"] = outcome_of(self._entry, self._family, told) if number == 1 else None
            render = partial(self._conversation, messages, shown, on_page, values)
            from_other_pages = [(action.outcome, action.todos) for action in shown if action.place.message in span]
            content = (messages, on_page, from_other_pages) if len(ranges) > 1 else self._entry.content_hash
            yield f"conversations/{page_name(document.id, number)}", (values, content), render
        if len(ranges) > 1:
            data = self._overview(document, ranges, children, told_on)
            yield f"conversations/{document.id}.js", data, lambda: pack(msgspec.json.encode(data))

    def alone(self, document: Conversation | Memory, only_talk: bool) -> bytes:
        own = {"alone": True, "resume": "", "markdown": "", "start": 0, "only_talk": only_talk}
        if isinstance(document, Memory):
            return self._memory(document, self._head() | own)
        values = self._page(document, document.messages, {}, 1, 1) | own
        done = actions(document.messages, document.cwd)
        told = story(talk(document.messages), done)
        values["prompts"] = prompts(document.messages, told)
        values["outcome"] = outcome_of(self._entry, self._family, told)
        return self._conversation(document.messages, done, told, values)

    def _head(self) -> dict[str, Any]:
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

    def _page(
        self, document: Conversation, messages: list[Message], children: dict[str, list[Relative]], number: int, of: int
    ) -> dict[str, Any]:
        """Totals stand on the last page only, so that the others need not be written again."""
        blocks = [block for message in messages for block in message.blocks]
        calls = [block.call_id for block in blocks if isinstance(block, ToolCall | ToolResult)]
        values = self._head() | {
            "number": number,
            "paged": of > 1,
            "previous": page_name(document.id, number - 1) if number > 1 else "",
            "next": page_name(document.id, number + 1) if number < of else "",
            "links": {b.path: self._link(b.path) for b in blocks if isinstance(b, Image | Attachment) and b.path},
            "children": {call: children[call] for call in calls if call in children},
        }
        if number == 1:
            values["tags"] = document.tags
            values["notes"] = [(caption(n, document), message_of(n, document), n.text) for n in document.notes]
        if number == of:
            totals = ("updated", "message_count", "prompt_count", "git_branch", "models", "usage")
            details = {
                name: value for name, value in document.details.items() if name not in ("plan_from", "pull_requests")
            }
            placed = {child.id for started in children.values() for child in started}
            values["totals"] = {name: getattr(self._entry, name) for name in totals} | {"details": details}
            values["other_children"] = [child for child in self._family.children if child.id not in placed]
            values["forks"] = self._family.forks
        return values

    def _children(self, messages: list[Message]) -> dict[str, list[Relative]]:
        """Sub-agents by the call that started them. Either side may have recorded the link."""
        if not self._family.children:
            return {}
        blocks = [block for message in messages for block in message.blocks if isinstance(block, ToolCall | ToolResult)]
        calls = {block.call_id for block in blocks}
        named = {b.child: b.call_id for b in reversed(blocks) if isinstance(b, ToolResult) and b.child}
        children: dict[str, list[Relative]] = {}
        for child in self._family.children:
            if (call := named.get(child.id, child.call)) is not None and call in calls:
                children.setdefault(call, []).append(child)
        return children

    def _overview(
        self,
        document: Conversation,
        ranges: list[range],
        children: dict[str, list[Relative]],
        told_on: list[list[Said | Done]],
    ) -> dict[str, Any]:
        """What a page's script needs to know of the other pages."""
        pages = []
        child_pages: dict[str, int] = {}
        for number, span in enumerate(ranges, 1):
            messages = document.messages[span.start : span.stop]
            pages.append((page_name(document.id, number), span.start, prompts(document.messages, told_on[number - 1])))
            calls = (b.call_id for m in messages for b in m.blocks if isinstance(b, ToolCall))
            child_pages |= {child.id: number - 1 for call in calls for child in children.get(call, ())}
        return {"pages": pages, "children": child_pages}

    def _conversation(
        self, messages: list[Message], done: list[Action], told: list[Said | Done], values: dict[str, Any]
    ) -> bytes:
        layout = PageLayout(self._templates.settings.highlight_lines, values["links"], values["children"])
        turns = layout.turns(messages, values["start"], done, told, values.get("only_talk", False))
        return self._templates.render("conversation.html", turns=turns, **values)

    def _memory(self, memory: Memory, values: dict[str, Any]) -> bytes:
        found = _FRONT_MATTER.match(memory.text)
        header, text = (found[1], memory.text[found.end() :]) if found else ("", memory.text)
        folder = posixpath.dirname("/" + memory.origin)
        pages = {posixpath.relpath("/" + origin, folder): f"{id}.html" for origin, id in values["memories"].items()}
        return self._templates.render(
            "memory.html", header=header, text=text, origin=memory.origin, pages=pages, **values
        )
