"""The sessions of Kiro's editor before 1.0, which lie in its extension's storage.

A session's file has the prompts. Each reply there is a placeholder that names an *execution*, whose own file lists
what the agent said and did. The earliest versions have a `.chat` file instead, with what was sent to the model.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from exporter.model import Attachment, Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common.base import Part, open_regular
from exporter.sources.common.builder import ContentKeys, MessageBuilder
from exporter.sources.common.dig import dig, dig_mapping, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import as_text, json_object
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose, untagged
from exporter.sources.common.times import timestamp

EXTENSION = "kiro.kiroagent"

_SESSIONS, _INDEX = "workspace-sessions", "sessions.json"
_EXECUTIONS = "414d1636299d2b9e4ce7e17fb11f63e9"  # the same in every workspace
_EXECUTION_ID = re.compile(rb'"executionId":\s*"([^"]+)"')
_PLACEHOLDERS = ("On it.", "I will follow these instructions.")
_WRAPPERS = ("steering-reminder", "EnvironmentContext")
_QUIET_ACTIONS = ("model", "intentClassification", "steering", "specAgent")
_FIELD_NAMES = {"file": "path", "originalContent": "oldStr", "modifiedContent": "newStr"}
_FAILED = ("Error", "Rejected", "Canceled")


def sessions(root: Path, scan: Scan) -> Iterator[tuple[str, list[File], Json]]:
    """The id of each session, its files, and what the workspace's index says of it."""
    executions: dict[str, list[File]] = defaultdict(list)
    of_session: dict[str, list[str]] = defaultdict(list)
    for workspace in scan.folders(root):
        for file in (*scan.files(workspace / _EXECUTIONS), *scan.files(workspace, ".chat")):
            id, session = scan.recall("execution", file, _execution_and_session) or ("", "")
            executions[id].append(file)
            of_session[session].append(id)
    for workspace in scan.folders(root / _SESSIONS):
        listed = scan.recall("index", scan.file(workspace / _INDEX), _creation_times, quiet=True) or {}
        for file in scan.files(workspace, ".json"):
            if file.name != _INDEX:
                id = file.name.removesuffix(".json")
                named = {*(scan.recall("executions", file, _named_executions, quiet=True) or ()), *of_session[id]}
                files = [own for execution in sorted(named) if execution for own in executions[execution]]
                yield id, [file, *files], {"started": listed.get(id)}


def holds(part: Part) -> bool:
    return part.name.endswith(".chat") or f"/{_SESSIONS}/" in part.path or f"/{_EXECUTIONS}/" in part.path


def read(conversation: Conversation, parts: list[Part], notes: Notes) -> Conversation:
    session: Json = {}
    executions: dict[str, Json] = defaultdict(dict)
    for part in parts:
        with notes.guard(part.path):
            found = json_object(part, notes)
            if f"/{_SESSIONS}/" in part.path:
                session = max(found, session, key=lambda copy: len(dig_objects(copy, "history")))
            else:
                executions[dig_text(found, "executionId")] |= found
    reader = _Reader(executions, notes)
    for entry in notes.mappings(session, "history"):
        with notes.guard():
            reader.entry(entry)
    reader.tasks()
    title = dig_text(session, "title")
    conversation.messages, conversation.title = reader.builder.said, "" if title == "New Session" else title
    conversation.cwd = first_text(session, "workspaceDirectory", "workspacePath") or None
    conversation.details["resume"] = "in the editor"
    return conversation


class _Reader:
    def __init__(self, executions: dict[str, Json], notes: Notes) -> None:
        self.builder = MessageBuilder()
        self._unread, self._notes, self._keys = dict(executions), notes, ContentKeys()

    def entry(self, entry: Json) -> None:
        message, builder = self._notes.mapping(entry, "message"), self.builder
        key, blocks = dig_text(message, "id") or self._keys.of(message), self._blocks(message)
        builder.at(key, None)
        if message.get("role") == "user":
            attached = (
                f"{first_text(item, 'description', 'name')}\n\n{dig_text(item, 'content')}"
                for item in dig_objects(entry, "contextItems")
            )
            builder.event("context", "\n\n".join(attached))
            builder.prompt(blocks)
        elif message.get("role") == "assistant":
            own = [block for block in blocks if not (isinstance(block, Text) and block.text in _PLACEHOLDERS)]
            if not self._execution(dig_text(entry, "executionId")):
                logged = "\n\n".join(dig_text(log, "completion") for log in dig_objects(entry, "promptLogs"))
                builder.at(key, None)
                builder.reply(own or prose(Text, logged.strip()))
        elif message.get("role") not in ("system", "tool"):
            self._notes.unknown("role", message.get("role"))

    def tasks(self) -> None:
        """Add the executions that no reply names, such as a spec's tasks. An unnamed chat turn was taken back."""
        for id, execution in sorted(self._unread.items(), key=lambda pair: timestamp(pair[1].get("startTime")) or ""):
            if dig_text(execution, "workflowType") not in ("", "chat-agent"):
                self._execution(id)

    def _blocks(self, message: Json) -> list[Block]:
        content = message.get("content")
        parts = [{"text": content}] if isinstance(content, str) else self._notes.mappings(message, "content")
        text = untagged("\n".join(dig_text(part, "text") for part in parts), *_WRAPPERS).strip()
        urls = (dig_text(part, "imageUrl", "url") for part in parts if "imageUrl" in part)
        return [*prose(Text, text), *(self._notes.encoded_asset(u) if u else Attachment(None, "image") for u in urls)]

    def _execution(self, id: str) -> bool:
        """Add what an execution said and did. Returns whether that was anything."""
        execution, messages = self._unread.pop(id, {}), self.builder.messages
        before, model = len(messages), dig_text(execution, "metadata", "modelId")
        started = timestamp(execution.get("startTime") or dig(execution, "metadata", "startTime"))
        if messages and messages[-1].role == "user":  # a prompt has no time of its own
            messages[-1].time = messages[-1].time or started
        for number, action in enumerate(self._notes.mappings(execution, "actions")):
            self.builder.at(f"{id}:{action.get('actionId') or number}", timestamp(action.get("emittedAt")) or started)
            self._action(action, model)
        if len(messages) == before:
            self._chat(id, dig_objects(execution, "chat"), started, model)
        return len(messages) > before

    def _action(self, action: Json, model: str) -> None:
        builder, kind, output = self.builder, dig_text(action, "actionType"), action.get("output")
        if kind in ("say", "reasoning"):
            builder.reply(prose(Text if kind == "say" else Thinking, dig_text(output, "message")), model)
        elif kind == "specAgent":
            self._execution(dig_text(output, "executionId"))
        elif kind not in _QUIET_ACTIONS:
            given = {_FIELD_NAMES.get(name, name): value for name, value in dig_mapping(action, "input").items()}
            if kind == "create":
                given = {"path": given.get("path"), "text": given.get("newStr", "")}
            call = ToolCall(dig_text(action, "actionId") or builder.key or "", kind, given)
            builder.reply([call], model)
            state = dig_text(action, "actionState")
            if output or state in (*_FAILED, "Success", "Accepted"):
                text = dig_text(output, "output") if dig(output, "output") is not None else as_text(output)
                failed = state in _FAILED or bool(dig(output, "exitCode"))
                builder.result(ToolResult(call.call_id, text or dig_text(action, "errorMessage"), failed))

    def _chat(self, id: str, chat: list[Json], time: str | None, model: str) -> None:
        """A `.chat` file repeats the whole conversation. The execution's own replies follow the last prompt."""
        last_prompt = max((number for number, one in enumerate(chat) if one.get("role") == "human"), default=-1)
        for number, message in enumerate(chat[last_prompt + 1 :]):
            self.builder.at(f"{id}:chat{number}", time)
            text = dig_text(message, "content").strip()
            if message.get("role") == "bot" and text not in _PLACEHOLDERS:
                self.builder.reply(prose(Text, text), model)
            elif message.get("role") == "tool":
                self.builder.event("output", text)


def _execution_and_session(file: File) -> tuple[str, str]:
    if file.name.endswith(".chat"):  # large and many; the id comes first
        with open_regular(file.path) as stream:
            if found := _EXECUTION_ID.search(stream.read(4096)):
                return found[1].decode(errors="replace"), ""
    execution = json_object(Part.of_file(file), Notes())
    return dig_text(execution, "executionId"), dig_text(execution, "chatSessionId")


def _named_executions(file: File) -> list[str]:
    return [id.decode(errors="replace") for id in _EXECUTION_ID.findall(Part.of_file(file).read())]


def _creation_times(file: File) -> dict[str, str | None]:
    entries = dig_objects(embedded(Part.of_file(file).read()))
    return {dig_text(entry, "sessionId"): timestamp(entry.get("dateCreated")) for entry in entries}
