"""A `user` message of the API file, taken apart: the person's words, tool results, and what was injected."""

import re
from collections.abc import Iterator

from msgspec import Struct

from exporter.model import Message, Text, ToolResult, conversation_id
from exporter.sources.common import anthropic
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_objects, dig_text, embedded
from exporter.sources.common.jsonl import as_text, decode_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.tasks.replies import SPEECH

_HEADER = re.compile(r"\[([\w-]+)((?: .*?)?)\] Result:[ \t]*\r?\n?", re.DOTALL)
_WORDS = re.compile(r"<(task|feedback|answer|user_message)>")
_MENTION = re.compile(r"'([^'\n]+)' \(see below for (file|folder|site) content\)")
_ATTACHED = (
    "file_content|folder_content|url_content|terminal_output|workspace_diagnostics|git_working_state|git_commit|command"
)
_ATTACHMENT = re.compile(rf"\s*<({_ATTACHED})\b")
_ENVIRONMENT = re.compile(r"(?:\A|\n)\s*<(environment_details|potentially_relevant_details)>")
_SILENT = re.compile(
    r"\s*(#+ task_progress|#+ TODO LIST UPDATE|#+ Todo List|\[ERROR\] You did not use a tool|\[NOTE\] Some previous"
    r"|\(The user did not provide a new message|# task progress)",
    re.IGNORECASE,
)
_INJECTED = {
    "[TASK RESUMPTION]": "resumption",
    "Task resumption:": "resumption",
    "<explicit_instructions": "command",
    "<command name=": "command",
    "<hook_context": "hook",
    "This session is being continued": "compaction",
    "[read_file for ": "context",
    "Files attached by the user": "context",
    "Tool [": "error",
    "Skipping tool": "error",
}
_STOCK = re.compile(
    r"(?:\A|(?<=\n))(?:The user (?:has provided|provided|also provided|approved|did not submit)|You seem to be having"
    r"|New instructions for task|New message to respond to)[^\n]*\s*\Z"
)
_REMARK = re.compile(r"\s*(?:(?:The user|You seem to be|New instructions for|New message to)[^\n]*:\s*)")
_FAILED = re.compile(r'\s*(The tool execution failed|The user denied this|\{\s*"status":\s*"(error|denied)")')
_JSON_REMARK = re.compile(r'\s*(\{(?:[^"{}]|"(?:[^"\\]|\\.)*+")*+\})')
_RUNNING = "Command is still running"
_SUBTASK = re.compile(r"Subtask ([\w-]+) completed\.")


class _Result(Struct):
    call_id: str
    name: str
    block: ToolResult | None = None
    started: bool = False


class Inputs:
    """Reads the user messages of one task in order. `waiting` holds the calls that have no result yet."""

    def __init__(self, source: str, outputs: dict[str, Part], notes: Notes) -> None:
        self.waiting: list[tuple[str, str]] = []
        self.environments: list[str] = []
        self._source, self._outputs, self._notes = source, outputs, notes
        self._messages: list[Message] = []
        self._result: _Result | None = None
        self._typed: list[str] = []

    def read(self, message: Json, typed: list[str]) -> list[Message]:
        """`typed` is what the UI file says that the person wrote at this point."""
        self._messages, self._typed = [], typed
        for block in anthropic.parts(message, self._notes):
            with self._notes.guard():
                self._block(block)
        self._open(None)
        return self._messages

    def _block(self, block: Json) -> None:
        notes, kind = self._notes, block.get("type")
        if kind == "text":
            self._text(notes.text(block, "text"))
        elif kind == "image":
            words = next((m for m in reversed(self._messages) if m.role == "user"), None)
            shown = self._messages[-1] if self._messages and self._messages[-1].role == "tool" else None
            if holder := words or shown:
                holder.blocks.append(anthropic.file(block, notes))
            else:
                self._messages.append(Message("tool" if self._result else "user", [anthropic.file(block, notes)]))
        elif kind == "tool_result":
            call_id = notes.text(block, "tool_use_id")
            name = next((name for waiting, name in self.waiting if waiting == call_id), dig_text(block, "name"))
            self.waiting = [call for call in self.waiting if call[0] != call_id]
            self._open(result := _Result(call_id, name))
            for number, inner in enumerate(_result_blocks(block, notes)):
                if inner.get("type") == "text":
                    text = notes.text(inner, "text")
                    header = None if number else _HEADER.match(text)
                    self._body(text[header.end() :] if header else text)
                else:
                    self._block(inner)
            self._open(None)
            if result.block and block.get("is_error") is True:
                result.block.is_error = True
        else:
            notes.unknown("block", kind)

    def _text(self, text: str) -> None:
        if text.rstrip().endswith("_details>") and (environment := _ENVIRONMENT.search(text)):
            self.environments.append(text[environment.end() :])
            text = text[: environment.start()]
            if not text.strip():
                return self._open(None)
        # The block after a bare header is the tool's output, whatever it looks like.
        if self._result and not self._result.started and self._result.name not in SPEECH and not _HEADER.match(text):
            return self._body(text)
        if (header := _HEADER.match(text)) and (call := self._call_for(header[1], header[2] == " completed")):
            self._open(_Result(*call))
            return self._body(text[header.end() :])
        if header and self._result and header[1] == self._result.name:  # a remark on an approval has its own header
            self._result.started = False
            return self._body(text[header.end() :])
        if _SUBTASK.match(text) and (call := self._call_for("new_task", False)):
            self._open(_Result(*call))
            return self._body(text)
        injected = next((kind for start, kind in _INJECTED.items() if text.lstrip().startswith(start)), None)
        if _SILENT.match(text) or injected or header:
            self._open(None)
        if self._result:
            return self._body(text)
        quotes = injected in ("context", "compaction", "hook") or header or _ATTACHMENT.match(text)
        for piece in [text] if quotes else self._split(text, sure=True):
            if isinstance(piece, Message):
                self._say(piece)
            elif piece.strip() in self._typed:
                self._say(Message("user", [Text(piece.strip())]))
            elif not _SILENT.match(piece):
                self._event(injected or ("output" if header else "context"), piece)
        return None

    def _call_for(self, name: str, early: bool) -> tuple[str, str] | None:
        """XML-style calls have no ids, and pair by order. A sub-task's answer comes ahead of its call's own result."""
        call = next((call for call in self.waiting if call[1] == name), None)
        if call and not early:
            self.waiting.remove(call)
        return call or (("", name) if early or name in SPEECH else None)

    def _open(self, result: _Result | None) -> None:
        if self._result and self._result.name not in SPEECH and not self._result.block:
            self._output("")
        self._result = result

    def _body(self, text: str) -> None:
        if not self._result or not text.strip():
            return
        speaks, self._result.started = self._result.name in SPEECH, True
        for piece in self._split(text, sure=speaks):
            if isinstance(piece, Message):
                self._say(piece)
            elif speaks:
                self._event("error" if _FAILED.match(piece) else "notification", piece)
            elif piece.strip():
                self._output(piece)

    def _output(self, text: str) -> None:
        if not (result := self._result):
            return
        if (spilled := re.search(r"\bcmd-\d+\.txt", text[:2000])) and spilled[0] in self._outputs:
            text += "\n\n" + decode_text(self._outputs.pop(spilled[0]).read())
        if result.block:
            result.block.text += "\n" + text
        else:
            child = _SUBTASK.match(text)
            result.block = ToolResult(result.call_id, text, child=child and conversation_id(self._source, child[1]))
            self._messages.append(Message("tool", [result.block]))
        result.block.is_error |= _FAILED.match(text) is not None

    def _say(self, message: Message) -> None:
        if message.blocks and message not in self._messages:  # Roo Code repeats a remark inside the result
            self._messages.append(message)

    def _event(self, kind: str, text: str) -> None:
        text = "The task was resumed." if kind == "resumption" and text.strip() else text.strip()
        self._say(Message("event", prose(Text, text), kind=kind))

    def _split(self, text: str, sure: bool) -> Iterator[str | Message]:
        """The person's words as a message, between the text around them.

        A file that was read can hold the same tags. So unless the place is `sure` to be no tool's output, they
        count only after a stock sentence, or where the UI file confirms them.
        """
        remark = _JSON_REMARK.match(text) if '"feedback"' in text[:4000] or '"guidance"' in text[-40:] else None
        fields = (embedded(remark[1]) if remark else None) or {}
        if remark and dig_text(fields, "status") in ("approved", "denied", "guidance") and len(fields) == 2:
            yield Message("user", prose(Text, dig_text(fields, "feedback").strip()))
            yield "The user denied this operation." if fields["status"] == "denied" else ""
            yield text[remark.end() :].lstrip("\r\n")
            return
        start = text.find("</explicit_instructions>") + 1 if text.lstrip().startswith("<explicit_") else 0
        for opening in self._openings(text, start, sure):
            before, (words, after) = text[: opening.start()], self._enclosed(text[opening.end() :], opening[1])
            running = text.startswith(_RUNNING) and before.endswith("\n") and not after.strip()
            if (words and words in self._typed) or running or sure or _REMARK.fullmatch(before):
                yield _STOCK.sub("", before)
                yield Message("user", prose(Text, _MENTION.sub(_as_typed, words)))
                if _ATTACHMENT.match(after):
                    yield Message("event", [Text(after.strip())], kind="context")
                else:
                    yield after.lstrip("\r\n")
                return
        yield text

    def _openings(self, text: str, start: int, sure: bool) -> Iterator[re.Match[str]]:
        """The tags worth a closer look: a file can hold thousands."""
        remark = _REMARK.match(text)
        for opening in _WORDS.finditer(text, start):
            typed = any(text[opening.end() : opening.end() + 40].lstrip().startswith(t[:20]) for t in self._typed if t)
            if sure or typed or text.startswith(_RUNNING) or (remark and remark.end() == opening.start()):
                yield opening

    def _enclosed(self, text: str, tag: str) -> tuple[str, str]:
        """The words up to their closing tag, and the rest. Both the words and an attached file can hold that tag."""
        ends = list(re.finditer(f"</{tag}>", text))
        confirmed = (end for end in ends if text[: end.start()].strip() in self._typed)
        likely = (end for end in ends if re.compile(rf"\s*(<({_ATTACHED}|files)\b|\Z)").match(text, end.end()))
        end = next(confirmed, None) or next(likely, None) or next(reversed(ends), None)
        return (text[: end.start()].strip(), text[end.end() :]) if end else (text.strip(), "")


def _result_blocks(result: Json, notes: Notes) -> list[Json]:
    """Where a session copied a task, a list of blocks became a string of JSON."""
    content = result.get("content")
    listed = dig_objects(embedded(content)) if isinstance(content, str) and content.startswith('[{"type"') else []
    if listed and all(block.get("type") in ("text", "image") for block in listed):
        return listed
    return [{"type": "text", "text": as_text(content)}] if isinstance(content, dict) else anthropic.parts(result, notes)


def _as_typed(mention: re.Match[str]) -> str:
    return f"@{mention[1]}" if mention[2] == "site" else f"@/{mention[1]}"
