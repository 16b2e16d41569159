"""What stands on each page of a conversation, and what each page's script needs to know of the others."""

from collections.abc import Iterator

from msgspec import Struct

from exporter.activity.actions import Action
from exporter.activity.derived import Window
from exporter.activity.talk import Done, Said, story
from exporter.archive.family import Relative
from exporter.archive.page_breaks import by_page, page_ranges
from exporter.archive.stretches import Stretch
from exporter.model import Attachment, Block, Image, Message
from exporter.site.turns import Prompt, prompts


class Page(Struct):
    number: int
    start: int
    messages: list[Message]
    done: list[Action]
    """With those that have only their call, or only a result, on this page."""
    told: list[Said | Done]
    prompts: list[Prompt]
    children: dict[str, list[Relative]] = {}
    """Sub-agents by the call that started them."""

    def blocks(self) -> Iterator[Block]:
        return (block for message in self.messages for block in message.blocks)

    def assets(self) -> list[str]:
        return [block.path for block in self.blocks() if isinstance(block, Image | Attachment) and block.path]

    def own_actions(self) -> list[Action]:
        return [action for action in self.done if 0 <= action.place.message - self.start < len(self.messages)]


class Overview(Struct):
    pages: list[tuple[str, int, list[Prompt]]] = []
    """Each one's name, first message and outline."""
    children: dict[str, int] = {}
    """The page of each sub-agent, counted from 0."""


def page_name(id: str, number: int) -> str:
    return f"{id}.html" if number == 1 else f"{id}.{number}.html"


def overview_of(id: str, pages: list[Page]) -> Overview:
    return Overview(
        [(page_name(id, page.number), page.start, page.prompts) for page in pages],
        {child.id: page.number - 1 for page in pages for started in page.children.values() for child in started},
    )


def pages_of(window: Window, children: list[Relative]) -> list[Page]:
    messages, start = window.conversation.messages, window.carry.start
    ranges, derived = page_ranges(messages), window.derived.moved(start)
    told_on = by_page(ranges, story(derived.said, derived.done), lambda one: [one.place.message - start])
    done_on = by_page(ranges, derived.done, lambda one: [place.message - start for place in (one.place, *one.results)])
    pages = []
    for number, (span, done, told) in enumerate(zip(ranges, done_on, told_on, strict=True), window.carry.page):
        own = messages[span.start : span.stop]
        pages.append(Page(number, start + span.start, own, done, told, prompts(own, start + span.start, told)))
    if children:
        _place(children, pages)
    return pages


def children_by_stretch(children: list[Relative], stretches: list[Stretch]) -> list[list[Relative]]:
    """A sub-agent whose call is nowhere goes to the last, whose last page lists it."""
    homes: list[list[Relative]] = [[] for _ in stretches]
    for child in children:
        naming = [index for index, one in enumerate(stretches) if child.id in one.children]
        calling = [index for index, one in enumerate(stretches) if child.call in one.calls or child.call in one.strays]
        homes[naming[0] if naming else calling[-1] if calling else -1].append(child)
    return homes


def _call_id_of(action: Action) -> str:
    """A result whose call was not recorded has one too."""
    return next((result.call_id for result in action.results.values()), action.call_id)


def _place(children: list[Relative], pages: list[Page]) -> None:
    """Either side may have recorded the link. Of several calls with one id, the last page's counts."""
    homes: dict[str | None, Page] = {}
    named: dict[str | None, str] = {}
    for page in pages:
        for action in page.own_actions():
            homes[_call_id_of(action)] = page
            for result in action.results.values():
                named.setdefault(result.child, result.call_id)
    for child in children:
        call = named.get(child.id, child.call)
        if call is not None and call in homes:
            homes[call].children.setdefault(call, []).append(child)
