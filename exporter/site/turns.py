"""Messages arranged as a reader meets them: turns of prose, plans, pictures and folded runs of steps."""

import re
from typing import Any

from msgspec import Struct

from exporter.activity.actions import Action, Stray
from exporter.activity.pairs import Place
from exporter.activity.summary import what_was_done
from exporter.activity.talk import Done, Said
from exporter.activity.titles import plan_heading
from exporter.archive.family import Relative
from exporter.model import NOTE, Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult
from exporter.search.passages import TERMINAL_CODES, anchor
from exporter.site import steps
from exporter.site.assets import Link
from exporter.site.steps import Panel, Panels, Step, one_line

_BOLD_LINE = re.compile(r"^\*\*(.+)\*\*$", re.MULTILINE)  # Codex and Gemini head their thoughts so
_SHORT_EVENT = 140
_PROSE_EVENTS = ("compaction", "summary", "plan", "review")
_SCREEN_LINES, _SCREEN_COLUMNS = 32, 90
_OCCASIONS = {"refusal": "Refusing a call", "answer": "Answer", "shell": "Command"}


class Item(Struct):
    kind: str
    """prose, plan, question, file, run, done (a run in one line), note (a short event), event (a folded one) or
    empty."""
    anchor: str
    content: Any = None
    name: str = ""
    time: str | None = None
    from_tool: bool = False
    long: bool = False
    """More than a screenful."""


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
        return sum(step.refused and step.kind != "plan" for step in self.steps)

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
    occasion: str = ""
    """On what the person spoke, unless it was a prompt."""

    @property
    def silent(self) -> bool:
        """Nothing of it is left when only what was said is shown."""
        return all(item.kind in ("run", "empty", "note", "event") or item.from_tool for item in self.items)


class Prompt(Struct, array_like=True):
    anchor: str
    text: str
    rewound: bool


def prompts(messages: list[Message], start: int, story: list[Said | Done]) -> list[Prompt]:
    """The outline: each time that the person spoke, and each plan. `start` is the first message's number."""
    found: dict[int, Prompt] = {}
    for said in story:
        if isinstance(said, Said) and (said.speaker == "user" or said.kind == "plan"):
            message = messages[said.place.message - start]
            text = f"Plan: {plan_heading(said.text)}" if said.kind == "plan" else said.text
            found.setdefault(said.place.message, Prompt(_anchor(said, message), one_line(text, 90), message.rewound))
    return list(found.values())


class PageLayout:
    """The turns of one page. `children` has the sub-agents by the call that started them."""

    def __init__(self, panels: Panels, links: dict[str, Link | None], children: dict[str, list[Relative]]) -> None:
        self._panels, self._links, self._children = panels, links, children

    def turns(
        self, messages: list[Message], start: int, actions: list[Action], story: list[Said | Done], only_talk: bool
    ) -> list[Turn]:
        self._steps = {} if only_talk else self._make_steps(messages, start, actions)
        told = {one.place: one for one in story}
        turns: list[Turn] = []
        for index, message in enumerate(messages, start):
            role = "assistant" if message.role == "tool" else message.role
            if not message.blocks and not only_talk:
                _turn_for(turns, message, role, anchor(index)).items.append(Item("empty", anchor(index)))
            for number, block in enumerate(message.blocks):
                one = told.get(Place(index, number))
                said = one if isinstance(one, Said) and not isinstance(block, Image | Attachment) else None
                if isinstance(one, Done):
                    _turn_for(turns, message, "assistant", anchor(index)).items.append(Item("done", "", one.text))
                if said and not isinstance(block, ToolResult):
                    _add_said(turns, message, said)
                wanted = not only_talk or isinstance(one, Said)
                if wanted and not (said and isinstance(block, Text)):
                    _add(turns, message, role, index, self._item(message, block, Place(index, number)))
                elif said and isinstance(block, Text) and said.kind == "shell" and not only_talk:
                    _add(turns, message, role, index, self._output_under(said, block))
                if said and isinstance(block, ToolResult):
                    _add_said(turns, message, said)
        return turns

    def _make_steps(self, messages: list[Message], start: int, actions: list[Action]) -> dict[str, Step]:
        """By anchor. A result whose call is on another page, or nowhere, stands as a step of its own."""
        found, children = {}, dict(self._children)
        page = range(start, start + len(messages))
        for action in actions:
            results = {place: result for place, result in action.results.items() if place.message in page}
            if action.place.message in page and not isinstance(action, Stray):
                place, step = action.place, steps.step_of(action, results, self._panels)
                step.children = children.pop(action.call_id, [])
                if action.kind not in ("plan", "question"):  # which stand as talk, under this anchor
                    step.anchor = anchor(*place)
                elif not step.results and not step.panels:
                    continue
                elif not step.results:
                    step.anchor = f"{anchor(*place)}-call"
            elif results:
                place, first = next(iter(results.items()))
                stray = Stray(name="Result", subject=one_line(_plain(first.text), 100), outcome=action.outcome)
                step = steps.step_of(stray, results, self._panels)
                step.children = children.pop(first.call_id, [])
            else:
                continue
            step.time = messages[place.message - start].time
            found[anchor(*place)] = step
        return found

    def _output_under(self, command: Said, block: Text) -> Item | None:
        """Of a typed command that was recorded in one block with its output."""
        output = block.text.removeprefix(command.text).strip("\n")
        panel = self._panels.output(block.text, command.place)
        return (
            Item("event", f"{anchor(*command.place)}-output", panel, one_line(_plain(output), 100)) if output else None
        )

    def _item(self, message: Message, block: Block, spot: Place) -> Item | None:
        place = anchor(*spot)
        if isinstance(block, Image | Attachment):
            link, name = self._links.get(block.path or ""), block.name or "Image" * isinstance(block, Image)
            return Item("file", place, link, name or "Attachment", from_tool=message.role in ("tool", "event"))
        if isinstance(block, ToolCall | ToolResult):
            return Item("run", "", Run([self._steps[place]])) if place in self._steps else None
        if isinstance(block, Thinking):
            text = _BOLD_LINE.sub(r"\1", block.text)
            subject = one_line(text[:600].replace("**", ""), 120)
            step = Step("thinking", "Thinking", subject, [Panel("typed", text)], place, message.time)
            return Item("run", "", Run([step]))
        if message.role == "tool":
            step = Step(
                "other", "Output", one_line(_plain(block.text), 100), [self._panels.output(block.text, spot)], place
            )
            return Item("run", "", Run([step]))
        if message.role != "event" or message.kind == NOTE:
            return Item("prose", place, block.text, time=message.time)
        if len(block.text) <= _SHORT_EVENT and "\n" not in block.text.strip():
            return Item("note", place, _plain(block.text))
        panel = Panel("prose", block.text) if message.kind in _PROSE_EVENTS else self._panels.output(block.text, spot)
        return Item("event", place, panel, one_line(_plain(block.text), 100))


def _plain(text: str) -> str:
    return TERMINAL_CODES.sub("", text[:1000])


def _anchor(said: Said, message: Message) -> str:
    """Words inside a result stand beside that result, which has the block's anchor."""
    return anchor(*said.place) + ("-said" if isinstance(message.blocks[said.place.block], ToolResult) else "")


def _add_said(turns: list[Turn], message: Message, said: Said) -> None:
    place = _anchor(said, message)
    turn = _turn_for(turns, message, said.speaker, place if place.endswith("-said") else anchor(said.place.message))
    turn.occasion = _OCCASIONS.get(said.kind, "")
    lines = said.text.count("\n") + len(said.text) // _SCREEN_COLUMNS
    if said.kind in ("plan", "question"):
        turn.items.append(Item(said.kind, place, said, long=lines > _SCREEN_LINES))
    else:
        long = said.speaker == "user" and lines > _SCREEN_LINES
        turn.items.append(Item("prose", place, said.text, time=message.time, long=long))


def _add(turns: list[Turn], message: Message, role: str, index: int, item: Item | None) -> None:
    if item is None:
        return
    turn = _turn_for(turns, message, role, anchor(index))
    items = turn.items
    if item.kind == "run":
        item.content.steps[0].turn_time = turn.time
    before = next((one for one in reversed(items) if one.kind not in ("done", "empty")), None)
    if item.kind == "run" and before and before.kind == "run":
        before.content.steps += item.content.steps
    else:
        items.append(item)


def _turn_for(turns: list[Turn], message: Message, role: str, place: str) -> Turn:
    """An agent's replies and tool results go on in one turn, until someone else speaks or the model changes."""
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
