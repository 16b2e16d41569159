"""Which pages of a conversation to look at: all, or for a long one that only grew, the first and the last few.

A checkpoint lies at a seam: the start of a page that opens with a prompt or a reply, where no call on one side has a
result on the other. What the pages before a seam show does not depend on later messages, but for the few cases that
`_reaches_back` looks for.
"""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.actions import Stray
from exporter.activity.recognition import takes_plan_from_file
from exporter.activity.talk import Said
from exporter.activity.todos import list_after
from exporter.archive.family import Relative
from exporter.archive.reading import Reading
from exporter.model import Conversation, ToolCall
from exporter.site.inventory import Checkpoint, signature
from exporter.site.pages import Overview, Page, call_id_of, pages_of


class Choice(Struct):
    conversation: Conversation
    """It may lack its messages."""
    pages: list[Page]
    """The others stay as they are."""
    overview: Overview
    checkpoint: Checkpoint | None


class Chooser:
    """`shared` is all that stands on every page, and `children` are the conversation's sub-agents."""

    def __init__(self, reading: Reading, shared: object, children: list[Relative]) -> None:
        self._reading, self._shared, self._children = reading, shared, children

    def everything(self, conversation: Conversation) -> Choice:
        pages = pages_of(conversation, self._children)
        checkpoint = self._advanced(Checkpoint(first_children=pages[0].children), pages)
        return Choice(conversation, pages, Overview().continued(conversation.id, pages), checkpoint)

    def carried_on(self, checkpoint: Checkpoint, overview: Overview) -> Choice | None:
        """None in any doubt."""
        reading = self._reading
        if checkpoint.made_from != self._made_from(checkpoint.reach):
            return None
        head = reading.head
        if not isinstance(head, Conversation) or any(note.message or note.covers for note in head.notes):
            return None
        tail = replace(head, messages=reading.messages(checkpoint.start, reading.count))
        pages = pages_of(tail, self._children, checkpoint.start, checkpoint.number, checkpoint.todos)
        if _reaches_back(pages, checkpoint) or self._earlier_children(checkpoint, pages) != checkpoint.children:
            return None
        first = pages_of(replace(head, messages=reading.messages(0, checkpoint.first_reach)), [])[0]
        first.children = checkpoint.first_children
        return Choice(head, [first, *pages], overview.continued(head.id, pages), self._advanced(checkpoint, pages))

    def _advanced(self, before: Checkpoint, pages: list[Page]) -> Checkpoint | None:
        """To the last seam in the files that growth leaves alone. `pages` are those from `before` on."""
        seams = [(index, reach) for index, reach in _seams(pages) if reach <= self._reading.settled]
        if not seams:
            return None
        index, reach = seams[-1]
        passed = [action for page in pages[:index] for action in page.own_actions()]
        ids = set(before.ids)
        for action in passed:
            named = [result.child for result in action.results.values() if result.child]
            if named or isinstance(action, Stray) or not (action.call_id or action.results):
                ids.update([call_id_of(action), *named])
        after = replace(
            before,
            made_from=self._made_from(reach),
            number=pages[index].number,
            start=pages[index].start,
            reach=reach,
            first_reach=before.first_reach or seams[0][1],
            todos=list_after(passed, before.todos),
            ids=sorted(ids),
            assets=sorted({*before.assets, *(path for page in pages[:index] for path in page.assets())}),
        )
        after.children = self._earlier_children(after, pages[index:])
        return after

    def _made_from(self, reach: int) -> str:
        return signature(self._shared, self._reading.stamp(reach))

    def _earlier_children(self, checkpoint: Checkpoint, pages: list[Page]) -> list[Relative]:
        """Those that stand before the checkpoint, or may."""
        named, placed = set(checkpoint.ids), _placed(pages)
        return [one for one in self._children if one.id in named or (one.call is not None and one.id not in placed)]


def _seams(pages: list[Page]) -> Iterator[tuple[int, int]]:
    """The index of each page that starts at one, and how many messages it takes to tell."""
    last_joined = -1
    for index, page in enumerate(pages):
        opening = page.told[0] if page.told else None
        speaks = opening if isinstance(opening, Said) and opening.kind in ("prompt", "reply") else None
        if speaks and page.number > 1 and last_joined < page.start and all(a.place > speaks.place for a in page.done):
            yield index, speaks.place.message + 1
        places = (place.message for action in page.done for place in (action.place, *action.results))
        last_joined = max([last_joined, *places])


def _reaches_back(pages: list[Page], checkpoint: Checkpoint) -> bool:
    """Whether these pages may change an earlier one, or need something that stands there."""
    done = [action for page in pages for action in page.done]
    calls = (block for page in pages for block in page.blocks() if isinstance(block, ToolCall))
    return (
        any(isinstance(action, Stray) or min(action.results, default=action.place) < action.place for action in done)
        or not {*map(call_id_of, done), *_placed(pages)}.isdisjoint(checkpoint.ids)
        or any(map(takes_plan_from_file, calls))
        or not any(isinstance(one, Said) and one.kind == "reply" for page in pages for one in page.told)
    )


def _placed(pages: list[Page]) -> set[str]:
    return {child.id for page in pages for started in page.children.values() for child in started}
