"""Agent transcripts: the thin account, in JSON Lines or plain text, that has no results, ids or models."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from exporter.model import STAND_IN, Attachment, Block, Conversation, Text, Thinking, ToolCall, ToolResult
from exporter.sources.common import anthropic
from exporter.sources.common.base import Part, Snapshot, open_regular
from exporter.sources.common.builder import MessageBuilder
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import File
from exporter.sources.common.jsonl import as_text, decode_text, records, tool_input
from exporter.sources.common.notes import Json, Notes, SourceError
from exporter.sources.common.prose import prose, text_of
from exporter.sources.cursor import prompts

FOLDER = "agent-transcripts"

_SIDE_FILE = re.compile(r"[/\\](agent-tools|assets)[/\\]+(\w[\w.-]*\.(?:txt|png|jpe?g|gif|webp))\b")
_PATH = re.compile(r'(?:"|: )((?:/|[A-Za-z]:[/\\])[^"\r\n]{1,500})')
_WITHHELD = re.compile(r"(?:^|\n)\[REDACTED\]\s*\Z")
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*$\n?", re.MULTILINE)
_TEXT_BLOCK = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?(.*)\n?((?:[ \t].*\n?|\n)*)", re.MULTILINE)


def is_transcript(label: str) -> bool:
    return f"/{FOLDER}/" in label


def slug(path: str) -> str:
    """A folder's name under `projects`. It can't be reversed, but a known path can be checked against it."""
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def folder_named(file: File, wanted: str) -> str | None:
    """The folder, among those above the paths in a transcript, whose slug is `wanted`."""
    with open_regular(file.path) as stream:
        text = decode_text(stream.read(1 << 20)).replace("\\\\", "\\")
    for path in _PATH.findall(text):
        ends = (end.start() for end in re.finditer(r"[/\\]|$", path))
        if folder := next((path[:end] for end in ends if slug(path[:end]) == wanted), None):
            return str(folder)
    return None


def parts(file: File) -> list[Part]:
    """The transcript, with the long outputs and the pictures that it names."""
    found = [Part(file.label, Part.of_file(file).open, rewritten=True)]
    project = next(folder.parent for folder in Path(file.path).parents if folder.name == FOLDER)
    for folder, name in sorted(set(_SIDE_FILE.findall(decode_text(found[0].read())))):
        with suppress(OSError, SourceError), open_regular(project / folder / name) as side:
            label = f"{file.label.rpartition(f'/{FOLDER}/')[0]}/{folder}/{name}"
            found.append(Part.of_bytes(label, side.read(), rewritten=False))
    return found


def read(name: str, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    sides = {part.name: part for part in snapshot.parts if not is_transcript(part.path)}
    for part in snapshot.parts:
        if is_transcript(part.path):
            with notes.guard(part.path):
                reader = _TranscriptReader(dict(sides), notes)
                if part.path.endswith(".txt"):
                    reader.plain(decode_text(part.read()).replace("\r\n", "\n"))
                else:
                    reader.lines(part)
                yield Conversation("cursor", name, reader.builder.messages)


class _TranscriptReader:
    def __init__(self, sides: dict[str, Part], notes: Notes) -> None:
        self.builder = MessageBuilder()
        self._sides, self._notes = sides, notes

    def lines(self, part: Part) -> None:
        for record in records(part, self._notes):
            with self._notes.guard():
                role, kind = record.get("role"), record.get("type")
                if role == "user":
                    self._prompt(text_of(self._blocks(record)))
                elif role == "assistant":
                    self._reply(self._blocks(record))
                elif kind in ("error", "turn_ended"):
                    error = dig_text(record, "error", "message") or as_text(record.get("error"))
                    if record.get("status") in ("aborted", "cancelled"):
                        self.builder.event("interruption", error or "Interrupted")
                    else:
                        self.builder.event("error", error)
                else:
                    self._notes.unknown("record", role or kind)

    def plain(self, text: str) -> None:
        turns = _SPEAKER.split(text)
        if len(turns) == 1 and text.strip():
            self._notes.problem("no message was found in the transcript", kind="unknown version")
        prompt = ""
        for role, body in zip(turns[1::2], turns[2::2], strict=True):
            if prompt or role == "user":  # inside an open tag, a line `user:` is part of what was pasted
                prompt = f"{prompt}{role}:\n{body}" if prompt else body
                if "<user_query>" not in prompt or "</user_query>" in prompt:
                    self._prompt(prompt)
                    prompt = ""
            else:
                self._plain_reply(body)
        self._prompt(prompt)

    def _plain_reply(self, body: str) -> None:
        blocks: list[Block] = []
        waiting: list[ToolCall] = []
        pieces = _TEXT_BLOCK.split(body)
        for start in range(0, len(pieces), 4):
            blocks += prose(Text, pieces[start].strip())
            kind, head, indented = pieces[start + 1 : start + 4] or ("", "", "")
            inner = textwrap.dedent(indented).strip()
            if kind == "Thinking" and (thought := f"{head}\n{inner}".strip()):
                blocks.append(Thinking(thought))
            elif kind == "Tool call":
                call_id = f"{self.builder.next_reply}{STAND_IN}{start // 4}"
                waiting.append(ToolCall(call_id, head.strip(), _arguments(inner)))
                blocks.append(waiting[-1])
            elif kind == "Tool result":
                call = next((call for call in waiting if call.name == head.strip()), None)
                waiting = [other for other in waiting if other is not call]
                if inner:
                    self._reply(blocks)
                    self.builder.result(ToolResult(call.call_id if call else "", inner))
                    blocks = []
        self._reply(blocks)

    def _blocks(self, record: Json) -> list[Block]:
        listed = anthropic.parts(self._notes.mapping(record, "message"), self._notes)
        return anthropic.blocks(listed, self._notes, self.builder.next_reply + STAND_IN.removesuffix("-"))

    def _prompt(self, text: str) -> None:
        listed = re.search(r"<image_files>.*?</image_files>", prompts.split(text)[0], re.DOTALL)
        names = re.findall(r"[/\\]([^/\\\n]+\.(?:png|jpe?g|gif|webp))\b", listed[0]) if listed else []
        pictures = [
            self._notes.asset(self._sides[n].read()) if n in self._sides else Attachment(None, n) for n in names
        ]
        prompts.add_prompt(self.builder, text, pictures)

    def _reply(self, blocks: list[Block]) -> None:
        blocks = [Text(_WITHHELD.sub("", b.text).rstrip()) if isinstance(b, Text) else b for b in blocks]
        self.builder.reply([b for b in blocks if not isinstance(b, Text | Thinking) or b.text])
        # A long output is the one result that survives: it stands with the first call that reads its file.
        for call in (block for block in blocks if isinstance(block, ToolCall)):
            named = _SIDE_FILE.search(dig_text(call.input, "path"))
            if named and named[1] == "agent-tools" and (side := self._sides.pop(named[2], None)):
                self.builder.result(ToolResult(call.call_id, decode_text(side.read())))


def _arguments(text: str) -> Json:
    pieces = re.split(r"^([\w-]+): ?", text, flags=re.MULTILINE)
    if pieces[0] or len(set(pieces[1::2])) < len(pieces[1::2]):
        return tool_input(text)
    return {name: value.rstrip("\n") for name, value in zip(pieces[1::2], pieces[2::2], strict=True)}
