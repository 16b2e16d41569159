"""Tells the person's words from what Claude Code wraps around them, or writes in their name.

Anyone can type a tag. So text counts as the program's only in the shape that the program gives it: complete
elements that make up the whole text, or that stand apart at its edge.
"""

import re

from msgspec import Struct

from exporter.sources.claude_code.wording import Event, fenced, terminal_output

_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
_ELEMENT = re.compile(r"\s*<([a-z][\w-]*)(?: [^<>\n]*)?>(.*?)</\1>", re.DOTALL)
_INTERRUPTION = re.compile(r"\[(Request interrupted by user[^\]\n]*)\](?:\s*\Z|\n+)")
_OPENED_FILE = re.compile(r"The user opened the file (.+) in the IDE\.")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)")
_DISCLAIMER = "This may or may not be related to the current task."
_EDGE_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "local-command-caveat")
_TYPED_TAGS = ("command-name", "command-message", "bash-input", "user-memory-input")
_OUTPUT_TAGS = ("local-command-", "bash-stdout", "bash-stderr")
_NOTICE_TAGS = ("task-notification", "bash-notification", "agent-notification", "teammate-message")
_NOISE = ("Caveat: The messages below were generated", "[Image: source: ", "[Image source: ", "[Image: original ")


class Reading(Struct):
    words: str = ""
    """What is left when the wrappers are gone."""
    events: list[Event] = []


def read(text: str, *, typed: bool = False) -> Reading:
    """`typed` says that the record is marked as the person's own, and that this is all of its text."""
    if "<" not in text and not text.startswith("["):
        return Reading(text)
    reading = Reading()
    rest = _peel_end(_peel_start(text, reading.events))
    if (interruption := _INTERRUPTION.match(rest)) and not typed:
        reading.events.append(Event("interruption", interruption[1]))
        rest = rest[interruption.end() :]
    if (events := _whole(rest, typed)) is None:
        reading.words = rest
    else:
        reading.events += events
    return Reading(text) if typed and events is None and not rest.strip() else reading


def is_noise(text: str) -> bool:
    """Whether text that the program wrote is a note to the model, of no use to a reader."""
    return text.startswith(_NOISE)


def is_slash_command(text: str) -> bool:
    return bool(_SLASH_COMMAND.match(text))


def without_reminders(result: str, printed: str) -> str:
    """A tool's result without the reminders appended to it. `printed` is what the tool itself is known to have said."""
    while (stripped := result.rstrip()).endswith(_CLOSE) and (start := stripped.rfind(_OPEN)) >= 0:
        before, reminder = result[:start], stripped[start:]
        if not before.strip():  # such as the warning that a file is empty
            return reminder[len(_OPEN) : -len(_CLOSE)].strip()
        if not before.endswith("\n") or reminder in printed or "The user sent " in reminder:
            break
        result = before.rstrip("\n")
    return result


def _peel_start(text: str, events: list[Event]) -> str:
    while (element := _ELEMENT.match(text)) and element[1] in _EDGE_TAGS:
        tag, body, rest = element[1], element[2].strip(), text[element.end() :]
        opens_a_sentence = rest[:1] in (" ", ",", ".", ":", "?") and rest.partition("\n")[0].strip()
        if opens_a_sentence and not (tag.startswith("ide_") and body.startswith("The user ")):
            break
        if tag == "ide_opened_file" and (opened := _OPENED_FILE.match(body)):
            events.append(Event("context", f"Open in the editor: `{opened[1]}`"))
        elif tag in ("ide_opened_file", "ide_selection"):
            heading, _, selection = body.removesuffix(_DISCLAIMER).rstrip().partition("\n")
            events.append(Event("context", f"{heading}\n\n{fenced(selection)}" if selection else heading))
        text = rest.lstrip(" ").lstrip("\r\n")
    return text


def _peel_end(text: str) -> str:
    while text.rstrip().endswith(_CLOSE) and (start := text.rfind(f"\n{_OPEN}")) >= 0:
        before = text[:start].rstrip()
        quoted = before.endswith((":", "：")) or before.count("```") % 2
        if quoted or text.count(_CLOSE, start) > 1:
            break
        text = before
    return text


def _whole(text: str, typed: bool) -> list[Event] | None:
    """The events that a text made of the program's elements stands for; None for any other text."""
    elements, end = [], 0
    while element := _ELEMENT.match(text, end):
        elements.append((element[1], element[2]))
        end = element.end()
    if not elements or (typed and elements[0][0] not in _TYPED_TAGS):
        return None
    first, fields, rest = elements[0][0], dict(elements), text[end:]
    # Early 2.1 adds a line that says where the task's output is.
    if first in _NOTICE_TAGS and (not rest.strip() or (rest.startswith("\n") and "<task-id>" in text)):
        return [Event("notification", _notice(body)) for _, body in elements]
    if rest.strip():
        return None
    if first in ("command-name", "command-message"):
        name = (fields.get("command-name") or fields.get("command-message", "")).strip().removeprefix("/")
        return [Event("command", f"/{name} {fields.get('command-args', '').strip()}".rstrip()), *_outputs(elements)]
    if first == "bash-input":
        return [Event("command", fenced(f"! {fields[first].strip()}", "sh")), *_outputs(elements)]
    if first == "user-memory-input":
        return [Event("command", f"Remember: {fields[first].strip()}")]
    if first.startswith(_OUTPUT_TAGS):
        return _outputs(elements)
    if first.endswith("-hook"):
        return [Event("context", body.strip()) for _, body in elements]
    return None


def _outputs(elements: list[tuple[str, str]]) -> list[Event]:
    printed = [(tag, body) for tag, body in elements if tag.startswith(_OUTPUT_TAGS) and body != "(no content)"]
    texts = (terminal_output(body, always_fenced=tag.startswith("bash-")) for tag, body in printed)
    return [Event("output", text) for text in texts if text]


def _notice(body: str) -> str:
    fields = {tag: text.strip() for tag, text in _ELEMENT.findall(body)}
    told = [fields[tag] for tag in ("summary", "event", "result") if fields.get(tag)]
    if told:
        return "\n\n".join(told)
    return f"Task {fields['task-id']} {fields.get('status', '')}".rstrip() if "task-id" in fields else body.strip()
