"""Messages arranged as a reader meets them: turns of prose, pictures and folded runs of steps."""

from typing import Any

from msgspec import Struct

from exporter.activity.actions import Action, Stray
from exporter.activity.summary import what_was_done
from exporter.model import Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult
from exporter.search.chunks import TERMINAL_CODES
from exporter.search.passages import anchor
from exporter.site import steps
from exporter.site.assets import Link
from exporter.site.family import Relative
from exporter.site.steps import Panel, Step, one_line

_SHORT_EVENT = 140
_PROSE_EVENTS = ("compaction", "summary", "plan")


class Item(Struct):
    kind: str
    """prose, file, run, note (a short event), event (a folded one) or empty."""
    anchor: str
    content: Any = None
    name: str = ""
    time: str | None = None
    from_tool: bool = False


class Run(Struct):
    steps: list[Step]

    @property
    def summary(self) -> str:
        return what_was_done(step.action for step in self.steps if step.action) or self.steps[0].name

    @property
    def failures(self) -> int:
        return sum(step.failed for step in self.steps)

    @property
    def refusals(self) -> int:
        return sum(step.refused for step in self.steps)

    @property
    def children(self) -> list[Relative]:
        return [child for step in self.steps for child in step.children]


class Turn(Struct):
    role: str
    """user, assistant or event."""
    anchor: str
    time: str | None
    model: str | None
    event: str | None
    rewound: bool
    gone: bool
    items: list[Item] = []

    @property
    def silent(self) -> bool:
        """Nothing of it is left when only what was said is shown."""
        return self.role == "event" or all(item.kind in ("run", "empty") or item.from_tool for item in self.items)


class Prompt(Struct, array_like=True):
    anchor: str
    text: str
    rewound: bool


def prompts(messages: list[Message], start: int) -> list[Prompt]:
    found = []
    for index, message in enumerate(messages, start):
        if message.role == "user":
            text = next((b.text for b in message.blocks if isinstance(b, Text) and b.text.strip()), "Attachment")
            found.append(Prompt(anchor(index), one_line(text, 90), message.rewound))
    return found


class PageLayout:
    """The turns of one page. `children` has the sub-agents by the call that started them."""

    def __init__(
        self, highlight_lines: int, links: dict[str, Link | None], children: dict[str, list[Relative]]
    ) -> None:
        self._lines, self._links, self._children = highlight_lines, links, children

    def turns(self, messages: list[Message], start: int, actions: list[Action]) -> list[Turn]:
        self._steps = self._make_steps(messages, start, actions)
        turns: list[Turn] = []
        for index, message in enumerate(messages, start):
            items = [self._item(message, block, anchor(index, n)) for n, block in enumerate(message.blocks)]
            for item in filter(None, items) if items else [Item("empty", anchor(index))]:
                turn = _turn_for(turns, message, anchor(index))
                if item.kind == "run" and turn.items and turn.items[-1].kind == "run":
                    turn.items[-1].content.steps += item.content.steps
                else:
                    turn.items.append(item)
        return turns

    def _make_steps(self, messages: list[Message], start: int, actions: list[Action]) -> dict[str, Step]:
        """By anchor. A result whose call is on another page, or nowhere, stands as a step of its own."""
        found, children = {}, dict(self._children)
        page = range(start, start + len(messages))
        for action in actions:
            results = {place: result for place, result in action.results.items() if place.message in page}
            if action.place.message in page and not isinstance(action, Stray):
                place, step = action.place, steps.step_of(action, results, self._lines)
                step.anchor, step.children = anchor(*place), children.pop(action.call_id, [])
            elif results:
                place, first = next(iter(results.items()))
                stray = Stray(name="Result", subject=one_line(_plain(first.text), 100), outcome=action.outcome)
                step = steps.step_of(stray, results, self._lines)
                step.children = children.pop(first.call_id, [])
            else:
                continue
            step.time = messages[place.message - start].time
            found[anchor(*place)] = step
        return found

    def _item(self, message: Message, block: Block, place: str) -> Item | None:
        if isinstance(block, Image | Attachment):
            link, name = self._links.get(block.path or ""), block.name or "Image" * isinstance(block, Image)
            return Item("file", place, link, name or "Attachment", from_tool=message.role == "tool")
        if isinstance(block, ToolCall | ToolResult):
            return Item("run", "", Run([self._steps[place]])) if place in self._steps else None
        if isinstance(block, Thinking):
            subject = one_line(block.text[:600].replace("**", ""), 120)
            step = Step("thinking", "Thinking", subject, [Panel("prose", block.text)], place, message.time)
            return Item("run", "", Run([step]))
        if message.role == "tool":
            step = Step("other", "Output", one_line(_plain(block.text), 100), [steps.output(block.text)], place)
            return Item("run", "", Run([step]))
        if message.role != "event":
            return Item("prose", place, block.text, time=message.time)
        if len(block.text) <= _SHORT_EVENT and "\n" not in block.text.strip():
            return Item("note", place, _plain(block.text))
        panel = Panel("prose", block.text) if message.kind in _PROSE_EVENTS else steps.output(block.text)
        return Item("event", place, panel, one_line(_plain(block.text), 100))


def _plain(text: str) -> str:
    return TERMINAL_CODES.sub("", text[:1000])


def _turn_for(turns: list[Turn], message: Message, place: str) -> Turn:
    """An agent's replies and tool results go on in one turn, until someone else speaks or the model changes."""
    role = "assistant" if message.role == "tool" else message.role
    last = turns[-1] if turns else None
    goes_on = (
        last is not None
        and (last.role, last.rewound, last.gone) == (role, message.rewound, message.gone)
        and (last.anchor == place or (role == "assistant" and message.model in (None, last.model or message.model)))
    )
    if not goes_on:
        turns.append(Turn(role, place, message.time, None, message.kind, message.rewound, message.gone))
    turns[-1].model = turns[-1].model or message.model
    return turns[-1]
