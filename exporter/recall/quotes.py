"""The chosen passages of one conversation as text: the latest turn first, each under its day and its prompt."""

import re
from collections.abc import Iterator
from itertools import groupby

from exporter.archive.entry import Entry
from exporter.search.passages import FIELDS, MEMORY, USER
from exporter.search.turns import Thought, Turn

Chosen = dict[int, set[Thought]]
"""By the index of their turn."""

_PROMPT, _TITLE = 130, 80  # characters
_LONG_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:<?(?:/|[A-Za-z]:[\\/])[^()\n]*|https?://[^()\s]{55,})\)")
"""Codex links each file that it names by its full path, which would take much of the room."""
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~)")


def name_of(entry: Entry) -> str:
    return f'"{_opening(entry.title, _TITLE)}" (id {entry.id})'


def day_of(entry: Entry, message: int) -> str:
    days = [day for day in entry.talk_days if (entry.days[day].first_said or 0) <= message]
    return max(days, default=entry.day)


def quoted(entry: Entry, turns: list[Turn], chosen: Chosen) -> str:
    """A turn of which only the prompt was chosen is a verdict, and stands under the turn that it answers."""
    paragraphs: list[tuple[str, list[str]]] = []
    for number in sorted(chosen):
        turn = turns[number]
        thoughts = [thought for thought in turn.thoughts if thought in chosen[number]]
        lines = list(_lines(entry, thoughts))
        if turn.prompt and thoughts[0].passage.field != USER:
            prompt = turn.prompt[0].passage
            lines.insert(0, f"[{prompt.message}] {_speaker(entry, turn.prompt[0])}: {_opening(prompt.text, _PROMPT)}")
        if number - 1 in chosen and thoughts[-1].passage.field == USER:
            paragraphs[-1][1].extend(lines)
        else:
            paragraphs.append((day_of(entry, thoughts[-1].passage.message), lines))
    days = []
    for day, own in groupby(reversed(paragraphs), key=lambda paragraph: paragraph[0]):
        days.append((f"On {day}:\n" if day else "") + "\n\n".join("\n".join(lines) for _, lines in own))
    kind = "memory file" if entry.kind == "memory" else "sub-agent" if entry.parent else "conversation"
    return f"From the {kind} {name_of(entry)}\n" + "\n\n".join(days)


def _lines(entry: Entry, thoughts: list[Thought]) -> Iterator[str]:
    """One for each message, with a sign wherever a part of it is left out."""
    for passage, group in groupby(thoughts, key=lambda thought: thought.passage):
        own, text, done = list(group), "", 0
        for thought in own:
            between = passage.text[done : thought.start]
            if between.strip():
                between = f"{_fence(passage.text, done)}\n[…] {_fence(passage.text, thought.start)}"
            text += between + passage.text[thought.start : thought.end]
            done = thought.end
        text = re.sub(r"\n\s*\n", "\n", _LONG_LINK.sub(r"\1", text + _fence(passage.text, done))).strip()
        text += " […]" if passage.text[done:].strip() else ""
        yield text if passage.field == MEMORY else f"[{passage.message}] {_speaker(entry, own[0])}: {text}"


def _fence(text: str, cut: int) -> str:
    """What closes or opens again a block of code that is cut here."""
    return "\n```\n" if len(_FENCE.findall(text, 0, cut)) % 2 else ""


def _speaker(entry: Entry, thought: Thought) -> str:
    who = "task from another agent" if entry.parent and thought.passage.field == USER else FIELDS[thought.passage.field]
    return ", ".join(filter(None, (who, thought.passage.fate)))


def _opening(text: str, room: int) -> str:
    line = " ".join(text[: room * 4].split())
    return line if len(line) <= room and len(text) <= room * 4 else line[:room].rsplit(" ", 1)[0] + "…"
