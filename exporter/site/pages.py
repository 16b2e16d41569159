"""What stands on each page of a conversation, and what each page's script needs to know of the others."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.actions import Action, Task
from exporter.activity.derived import derive
from exporter.activity.talk import Done, Said, story
from exporter.archive.family import Relative
from exporter.model import Attachment, Block, Conversation, Image, Message
from exporter.site.page_breaks import by_page, page_name, page_ranges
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

    def continued(self, id: str, pages: list[Page]) -> "Overview":
        """With `pages` in place of its own from that number on."""
        kept = pages[0].number - 1
        return Overview(
            self.pages[:kept] + [(page_name(id, page.number), page.start, page.prompts) for page in pages],
            {child: page for child, page in self.children.items() if page < kept}
            | {child.id: page.number - 1 for page in pages for started in page.children.values() for child in started},
        )


def pages_of(
    conversation: Conversation, children: list[Relative], start: int = 0, number: int = 1, todos: Sequence[Task] = ()
) -> list[Page]:
    """If the conversation holds only its messages from `start` on, page `number` starts there, with these `todos`."""
    ranges = [range(start + span.start, start + span.stop) for span in page_ranges(conversation.messages)]
    messages = [Message("event", [])] * start + conversation.messages  # so that each keeps its place
    derived = derive(replace(conversation, messages=messages), todos)
    told_on = by_page(ranges, story(derived.said, derived.done), lambda one: [one.place])
    done_on = by_page(ranges, derived.done, lambda action: [action.place, *action.results])
    pages = [
        Page(n, span.start, messages[span.start : span.stop], done, told, prompts(messages, told))
        for n, (span, done, told) in enumerate(zip(ranges, done_on, told_on, strict=True), number)
    ]
    if children:
        _place(children, pages)
    return pages


def call_id_of(action: Action) -> str:
    """A result whose call was not recorded has one too."""
    return next((result.call_id for result in action.results.values()), action.call_id)


def _place(children: list[Relative], pages: list[Page]) -> None:
    """Either side may have recorded the link. Of several calls with one id, the last page's counts."""
    homes: dict[str | None, Page] = {}
    named: dict[str | None, str] = {}
    for page in pages:
        for action in page.own_actions():
            homes[call_id_of(action)] = page
            for result in action.results.values():
                named.setdefault(result.child, result.call_id)
    for child in children:
        call = named.get(child.id, child.call)
        if call is not None and call in homes:
            homes[call].children.setdefault(call, []).append(child)
