"""A task from its two files: the API file tells it, and the UI file adds times, usage and whatever that one lost."""

import re
from collections import defaultdict
from functools import partial
from itertools import takewhile

from exporter.model import Conversation, Message, Text, ToolCall, ToolResult, conversation_id
from exporter.sources.common import anthropic
from exporter.sources.common.base import Part
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of, prose, text_of
from exporter.sources.common.tasks import files, ui
from exporter.sources.common.tasks.alignment import align, is_reply, is_summary
from exporter.sources.common.tasks.inputs import Inputs
from exporter.sources.common.tasks.replies import add_thought, read_reply
from exporter.sources.common.times import epoch, timestamp
from exporter.sources.common.tokens import read_usage
from exporter.sources.common.torn import read_list

_CWD = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)
_MODEL = re.compile(r"^# Current Mode\b.*?^<model>([^<\n]+)</model>", re.MULTILINE | re.DOTALL)


def read_task(source: str, name: str, parts: list[Part], entry: Json, notes: Notes) -> Conversation:
    """`parts` may hold the folder more than once, from two editors: the copy that went furthest counts."""
    folders: defaultdict[str, dict[str, Part]] = defaultdict(dict)
    for part in parts:
        folders[part.path.rpartition(f"/{name}/")[0]][part.name] = part
    copies = []
    for folder in folders.values():
        shown = next((folder[file] for file in files.UI if file in folder), None)
        rounds = ui.rounds(read_list(shown, notes)[1], notes)
        api = read_list(folder.get(files.API), notes)[1]
        copies.append(tell(source, name, api, rounds, folder, entry, notes))
    return max(copies, key=lambda copy: len(copy.messages), default=Conversation(source, name, []))


def tell(
    source: str, name: str, api: list[Json], rounds: list[ui.Round], folder: dict[str, Part], entry: Json, notes: Notes
) -> Conversation:
    item, metadata = (embedded(folder[f].read()) if f in folder else None for f in (files.HISTORY_ITEM, files.METADATA))
    entry = entry | next(iter(files.entries([item]).values()), {})
    teller = _Teller(source, api, rounds, Inputs(source, dict(folder), notes), notes)
    messages = teller.tell()
    _name_models(messages, dig_objects(metadata, "model_usage"))
    unnamed = "modelId" in entry and not any(message.model for message in messages)
    parent = entry.get("parentTaskId")
    return Conversation(
        source,
        name,
        messages,
        cwd=entry.get("cwdOnTaskInitialization") or entry.get("workspace") or teller.cwd,
        models=[entry["modelId"]] if unnamed else [],
        usage=ui.total_usage(rounds, source, notes),
        parent=conversation_id(source, parent) if parent else None,
        details={"mode": entry["mode"]} if "mode" in entry else {},
    )


class _Teller:
    def __init__(self, source: str, api: list[Json], rounds: list[ui.Round], inputs: Inputs, notes: Notes) -> None:
        self.cwd: str | None = None
        self._source, self._api, self._rounds, self._inputs, self._notes = source, api, rounds, inputs, notes
        self._builder = MessageBuilder()
        self._model: str | None = None
        self._told = 0
        """The last round whose reply is in the thread. What the person typed in it is still to come."""
        self._results: list[Message] = []
        """Of that reply, as the UI file shows them. They serve where no later request holds them."""
        self._summaries = any(map(is_summary, api))

    def tell(self) -> list[Message]:
        places = align(self._api, self._rounds)
        between: list[Json] = []
        for index, message in enumerate(self._api):
            if is_reply(message):
                self._gap(between, places.get(index, self._told + 1), aligned=index in places)
                with self._notes.guard():
                    self._reply(message, self._rounds[places[index]] if index in places else ui.Round({}, []))
                between = []
            else:
                between.append(message)
        self._gap(between, len(self._rounds), aligned=True, last=True)
        messages = self._builder.messages
        for at in range(len(messages) - 1):  # Roo Code puts the person's words ahead of the result that they refuse
            if messages[at].kind == "refusal" and _is_denial(messages[at + 1]) and messages[at - 1].role != "tool":
                messages[at : at + 2] = messages[at + 1], messages[at]
        return messages

    def _gap(self, between: list[Json], upto: int, aligned: bool, last: bool = False) -> None:
        """All that lies between the reply before and the one of the round `upto`."""
        lacking = [number for number in range(self._told + 1, upto) if self._rounds[number].output] if aligned else []
        if last and self._api and lacking == [upto - 1] and self._rounds[-1].output[-1].get("partial") is True:
            lacking = []  # it is streaming, and the API file is about to have it whole
        for number in lacking:
            early = list(takewhile(partial(self._precedes, number, last), between))
            self._between(early, number)
            between = between[len(early) :]
            self._shown_reply(self._rounds[number])
        self._between(between, upto, advance=aligned)

    def _precedes(self, number: int, last: bool, record: Json) -> bool:
        """Whether a message was sent before the reply of a round that the API file lacks."""
        sent, following = record.get("ts"), dig([one.request for one in self._rounds[number + 1 : number + 2]], 0, "ts")
        if isinstance(sent, int) and isinstance(following, int):
            return sent < following
        # A file that was cut short ends with it. One that lost its middle kept the task.
        return last or "<task>" in (dig_text(record, "content", 0, "text") or dig_text(record, "content"))

    def _between(self, between: list[Json], upto: int, advance: bool = True) -> None:
        """The API file's messages `between` two replies, and what only the rounds before `upto` have."""
        rounds = self._rounds[self._told : upto]
        rows = [row for one in rounds for row in one.typed]
        sent = self._rounds[upto].request if advance and upto < len(self._rounds) else {}
        messages: list[Message] = []
        for record in between:
            with self._notes.guard():
                for message in self._input(record, [row["text"].strip() for row in rows]):
                    message.time = timestamp(record.get("ts")) or timestamp(sent.get("ts"))
                    messages.append(message)
        unsent = self._confirm([message for message in messages if message.role == "user"], rows)
        told = "\n".join(b.text for message in messages for b in message.blocks if isinstance(b, Text | ToolResult))
        unsent += [e for one in rounds for e in ui.events(one, not self._summaries) if text_of(e.blocks) not in told]
        for extra in sorted(unsent, key=lambda message: message.time or ""):
            later = (at for at, m in enumerate(messages) if m.role == "user" and (m.time or "") > (extra.time or ""))
            messages.insert(next(later, len(messages)), extra)
        results = [] if any(message.role == "tool" for message in messages) else self._results
        for message in results + messages:
            self._builder.add(message)
        self._results = []
        if advance:
            self._told = upto
        elif rounds:  # their rows are spent
            self._rounds[self._told] = ui.Round(rounds[0].request, [])

    def _confirm(self, prompts: list[Message], rows: list[Json]) -> list[Message]:
        """Give prompts the time and the very words of their rows, and return the rows that have no prompt.

        Mentions and slash commands are rewritten for the model, so where the numbers agree, order decides.
        """
        left = [ui.prompt(row, self._notes) for row in rows]
        by_order = len(left) == len(prompts)
        for prompt in prompts:
            alike = (row for row in left if by_order or text_of(row.blocks) == text_of(prompt.blocks))
            if typed := next(alike, None):
                left.remove(typed)
                pictures = [] if files_of(typed.blocks) else files_of(prompt.blocks)
                prompt.blocks, prompt.time = typed.blocks + pictures, typed.time or prompt.time
        return left

    def _input(self, record: Json, typed: list[str]) -> list[Message]:
        if is_summary(record):
            texts = [dig_text(b, "text") for b in anthropic.parts(record, self._notes) if b.get("type") == "text"]
            summary = "\n\n".join(t for t in texts if not t.lstrip().startswith(("<environment_", "<system-reminder")))
            return [Message("event", prose(Text, summary), kind="compaction")]
        if record.get("role") != "user":
            if record.get("type") != "reasoning":
                self._notes.unknown("role", record.get("role"))
            return []
        messages = self._inputs.read(record, typed)
        if any(map(_is_denial, messages)):
            for message in messages:
                if message.role == "user":
                    message.kind = "refusal"
        while self._inputs.environments:
            environment = self._inputs.environments.pop(0).replace("\r\n", "\n")
            self.cwd = self.cwd or _cwd(environment)
            self._model = match[1] if (match := _MODEL.search(environment)) else self._model
        return messages

    def _reply(self, record: Json, one: ui.Round) -> None:
        notes = self._notes
        reply = read_reply(record, self._builder.next_reply, notes)
        for thought in reversed(one.reasoning):
            add_thought(reply.blocks, thought)
        self._inputs.waiting = reply.calls
        self._results = ui.results_for([block for block in reply.blocks if isinstance(block, ToolCall)], one)
        time = timestamp(record.get("ts")) or timestamp(dig(one.output, 0, "ts"))
        model = notes.text(notes.mapping(record, "modelInfo"), "modelId") or self._model
        tokens = notes.mapping(notes.mapping(record, "metrics"), "tokens")
        usage = ui.usage(one.details, self._source, notes)
        if not usage.total:
            usage = read_usage(tokens, notes, "prompt", "completion", "cached")
        provider = dig_text(record, "modelInfo", "providerId") or None
        self._builder.reply(reply.blocks, model, usage, time).provider = provider
        for kind, text in reply.events:
            self._builder.event(kind, text, time=time)

    def _shown_reply(self, one: ui.Round) -> None:
        key = self._builder.next_reply
        blocks, self._results = ui.reply(one, key)
        self._inputs.waiting = [(block.call_id, block.name) for block in blocks if isinstance(block, ToolCall)]
        usage = ui.usage(one.details, self._source, self._notes)
        self.cwd = self.cwd or _cwd(dig_text(one.details, "request"))
        model = dig_text(one.request, "modelInfo", "modelId") or self._model
        provider = dig_text(one.request, "modelInfo", "providerId") or None
        self._builder.reply(blocks, model, usage, timestamp(one.output[0].get("ts"))).provider = provider


def _is_denial(message: Message) -> bool:
    return any(isinstance(b, ToolResult) and b.text.startswith("The user denied this") for b in message.blocks)


def _cwd(environment: str) -> str | None:
    if not (match := _CWD.search(environment)):
        return None
    if not match[1].startswith("Primary: "):
        return match[1]
    root = re.search(
        rf"^- {re.escape(match[1][9:])}: (.+?)(?: \((?:git|mercurial|none)\))?$", environment, re.MULTILINE
    )
    return root[1] if root else None


def _name_models(messages: list[Message], changes: list[Json]) -> None:
    """`task_metadata.json` lists each change of model with its time."""
    for message in messages:
        if message.role == "assistant" and not message.model:
            earlier = [c for c in changes if message.time and epoch(timestamp(c.get("ts"))) <= epoch(message.time)]
            known = earlier or (changes if len({dig_text(change, "model_id") for change in changes}) == 1 else [])
            message.model = dig_text(known, -1, "model_id") or None
            message.provider = dig_text(known, -1, "model_provider_id") or None
