"""Messages as Markdown. Each starts with a blank line and ends with a line end, so that more can be appended."""

import re
from bisect import bisect_right
from textwrap import shorten
from urllib.parse import quote

from exporter.activity.actions import Action, Question, Shell, Stray, Task
from exporter.activity.derived import Derived, derive
from exporter.activity.recognition import recognise
from exporter.archive.markdown import prose, syntax, tokens, views
from exporter.archive.markdown.calls import write_call
from exporter.archive.markdown.syntax import fence, fits_inline, fold, hide, label, marker, span
from exporter.model import Attachment, Block, Conversation, Image, Message, Text, Thinking, ToolCall, ToolResult

_SPEAKERS = {
    "user": "👤 User",
    "task": "📨 Task from another agent",
    "assistant": "🤖 Assistant",
    "plan": "📋 Approved plan",
}
_OCCASIONS = {"refusal": " · refusing a call", "answer": " · answer"}
_VERBATIM_EVENTS = ("command", "output", "context", "error")
_MARKER_LINE = re.compile(f"^{syntax.MARKER}.*\n?", re.MULTILINE)


class MessageWriter:
    """Writes a conversation's messages in order. `root` leads from its files to the top of the archive."""

    def __init__(self, root: str, conversation: Conversation, derived: Derived | None = None) -> None:
        self._root, self._is_sub_agent = root, bool(conversation.parent)
        self._speaker: tuple[str, str] | None = None
        messages, derived = conversation.messages, derived or derive(conversation)
        self._said = {(messages[said.place.message].key, said.place.block): said for said in derived.said}
        self._actions: dict[tuple[str, int], Action] = {}
        self._verdicts: dict[tuple[str, int], str | None] = {}
        self._late: set[tuple[str, int]] = set()
        """The outputs of commands that stand after later calls, and so must name their command."""
        calls = sorted({action.place.message for action in derived.done})
        for action in derived.done:
            if isinstance(action, Shell):
                after = bisect_right(calls, action.place.message)
                late = (place for place in action.results if bisect_right(calls, place.message - 1) > after)
                self._late.update((messages[place.message].key, place.block) for place in late)
            said = self._said.get((messages[action.place.message].key, action.place.block))
            for index, number in (action.place, *action.results):
                self._actions[messages[index].key, number] = action
                self._verdicts[messages[index].key, number] = said.verdict if said else None

    def start_file(self) -> None:
        self._speaker = None

    def write(self, message: Message) -> str:
        opening = marker(
            message.role,
            kind=message.kind,
            key=message.key,
            time=message.time,
            model=message.model,
            tokens=tokens.write_usage(message.usage) if message.usage else None,
            tokens_are=message.tokens_are,
            hour_cache=str(message.hour_cache) if message.hour_cache else None,
            speed=message.speed,
            provider=message.provider,
            also=tokens.write_expenses(message.also) if message.also else None,
            rewound=message.rewound,
            gone=message.gone,
        )
        voice = self._voice(message)
        pieces = [self._block(block, number, message, voice) for number, block in enumerate(message.blocks)]
        if todos := self._todos_after(message):
            pieces.append(views.write_todos(todos))
        return f"\n{opening}\n{self._heading(message, voice)}" + ("\n\n".join(pieces) + "\n" if pieces else "")

    def _voice(self, message: Message) -> str:
        """Two kinds of event read as talk: a request made through a slash command, and a plan that is handed over."""
        if message.role == "event":
            said = self._said.get((message.key, 0))
            return {"request": "user", "plan": "plan"}.get(said.kind if said else "", "event")
        if message.role == "user":
            return "task" if self._is_sub_agent else "user"
        return "assistant"

    def _todos_after(self, message: Message) -> list[Task] | None:
        calls = [number for number, block in enumerate(message.blocks) if isinstance(block, ToolCall)]
        found = (self._actions.get((message.key, number)) for number in reversed(calls))
        return next((action.todos for action in found if action and action.todos), None)

    def _heading(self, message: Message, voice: str) -> str:
        """One for each prompt, and one for all the steps of an answer."""
        speaker = (voice, _OCCASIONS.get(message.kind or "", "") + _marks(message))
        if voice == "event" or (speaker == self._speaker and voice == "assistant"):
            return ""
        self._speaker = speaker
        return f"## {_SPEAKERS[speaker[0]]}{write_time(message.time)}{speaker[1]}\n" + "\n" * bool(message.blocks)

    def _block(self, block: Block, number: int, message: Message, voice: str) -> str:
        place = message.key, number
        match block:
            case Text() if voice == "event":
                return _event(block.text, message)
            case Text():
                return write_prose(block.text, typed=voice == "user")
            case Thinking():
                return _folded_prose("thinking", "💭 Thinking", block.text)
            case ToolCall():
                return _call(block, self._actions.get(place))
            case ToolResult():
                return _result(
                    block, self._actions.get(place) or Action(), self._verdicts.get(place), place in self._late
                )
            case Image():
                link = f"![{label(block.name) or 'Image'}]({self._root}{quote(block.path, errors='replace')})"
                return f"{marker('image', path=block.path, name=block.name or None)}\n{link}"
            case Attachment():
                name = label(block.name) or "Attachment"
                link = f"[{name}]({self._root}{quote(block.path, errors='replace')})" if block.path else name
                return f"{marker('attachment', path=block.path, name=block.name or None)}\n📎 {link}"


def write_time(time: str | None) -> str:
    """What follows the speaker in a heading."""
    return " · " + label(time[:16].replace("T", " ")) + " UTC" * time.endswith("Z") if time else ""


def write_title(title: str, part: int = 1) -> str:
    return f"\n# {label(title)}" + (f" (part {part})\n" if part > 1 else "\n")


def write_next(name: str, part: int) -> str:
    return f"\n{marker('next')}\n[Continued in part {part}]({quote(name)})\n"


def write_prose(text: str, typed: bool = False, field: str | None = None) -> str:
    """What a person `typed` is fenced where Markdown would change it. With `field`, it belongs to the call before."""
    if "\r\n" in text:
        return f"{marker('text', fenced=True, field=field)}\n{fence(text)}"
    pieces, has_plan = [], views.has_tagged_plan(text)
    text = views.plan_tags_as_words(text) if has_plan else text
    for index, (stretch, safe) in enumerate(prose.stretches(hide(text), typed)):
        opening = marker("more" if index else "text", fenced=not safe, field=field, plan=has_plan)
        pieces.append(f"{opening}\n{stretch if safe else fence(syntax.reveal(stretch))}")
    return "\n\n".join(pieces)


def without_markers(text: str) -> str:
    return _MARKER_LINE.sub("", text)


def _call(call: ToolCall, known: Action | None) -> str:
    action = recognise(call)  # what is written must follow from this call alone, even where two messages share a key
    if plan := next((key for key, role in action.roles.items() if role == "plan"), None):
        rest = {key: value for key, value in call.input.items() if key != plan}
        head = write_call(ToolCall(call.call_id, call.name, rest), action.roles)
        return f"{head}\n\n{write_prose(call.input[plan], field=plan)}"
    if isinstance(action, Question):
        return f"{write_call(call, action.roles, folded=True)}\n\n{views.write_questions(action.asked)}"
    return write_call(call, action.roles, folded=bool(known and known.kind == "todo" and known.todos))


def _marks(message: Message) -> str:
    return " · rewound" * message.rewound + " · no longer in the source" * message.gone


def _folded_prose(kind: str, summary: str, text: str, verbatim: bool = False) -> str:
    hidden = hide(text)
    fenced = verbatim or "\r\n" in text or not prose.is_safe(hidden)
    return f"{marker(kind, folded=True, fenced=fenced)}\n{fold(summary, fence(text) if fenced else hidden)}"


def _event(text: str, message: Message) -> str:
    name = "⚙️ " + (message.kind or "event").replace("`", "").capitalize() + _marks(message)
    if fits_inline(text):
        return f"{marker('text', inline=True)}\n> {label(name)}: {span(text)}"
    return _folded_prose("text", name, text, verbatim=message.kind in _VERBATIM_EVENTS)


def _result(result: ToolResult, action: Action, verdict: str | None, is_late: bool) -> str:
    inline = not result.text or fits_inline(result.text)
    opening = marker("result", id=result.call_id, error=result.is_error, child=result.child, inline=inline)
    child = f"sub-agent {result.child.replace('`', '')[:8]}" if result.child else ""
    origin = f"of {shorten(action.subject[:200].replace('`', ''), 60, placeholder='…')}" if is_late else ""
    tool = "Tool" if isinstance(action, Stray) else action.name or "Tool"
    if verdict:
        sign = name = f"📋 Plan {verdict}"
    elif action.outcome == "refused":
        sign, name = "🚫", f"🚫 {tool} refused"
    else:
        sign, name = ("❌", f"❌ {tool} error") if result.is_error else ("", f"{tool} output")
    if inline:
        words = (
            "↳",
            sign,
            (child or origin) and f"({label(child or origin)})",
            span(result.text) if result.text else "no output",
        )
        return f"{opening}\n{' '.join(filter(None, words))}"
    summary = " · ".join(filter(None, (name, child or origin, syntax.line_count(result.text))))
    return f"{opening}\n{fold(summary, fence(result.text))}"
