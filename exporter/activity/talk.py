"""What the person and the agent said to each other, wherever in the record it stands."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from exporter.activity.actions import Action, Asked, Plan, Question
from exporter.activity.pairs import Place
from exporter.activity.recognition import actions
from exporter.activity.summary import what_was_done
from exporter.model import Attachment, Image, Message, Text, ToolResult

Kind = Literal["prompt", "request", "shell", "refusal", "answer", "reply", "question", "plan"]
Verdict = Literal["proposed", "approved", "sent back"]

_OCCASIONS: dict[str | None, Kind] = {"refusal": "refusal", "answer": "answer"}
_PROPOSED_PLAN = re.compile(r"^<proposed_plan>\n(.*?)\n</proposed_plan>$", re.DOTALL | re.MULTILINE)  # Codex

# Conversations archived in format 1 keep these as they were filed until their raw copy is read again.
_HANDOVER = "Implement the following plan:"
_HOOK = "Operation stopped by hook"
_REFUSAL = re.compile(r"The user doesn't want .*? the user said:\n(?!The user wants to clarify)(.+)", re.DOTALL)
_ANSWERS = re.compile(r'User has answered your questions: (".*")\. You can now continue', re.DOTALL)
_ANSWER = re.compile(r'"="(.*?)"(?:, "|\Z)', re.DOTALL)
_AFTERWORD = "\nIf you need specific details from before exiting plan mode"


class Said(Struct):
    place: Place
    kind: Kind
    text: str
    """Markdown from the agent, and as typed from the person. A picture or a file is its name in brackets."""
    verdict: Verdict | None = None
    """Of a plan."""
    handed_over: bool = False
    """The program opened a fresh context with this plan."""
    repeated: bool = False
    """It is handed over in the conversation that made it."""
    asked: list[Asked] = []

    @property
    def speaker(self) -> Literal["user", "assistant"]:
        return "assistant" if self.kind in ("reply", "question", "plan") else "user"


class Done(Struct):
    """The calls between two things said."""

    place: Place
    text: str


def talk(messages: Sequence[Message], done: list[Action] | None = None) -> list[Said]:
    """In order. `done` is for a caller that has their actions already."""
    found: list[Said] = []
    for index, message in enumerate(messages):
        for number, block in enumerate(message.blocks):
            place = Place(index, number)
            if isinstance(block, Text) and block.text.strip():
                found += _in_text(block.text, place, messages)
            elif isinstance(block, ToolResult):
                found += _in_result(block.text, place, messages)
            elif isinstance(block, Image | Attachment) and message.role in ("user", "assistant"):
                name = block.name or type(block).__name__
                found.append(Said(place, "reply" if message.role == "assistant" else "prompt", f"[{name}]"))
    for action in actions(messages, only=("plan", "question")) if done is None else done:
        if isinstance(action, Plan):
            found.append(Said(action.place, "plan", action.text, _verdict(action, found)))
        elif isinstance(action, Question):
            found.append(Said(action.place, "question", "\n\n".join(map(_question, action.asked)), asked=action.asked))
    found.sort(key=lambda said: said.place)
    plans = [said for said in found if said.kind == "plan"]
    for before, plan in pairwise(plans):
        plan.repeated = plan.handed_over and plan.text.strip() == before.text.strip()
    return found


def story(said: list[Said], done: list[Action]) -> list[Said | Done]:
    """The talk, with one line for each run of calls."""
    spoken = {one.place for one in said}
    found: list[Said | Done] = []
    run: list[Action] = []
    steps: list[Said | Action] = [*said, *(action for action in done if action.place not in spoken)]
    for step in [*sorted(steps, key=lambda step: step.place), None]:
        if isinstance(step, Action):
            run.append(step)
            continue
        if run:
            found.append(Done(run[0].place, what_was_done(run)))
            run = []
        if step:
            found.append(step)
    return found


def _in_text(text: str, place: Place, messages: Sequence[Message]) -> Iterator[Said]:
    message = messages[place.message]
    if (message.role, message.kind) == ("event", "plan") or (message.role == "user" and text.startswith(_HANDOVER)):
        plan = text.removeprefix(_HANDOVER).partition(_AFTERWORD)[0].strip()
        yield Said(place, "plan", plan, "approved", handed_over=True)
    elif message.role == "user" and not text.startswith(_HOOK):
        yield Said(place, _OCCASIONS.get(message.kind, "prompt"), text)
    elif message.role == "assistant" and _PROPOSED_PLAN.search(text):
        yield Said(place, "plan", _PROPOSED_PLAN.sub(r"\1", text), "proposed")
    elif message.role == "assistant":
        yield Said(place, "reply", text)
    elif message.kind == "command" and text.startswith("/") and _is_request(text, place.message, messages):
        yield Said(place, "request", text)
    elif message.kind == "command" and text.startswith("!"):
        # Without an output of its own after it, the lines under the command are its output.
        has_output = any(later.kind == "output" for later in messages[place.message + 1 : place.message + 2])
        yield Said(place, "shell", text if has_output else text.partition("\n")[0])


def _is_request(command: str, index: int, messages: Sequence[Message]) -> bool:
    """`/review` is put to the agent, and `/model opus` only to the program."""
    if len(command.split()) > 3:
        return True
    for later in range(index + 1, len(messages)):
        message = messages[later]
        if message.role != "event" or message.kind in ("command", "output", "compaction", "plan"):
            return message.role == "assistant"
    return False


def _in_result(text: str, place: Place, messages: Sequence[Message]) -> Iterator[Said]:
    if refusal := _REFUSAL.match(text):
        said = Said(place, "refusal", refusal[1])
    elif answers := _ANSWERS.match(text):
        said = Said(place, "answer", "\n".join(_ANSWER.findall(answers[1])))
    else:
        return
    following = next((m for m in messages[place.message + 1 :] if m.role != "tool"), None)
    if said.text and not (following and following.role == "user" and following.kind):
        yield said


def _verdict(plan: Plan, said: list[Said]) -> Verdict:
    """Claude Code also records a refusal when the person approves a plan for a fresh conversation."""
    if plan.outcome == "refused":
        result = min(plan.results)
        after = min((one for one in said if one.place >= result), key=lambda one: one.place, default=None)
        return "proposed" if after is None else "approved" if after.handed_over else "sent back"
    return "approved" if plan.outcome == "succeeded" and plan.name.lower().startswith("exit") else "proposed"


def _question(asked: Asked) -> str:
    choices = (
        f"- {choice.label}: {choice.detail}" if choice.detail else f"- {choice.label}" for choice in asked.choices
    )
    return "\n".join([asked.text, *choices])
