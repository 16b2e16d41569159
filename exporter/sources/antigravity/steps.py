"""Joins the steps of a conversation's logs and database, and turns them into messages."""

import re
from textwrap import dedent

from exporter.model import Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.antigravity import database
from exporter.sources.common.base import Snapshot
from exporter.sources.common.builder import MessageBuilder, linked
from exporter.sources.common.dig import dig_list, embedded
from exporter.sources.common.jsonl import log_records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.uris import uri_path

SOURCE_KEY = "antigravity"
EDITOR_FOLDERS = ("antigravity", "antigravity-ide")
LOGS = ("transcript.jsonl", "transcript_full.jsonl")
"""The first cuts long text, and encodes each argument as JSON once more."""

_REQUEST = re.compile(r"<USER_REQUEST>(.*)</USER_REQUEST>|<USER_REQUEST>(.*)", re.DOTALL)
_MODEL = re.compile(r"changed setting `Model Selection` from .*? to (.+?)\.(?:\s|$)")
_TITLE = re.compile(r"^# USER Objective:\n(.+)", re.MULTILINE)
_NOTICE = re.compile(r"^<SYSTEM_MESSAGE>\n(?:\[Message\] .*?content=)?(.*)</SYSTEM_MESSAGE>", re.DOTALL | re.MULTILINE)
_STAMPS = re.compile(r"\A(?:(?:Created|Completed) At: .*\n?)+")
_FAILED = re.compile(r"\s*(?:The command failed with exit code|Encountered error in step execution)")
_AGENT = re.compile(r'"conversationId":\s*"([^"]+)"(?:[^}]*?"workspaceUris":\s*\[\s*"([^"]+)")?')
_QUIET = ("CONVERSATION_HISTORY", "EPHEMERAL_MESSAGE", "KNOWLEDGE_ARTIFACTS", "KNOWLEDGE_GENERATION", "DIRECTORY_RULES")
_TOOLS = {"LIST_DIRECTORY": "list_dir"}
"""The tool whose result a step is, where that is not the step's type in small letters."""


def started_agents(result: str) -> dict[str, str | None]:
    """The sub-agents that a result announces, each with its folder."""
    if not _STAMPS.sub("", result[:200]).lstrip().startswith("Created the following subagents"):
        return {}
    return {id: uri_path(folder) for id, folder in _AGENT.findall(result)}


def conversation(snapshot: Snapshot, notes: Notes) -> Conversation:
    facts, stored = snapshot.facts, database.Stored()
    for part in snapshot.parts:
        if part.name not in LOGS:
            with notes.guard(part.path):
                stored = database.read(part, notes)
    reader = _StepReader(facts.get("children", []), notes)
    for step in _joined(snapshot, stored, notes):
        notes.at(*step.get("place", (notes.file, None)))
        with notes.guard():
            reader.read(step)
    messages = reader.builder.said
    while messages and messages[-1].kind == "output":  # a result that was logged ahead of its call
        messages.pop()
    in_editor = any(f".gemini/{name}/" in snapshot.parts[-1].path for name in EDITOR_FOLDERS)
    return Conversation(
        SOURCE_KEY,
        facts["id"],
        messages,
        title=stored.title.strip("# ") or reader.title,
        cwd=facts.get("cwd") or stored.cwd or facts.get("agents_cwd"),
        git_branch=stored.branch,
        usage=reader.builder.usage,
        parent=linked(SOURCE_KEY, facts.get("parent")),
        details={"resume": "in the editor"} if in_editor else {},
    )


def _joined(snapshot: Snapshot, stored: database.Stored, notes: Notes) -> list[Json]:
    """Lines are out of order, and a rewind uses numbers again: so a step is known by its number and its time."""
    logged: dict[tuple[int, str], Json] = {}
    for name in LOGS:
        for step in log_records(snapshot.parts, name, notes):
            step["step_index"], step["created_at"] = notes.count(step, "step_index"), timestamp(step.get("created_at"))
            extra = {"place": (notes.file, notes.line), "decoded": name == LOGS[1]}
            logged[step["step_index"], step["created_at"] or ""] = step | extra
    prompts = [place for place, step in logged.items() if step.get("type") == "USER_INPUT"]
    numbers = [number for number, _ in sorted(prompts, key=lambda place: (place[1], place[0]))]
    times = sorted(time for _, time in prompts)
    rewinds = [(numbers[at], times[at]) for at in range(1, len(numbers)) if numbers[at] <= numbers[at - 1]]
    by_branch: dict[tuple[int, int], Json] = {}
    for (number, time), step in sorted(logged.items()):
        branch = sum(when <= time for _, when in rewinds)
        by_branch[branch, number] = step | {"rewound": any(start <= number for start, _ in rewinds[branch:])}
    live = {place[1]: step for place, step in by_branch.items() if not step["rewound"]}
    for number, row in stored.steps.items():
        if number in live:
            step = live[number]
            wanted = ["usage", "images", "model", "tool", *dig_list(step, "truncated_fields")]
            wanted += ["decoded"] if "tool_calls" in wanted else []
            step |= {field: row[field] for field in wanted if isinstance(field, str) and row.get(field)}
        else:
            by_branch[sum(when <= (row["created_at"] or "~") for _, when in rewinds), number] = row
    return [step for _, step in sorted(by_branch.items())]


class _StepReader:
    def __init__(self, children: list[str], notes: Notes) -> None:
        self.builder = MessageBuilder()
        self.title = ""
        self._children, self._notes = children, notes
        self._model = self._turn = ""
        self._waiting: list[ToolCall] = []

    def read(self, step: Json) -> None:
        builder, kind, text = self.builder, self._notes.text(step, "type"), self._notes.text(step, "content")
        if kind == "USER_INPUT":
            self._turn = re.sub(r"\D", "", step["created_at"] or "")
        builder.at(f"{self._turn}.{step['step_index']}", step["created_at"], step.get("rewound", False))
        if kind == "PLANNER_RESPONSE":
            self._reply(step, text)
            return
        builder.spend(step.get("usage"))
        if kind == "USER_INPUT":
            self._prompt(step, text)
        elif kind == "CHECKPOINT":
            if title := _TITLE.search(text):
                self.title = self.title or title[1].strip("# ")
            if not text.startswith("{{ CHECKPOINT 0 }}"):  # every conversation gets that one, only for its title
                builder.event("compaction", text)
        elif kind == "SYSTEM_MESSAGE":
            builder.event("notification", notice[1] if (notice := _NOTICE.search(text)) else text)
        elif kind == "ERROR_MESSAGE":
            builder.event("error", text or self._notes.text(step, "error"))
        elif step.get("source") == "MODEL":
            self._result(step, dedent(_STAMPS.sub("", text)).strip("\n"))
        elif step.get("source") == "USER_EXPLICIT":  # what the person did in the editor or the terminal
            builder.event("context", _STAMPS.sub("", text))
        elif kind not in _QUIET:
            self._notes.unknown("step", kind)
            builder.event("context", text)

    def _prompt(self, step: Json, text: str) -> None:
        request = _REQUEST.search(text)
        if model := _MODEL.search(text, request.end() if request else 0):
            self._model = model[1]
        words = (request[1] or request[2] or "") if request else text
        images = [self._notes.encoded_asset(data, media_type) for data, media_type in step.get("images", ()) if data]
        self.builder.prompt([*prose(Text, words.strip()), *images])

    def _reply(self, step: Json, text: str) -> None:
        notes, self._waiting = self._notes, []
        for number, call in enumerate(notes.mappings(step, "tool_calls")):
            given = notes.mapping(call, "args")
            if not step.get("decoded"):
                given = {name: value if (inner := embedded(value)) is None else inner for name, value in given.items()}
            self._waiting.append(ToolCall(f"{self.builder.key}.{number}", notes.text(call, "name"), given))
        blocks = [*prose(Thinking, notes.text(step, "thinking").strip()), *prose(Text, text), *self._waiting]
        self.builder.reply(blocks, self._model or step.get("model"), step.get("usage"))

    def _result(self, step: Json, text: str) -> None:
        """Calls have no ids. A result is that of the first waiting call that fits it."""
        name = step.get("tool") or _TOOLS.get(step["type"], step["type"].lower())
        call = next((call for call in self._waiting if call.name == name), next(iter(self._waiting), None))
        if call is None:
            self.builder.event("output", text)
            return
        self._waiting.remove(call)
        failed = step.get("status") in ("ERROR", "CANCELED") or bool(_FAILED.match(text))
        child = next((id for id in started_agents(text) if id in self._children), None)
        text = text or self._notes.text(step, "error")
        self.builder.result(ToolResult(call.call_id, text.lstrip("\t"), failed, linked(SOURCE_KEY, child)))
