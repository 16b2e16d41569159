"""The messages of Gemini CLI and of Qwen Code, its fork, whose content is made of the parts of Gemini's API."""

import inspect
import re
from typing import Any

from msgspec import Struct

from exporter.model import Attachment, Block, Text, Thinking, ToolCall, ToolResult, Usage, conversation_id
from exporter.sources.common.builder import MessageBuilder, digest, recast
from exporter.sources.common.dig import dig, dig_objects, dig_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import read_usage, without_cached

_FILES = "--- Content from referenced files ---"
_BOOKKEEPING = (
    "<session_context>", "This is the Gemini CLI. We are setting up the context", "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context", "Okay, just setting up the context for our chat.",
)  # fmt: skip
_NUDGES = ("Please continue.", "System: Please continue.")
# Gemini's records don't say who sent them. These are the openings of all else that it sends in the user's role.
_PROGRAM_PROMPT = re.compile(
    r"System: Potential loop detected\.|(?:User has manually exited Plan Mode|Plan approved)\. Switching to [^\n]*\Z"
    r"|- \*\*Workspace Directories:\*\*\n|\[Continuing from previous AI thoughts\.\.\.\]\Z"
    r"|You have [^\n.]*\. You have one final chance to complete the task"
    r"|You are an AI agent that brings the power of Gemini directly into the terminal\."
)
_MADE_UP_REPLIES = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
_TAGGED = re.compile(r"\s*<(hook_context|system_note)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_HINT = re.compile(r"(?:User steering update|User hints):\s*<user_input>(.*)</user_input>", re.DOTALL)
_SUMMARY = re.compile(r"(?:<scratchpad>.*?|```\w*\s*)?<state_snapshot>", re.DOTALL)
_SHELL = re.compile(
    r"I ran the following shell command:\s*```sh\n(.*?)\n```\s*This produced the following result:\s*```\n(.*)```",
    re.DOTALL,
)
_BAD_EXIT = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_PART_FIELDS = {
    "text", "thought", "thoughtSignature", "inlineData", "fileData", "functionCall", "functionResponse",
    "executableCode", "codeExecutionResult",
}  # fmt: skip


class _Call(Struct):
    call: ToolCall
    answered: bool = False
    echoed: bool = False
    """Its result has been seen in a `user` message."""


def gist(record: Json) -> str:
    """What is the same in a message and in its copy in the model's history."""
    parts = _parts(record.get("content"), Notes())
    text = "".join(dig_text(part, "text") for part in parts if not part.get("thought"))
    calls = dig_objects(record, "toolCalls") or dig_objects([part.get("functionCall") for part in parts])
    answers = [dig_text(part, "functionResponse", "name") for part in parts if "functionResponse" in part]
    marks = [record.get("type"), [(call.get("name"), call.get("args") or {}) for call in calls], answers]
    return digest(marks) + text.strip()


class GeminiReader:
    def __init__(self, source: str, notes: Notes) -> None:
        self.builder = MessageBuilder()
        self._source, self._notes = source, notes
        self._calls: dict[str, _Call] = {}
        self._latest: list[_Call] = []
        self._asked = ""
        """The words of the latest prompt."""

    @property
    def anything_said(self) -> bool:
        return any(message.role != "event" or message.kind == "compaction" for message in self.builder.messages)

    def read(self, key: str, record: Json, rewound: bool) -> None:
        self.builder.at(key, timestamp(record.get("timestamp")), rewound)
        parts = _parts(record.get("content"), self._notes)
        match kind := record.get("type"):
            case "user":
                self._user(parts, _parts(record.get("displayContent"), self._notes))
            case "gemini":
                self._reply(record, parts)
            case "info" | "warning" | "error":
                text = "".join(self._texts(parts))
                is_cancel = text.startswith(("Request cancelled", "User cancelled"))
                self.builder.event(
                    "error" if kind == "error" else "interruption" if is_cancel else "notification", text
                )
            case _:
                self._notes.unknown("message", kind)

    def _user(self, parts: list[Json], shown: list[Json]) -> None:
        if any("functionResponse" in part for part in parts):
            self._responses(parts)
            hints = (_HINT.match(text.strip()) for text in self._texts(parts))
            self.builder.prompt([block for hint in hints if hint for block in prose(Text, hint[1].strip())])
            return
        typed, events, texts = [], list[tuple[str, str]](), self._texts(parts)
        for number, text in enumerate(texts):
            while tagged := _TAGGED.match(text):
                events.append(("context", tagged[2]))
                text = text[tagged.end() :]
            if injected := _injected(text.strip()):
                events += injected
                continue
            text, mark, files = text.partition(_FILES)
            typed.append(hint[1] if (hint := _HINT.match(text.strip())) else text)
            if mark:
                files = "\n".join([files, *texts[number + 1 :]]).strip().removesuffix("--- End of content ---")
                events.append(("context", files))
                break
        sent, displayed = "".join(typed).strip(), "".join(self._texts(shown)).strip()
        if self._is_follow_up(sent, displayed, has_files=_FILES in "".join(texts)):
            recast(self.builder.prompt([*prose(Text, sent), *self._files(parts)]), "context")
        elif words := displayed or sent:
            self._asked = words
            self.builder.prompt([Text(words), *self._files(parts)])
        else:
            self.builder.prompt(self._files(parts))
        for kind, text in events:
            self.builder.event(kind, text)

    def _is_follow_up(self, sent: str, displayed: str, *, has_files: bool) -> bool:
        """When Gemini or a hook tells the model to go on, the record's display text is the last prompt once more."""
        if displayed and displayed != self._asked:
            return False
        if sent in _NUDGES or (_PROGRAM_PROMPT.match(sent) and displayed != "/init"):
            return True
        is_expanded = has_files or displayed.startswith("/") or "@" in displayed
        return bool(sent and displayed) and displayed not in sent and not is_expanded

    def _reply(self, record: Json, parts: list[Json]) -> None:
        notes = self._notes
        thoughts = [_thought(thought, notes) for thought in notes.mappings(record, "thoughts")]
        thoughts = thoughts or [notes.text(part, "text") for part in parts if part.get("thought")]
        text = "".join(self._texts(parts))
        if text.strip() in _MADE_UP_REPLIES and not record.get("model"):
            return
        blocks = [block for thought in thoughts for block in prose(Thinking, thought)]
        blocks += [*prose(Text, text), *self._files(parts)]
        recorded = notes.mappings(record, "toolCalls")
        made = recorded or [notes.mapping(part, "functionCall") for part in parts if "functionCall" in part]
        calls = [_Call(self._call(fields, number)) for number, fields in enumerate(made)]
        # A reply with no usage of its own can repeat the calls of the one before, once they have run.
        known = [self._calls.get(call.call.call_id) for call in calls]
        calls = [
            old if old and old.call == new.call and not old.answered else new
            for old, new in zip(known, calls, strict=True)
        ]
        blocks += [call.call for call, old in zip(calls, known, strict=True) if call is not old]
        self.builder.reply(blocks, notes.text(record, "model"), _usage(notes.mapping(record, "tokens"), notes))
        self._calls |= {call.call.call_id: call for call in calls}
        self._latest = calls or self._latest
        for call, fields in zip(calls, recorded, strict=False):
            self._recorded_result(call, fields)

    def _call(self, fields: Json, number: int) -> ToolCall:
        id = self._notes.text(fields, "id") or f"{self.builder.key}.{number}"
        return ToolCall(id, self._notes.text(fields, "name"), tool_input(fields.get("args")))

    def _recorded_result(self, call: _Call, fields: Json) -> None:
        # The field can hold the results of all the calls that were made together.
        answers = _answers(_parts(fields.get("result"), self._notes))
        own = [parts for parts in answers if dig(parts[0], "functionResponse", "id") == call.call.call_id]
        parts, display = next(iter(own + answers), []), dig_text(fields, "resultDisplay")
        failed = fields.get("status") in ("error", "cancelled")
        if parts or failed:
            result, files = self._result(call, parts or [{"text": display or as_text(fields["status"])}])
            result.is_error = result.is_error or failed
            if agent := self._notes.text(fields, "agentId"):
                result.child = conversation_id(self._source, agent)
            self.builder.result(result, *files, time=timestamp(fields.get("timestamp")))

    def _responses(self, parts: list[Json]) -> None:
        for answer in _answers(parts):
            if not (response := self._notes.mapping(answer[0], "functionResponse")):
                continue
            id, name = dig_text(response, "id"), dig_text(response, "name")
            waiting = (call for call in self._latest if call.call.name == name and not call.echoed)
            call = self._calls.get(id) or next(waiting, None) or _Call(ToolCall(id or name, name, {}))
            call.echoed = True
            if not call.answered:
                result, files = self._result(call, answer)
                self.builder.result(result, *files)

    def _result(self, call: _Call, parts: list[Json]) -> tuple[ToolResult, list[Block]]:
        call.answered = True
        response = dig(parts, 0, "functionResponse", "response")
        if isinstance(response, dict) and response.keys() <= {"output", "error", "content"}:
            texts = [as_text(response[name]) for name in ("output", "content", "error") if response.get(name)]
        else:
            texts = [as_text(response)] if response else []
        text = "\n".join([*texts, *(text for text in self._texts(parts) if not _HINT.match(text.strip()))])
        failed = dig(response, "error") or (call.call.name == "run_shell_command" and _BAD_EXIT.search(text))
        files = self._files([*parts, *dig_objects(parts, 0, "functionResponse", "parts")])
        return ToolResult(call.call.call_id, text, bool(failed)), files

    def _texts(self, parts: list[Json]) -> list[str]:
        texts = []
        for part in parts:
            if code := dig_text(part, "executableCode", "code") or dig_text(part, "codeExecutionResult", "output"):
                texts.append(f"\n{fence(code)}\n")
            elif not part.get("thought") and (text := self._notes.text(part, "text")):
                texts.append(text)
        return texts

    def _files(self, parts: list[Json]) -> list[Block]:
        files: list[Block] = []
        for part in parts:
            if data := self._notes.mapping(part, "inlineData"):
                files.append(self._notes.encoded_asset(self._notes.text(data, "data"), dig_text(data, "mimeType")))
            elif uri := dig_text(part, "fileData", "fileUri"):
                files.append(Attachment(None, uri))
        return files


def _parts(content: Any, notes: Notes) -> list[Json]:
    values = content if isinstance(content, list) else [content]
    parts = notes.mappings({"content": [{"text": v} if isinstance(v, str) else v for v in values]}, "content")
    for part in parts:
        if part and _PART_FIELDS.isdisjoint(part):
            notes.unknown("part", min(part))
    return parts


def _answers(parts: list[Json]) -> list[list[Json]]:
    """Each `functionResponse` with the parts after it, which hold the files that the tool read."""
    answers: list[list[Json]] = []
    for part in parts:
        if "functionResponse" in part or not answers:
            answers.append([])
        answers[-1].append(part)
    return answers


def _injected(text: str) -> list[tuple[str, str]]:
    """The events in a part that Gemini wrote itself. An event with no text is not shown."""
    if text.startswith(_BOOKKEEPING):
        return [("context", "")]
    if _SUMMARY.match(text):
        return [("compaction", summary_text(text))]
    if shell := _SHELL.match(text):
        return [("command", f"!{shell[1]}"), ("output", shell[2])]
    if text.startswith(("I ran the following shell command:", "Background execution update:")):
        return [("output", text)]
    return []


def summary_text(text: str) -> str:
    """The sections of a `<state_snapshot>` as Markdown. The notes that the model made before it are left out."""
    body = text.rpartition("<state_snapshot>")[2].partition("</state_snapshot>")[0]

    def section(found: re.Match[str]) -> str:
        return f"\n\n**{found[1].replace('_', ' ').capitalize()}**\n\n{inspect.cleandoc(found[2])}"

    return re.sub(r"\s*<([a-z_]+)>(.*?)</\1>", section, body, flags=re.DOTALL).strip() or "The context was compressed."


def _thought(thought: Json, notes: Notes) -> str:
    subject, description = notes.text(thought, "subject"), notes.text(thought, "description")
    return f"**{subject}**\n\n{description}".strip() if subject else description


def _usage(tokens: Json, notes: Notes) -> Usage:
    usage = without_cached(read_usage(tokens, notes, "input", "output", "cached"))
    return usage + read_usage(tokens, notes, "tool", "thoughts")
