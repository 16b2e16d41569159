"""Makes a conversation of each run in a history."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from exporter.model import Block, Conversation, Message, Text, Thinking, Usage
from exporter.sources.aider.lines import Kind, sections
from exporter.sources.common.base import Snapshot
from exporter.sources.common.builder import MessageBuilder, digest
from exporter.sources.common.jsonl import decode_text
from exporter.sources.common.notes import Notes
from exporter.sources.common.prose import prose
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import add_usage, without_cached

SOURCE_KEY = "aider"

_MODES = ("/ask", "/code", "/architect", "/context")
_INJECTED = (
    "# Fix any errors below, if possible.", "# Question:", "I ran this command:",
    "I've written your instructions in comments in the code", 'Find the "AI" comments below',
)  # fmt: skip
_GROUP_ANSWER = re.compile(r".*\(Y\)es/\(N\)o.*(?:all|skip)")
_MODEL = re.compile(r"(Models?|Main model|Editor model): (\S+)(?: with |$)")
_BANNER = re.compile(r"Aider v\d|Git repo: |Repo-map: |Weak model: |Cost: \$[\d.]+ (?:message|request)")
_COUNT = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k?) (sent|received|cache write|cache hit)")
_THINKING = re.compile(r"(?:\A\s*<(think)>|^<(thinking-content-[0-9a-f]{32})>)(.*?)(?:</(?:\1|\2)>|\Z)", re.S | re.M)


def parse(snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
    for part in snapshot.parts:
        notes.at(part.path)
        runs = [_Run(None)]  # a file that was trimmed starts in the middle of a run
        for kind, text in sections(decode_text(part.read())):
            if kind == "header":
                runs.append(_Run(timestamp(text, local=True)))
            else:
                runs[-1].read(kind, text)
        seen: Counter[str] = Counter()
        for run in runs:
            if run.opening is not None:
                # Never from the path or the position: histories are moved, cloned and trimmed.
                id = f"{run.started or 'undated'}-{digest(run.opening.split())}".replace(":", "")
                seen[id] += 1
                yield run.conversation(id if seen[id] == 1 else f"{id}-{seen[id]}", snapshot.facts.get("cwd"))


class _Run:
    def __init__(self, started: str | None) -> None:
        self.started = started
        self.opening: str | None = None
        """The first prompt, or the command that drew the first reply. None for a run that is no conversation."""
        self._builder = MessageBuilder()
        self._input: str | None = None
        self._echo = ""
        self._reply: Message | None = None
        self._version = self._model = self._editor = ""
        self._has_architect = self._editing = False

    def conversation(self, id: str, cwd: str | None) -> Conversation:
        details = {"agent_version": self._version} if self._version else {}
        return Conversation(SOURCE_KEY, id, self._builder.messages, cwd=cwd, started=self.started, details=details)

    def read(self, kind: Kind, text: str) -> None:
        if kind == "input":
            self._typed(text.strip())
        elif kind == "notice":
            self._notices(text)
        elif self._input is not None:
            self.opening = self.opening or self._input
            model = self._editor if self._editing and self._editor else self._model
            self._reply = self._builder.reply(_blocks(text), model)

    def _typed(self, text: str) -> None:
        if text in ("", "<blank>") or _GROUP_ANSWER.fullmatch(text):
            return
        words, echo, self._echo, self._input = text.split(), self._echo, "", text
        if words == echo.split():
            return
        self._editing = self._has_architect and self._repeats_reply(words)
        if self._editing:
            return
        # Aider takes any start of a command's name that is unique.
        modes = [mode for mode in _MODES if mode.startswith(words[0]) and len(words[0]) > 2]
        self._has_architect = self._has_architect or modes == ["/architect"]
        if len(modes) == 1 and len(words) > 1:
            self._builder.event("command", modes[0])
            text = self._echo = text.removeprefix(words[0]).strip()
        elif text.startswith(("/", "!")):
            self._builder.event("command", text)
            return
        if text.startswith(_INJECTED):
            self._builder.event("context", text)
        else:
            self.opening, self._reply = self.opening or text, None
            self._builder.prompt([Text(text)])

    def _repeats_reply(self, words: list[str]) -> bool:
        """The architect's reply is logged again as the prompt of the editor model."""
        said = [block.text for block in self._reply.blocks if isinstance(block, Text)] if self._reply else []
        return words == " ".join(said).split()

    def _notices(self, text: str) -> None:
        lines = [line for line in text.split("\n") if not self._is_bookkeeping(line)]
        # The command line, the dump of `--verbose` and that of `/settings` can hold keys.
        if self._input is None or self._input.startswith("/se"):
            return
        for interrupted, group in groupby(lines, key=lambda line: line.startswith("^C ")):
            self._builder.event("interruption" if interrupted else "notification", "\n".join(group))

    def _is_bookkeeping(self, line: str) -> bool:
        if line.startswith("Edit the files?") or " with architect edit format" in line:
            self._has_architect = True
        if model := _MODEL.match(line):
            if model[1] == "Editor model":
                self._editor = model[2]
            else:
                self._model = model[2]
        elif line.startswith("Aider v"):
            self._version = line.removeprefix("Aider v").strip()
        elif line.startswith("Tokens: ") and (usage := _usage(line)).total:
            if self._reply:
                add_usage(self._reply, usage)
            return True
        return bool(model or _BANNER.match(line))


def _blocks(reply: str) -> list[Block]:
    blocks: list[Block] = []
    at = 0
    for thinking in _THINKING.finditer(reply):
        blocks += prose(Text, reply[at : thinking.start()].strip()) + prose(Thinking, thinking[3].strip())
        at = thinking.end()
    return blocks + prose(Text, reply[at:].strip())


def _usage(line: str) -> Usage:
    """Rounded, as aider prints it."""
    found = _COUNT.findall(line[:200])
    counts = Counter({name: round(float(n.replace(",", "")) * (1000 if k else 1)) for n, k, name in found})
    return without_cached(Usage(counts["sent"], counts["received"], counts["cache hit"], counts["cache write"]))
